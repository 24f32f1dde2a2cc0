"""Cancelling, retrying and aborting a job."""

import pytest


@pytest.mark.parametrize("delay", ["0s", "20s", "10m"])
def test_a_cancelled_job_is_never_delivered_though_its_wake_up_is_on_the_way(world, submit, delay):
    job_id = submit(delay=delay)
    assert world.post(f"/jobs/{job_id}/cancel")["status"] == "cancelled"
    world.advance("11m")
    assert world.receiver.calls == []


def test_a_cancel_wins_in_the_last_second(world, submit):
    job_id = submit(delay="10m")
    world.advance("599s")
    world.post(f"/jobs/{job_id}/cancel")
    world.advance("2m")
    assert world.receiver.calls == []


def test_a_cancel_wins_against_a_start_that_has_read_the_job(world, submit):
    job_id = submit()
    world.before_commit(lambda: world.post(f"/jobs/{job_id}/cancel"), "job/")
    world.advance("1m")
    assert (world.job(job_id)["status"], world.receiver.calls) == ("cancelled", [])


def test_a_cancel_that_loses_to_the_start_says_so(world, submit):
    job_id = submit()
    world.before_commit(world.advance, "job/")
    assert world.call("POST", f"/jobs/{job_id}/cancel").status == 409
    assert world.job(job_id)["status"] == "succeeded"


def test_a_job_that_awaits_a_retry_can_be_cancelled(world, submit):
    world.receiver.default = 503
    job_id = submit()
    world.advance()
    world.post(f"/jobs/{job_id}/cancel")
    world.advance("1m")
    assert len(world.receiver.calls) == 1


def test_each_control_needs_its_own_state(world, submit):
    world.action("long/work", completion="callback")
    world.receiver.answers = [400]
    jobs = {"failed": submit(), "succeeded": submit(delay="1s"), "pending": submit(delay="1h")}
    jobs["running"] = world.post("/service/long/work", delay="1s")["jobId"]
    world.advance("1s")
    for verb, needed in {"cancel": "pending", "retry": "failed", "abort": "running"}.items():
        for status in jobs.keys() - {needed}:
            answer = world.call("POST", f"/jobs/{jobs[status]}/{verb}")
            assert answer.status == 409
            assert f"is {status}; only a {needed} job" in answer.error["message"]


def test_cancelling_a_cancelled_job_succeeds_and_changes_nothing(world, submit):
    job_id = submit(delay="1h")
    first = world.post(f"/jobs/{job_id}/cancel")
    world.advance("1m")
    assert world.post(f"/jobs/{job_id}/cancel") == first


def test_a_cancelled_job_can_be_retried_and_runs_now(world, submit):
    job_id = submit(delay="1h", payload="x" * 5000)
    world.post(f"/jobs/{job_id}/cancel")
    world.post(f"/jobs/{job_id}/retry")
    world.advance("2h")
    assert world.receiver.times == ["2027-03-01T08:00:00Z"]


def test_a_job_is_not_retried_until_its_action_is_back(world, submit):
    job_id = submit()
    world.delete("/actions/chat/send")
    world.advance("1s")
    assert "register it" in world.call("POST", f"/jobs/{job_id}/retry").error["message"]
    world.action()
    assert world.post(f"/jobs/{job_id}/retry")["status"] == "pending"


def test_an_awaited_retry_can_be_made_now_and_counts_as_it_would_have(world, submit):
    world.receiver.default = 500
    job_id = submit(retry={"maxAttempts": 2, "delaySeconds": 600})
    world.advance("1m")
    world.post(f"/jobs/{job_id}/retry")
    world.advance("1h")
    assert world.receiver.times == ["2027-03-01T08:00:00Z", "2027-03-01T08:01:00Z"]
    assert world.job(job_id)["status"] == "failed"


def test_the_plan_rations_a_retry_that_is_brought_forward(world):
    acme = world.member("acme", plan="premium")
    acme.action(retry={"delaySeconds": 600})
    acme.put("/schedules/s", action="chat/send", every="1h")
    world.receiver.default = 500
    world.advance("1h")
    job_id = world.receiver.calls[0].job_id
    acme.post(f"/jobs/{job_id}/retry")
    world.advance("1s")
    assert len(world.receiver.calls) == 2
    assert acme.call("POST", f"/jobs/{job_id}/retry").error["code"] == "PLAN_LIMIT_EXCEEDED"


def test_a_manual_retry_keeps_the_id_and_gives_a_full_set_of_attempts(world, submit):
    world.receiver.default = 500
    job_id = submit(retry={"maxAttempts": 2})
    world.advance("1m")
    assert world.post(f"/jobs/{job_id}/retry")["status"] == "pending"
    world.advance("2m")
    assert [(call.job_id, call.attempt, call.time[14:19]) for call in world.receiver.calls] == [
        (job_id, 1, "00:00"),
        (job_id, 2, "00:10"),
        (job_id, 3, "01:00"),
        (job_id, 4, "01:10"),
    ]


def test_a_failed_job_can_be_retried_after_its_schedule_is_deleted(world):
    world.receiver.answers = [400]
    world.put("/schedules/report", action="chat/send", every="10s", payload="x" * 5000)
    world.advance("10s")
    world.delete("/schedules/report")
    job_id = world.receiver.calls[0].job_id
    world.post(f"/jobs/{job_id}/retry")
    world.advance()
    assert world.receiver.calls[1].payload == "x" * 5000
    assert world.job(job_id)["status"] == "succeeded"


@pytest.mark.parametrize("late_answer", [200, 503])
def test_an_answer_that_arrives_after_an_abort_is_ignored(world, submit, late_answer):
    def abort(call):
        world.post(f"/jobs/{call.job_id}/abort")
        return late_answer

    world.receiver.answers = [abort]
    job_id = submit()
    world.advance("2m")
    job = world.job(job_id)
    assert (job["status"], [each["outcome"] for each in job["attempts"]]) == (
        "cancelled",
        ["aborted"],
    )
