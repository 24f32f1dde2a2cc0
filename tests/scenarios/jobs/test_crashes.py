"""No accepted job is lost to a restart or a crash."""

from tests.worlds.receiver import Crash


def test_a_restart_resumes_pending_jobs_and_runs_overdue_ones(world, submit):
    submit(delay="1m", payload="overdue")
    submit(delay="20m", payload="later")
    world.stall("10m")
    world.restart()
    world.advance("10m")
    assert [(call.payload, call.time[11:16]) for call in world.receiver.calls] == [
        ("overdue", "08:10"),
        ("later", "08:20"),
    ]


def test_an_interrupted_attempt_is_repeated_under_its_number_and_costs_no_retry(world, submit):
    world.receiver.answers = [Crash]
    job_id = submit(retry={"maxAttempts": 1})
    world.advance("5m")
    assert [(call.job_id, call.attempt) for call in world.receiver.calls] == [(job_id, 1)] * 2
    assert [attempt["outcome"] for attempt in world.job(job_id)["attempts"]] == ["succeeded"]


def test_five_crashes_in_a_row_cost_a_job_one_attempt(world, submit):
    world.receiver.answers = [Crash] * 5
    job_id = submit()
    world.advance("30m")
    assert [call.attempt for call in world.receiver.calls] == [1] * 5 + [2]
    first, second = world.job(job_id)["attempts"]
    assert "stopped 5 times" in first["error"]
    assert (first["outcome"], second["outcome"]) == ("failed", "succeeded")


def test_a_job_that_always_meets_a_crash_runs_out_of_attempts(world, submit):
    world.receiver.default = Crash
    job_id = submit(retry={"maxAttempts": 2})
    world.advance("1h")
    job = world.job(job_id)
    assert (job["status"], len(world.receiver.calls)) == ("failed", 10)
    assert "stopped 5 times" in job["error"]


def test_a_repeated_delivery_carries_the_same_token(world, submit):
    world.action(completion="callback", timeoutSeconds=600)
    world.receiver.answers = [Crash]
    submit()
    world.advance("14m")
    first, second = world.receiver.calls[:2]
    assert first.headers["duetime-callback-token"] == second.headers["duetime-callback-token"]


def test_a_job_that_awaits_a_callback_keeps_waiting_over_a_restart(world, submit):
    world.action(completion="callback")
    submit()
    world.advance()
    world.restart()
    world.advance("20m")
    (call,) = world.receiver.calls
    assert world.report(call, "complete").data["status"] == "succeeded"


def test_work_that_has_sent_a_heartbeat_is_not_repeated_after_a_crash(world, submit):
    world.action(completion="callback")
    world.receiver.answers = [lambda call: world.report(call, "heartbeat") and Crash]
    job_id = submit()
    world.advance("30m")
    assert (world.job(job_id)["status"], len(world.receiver.calls)) == ("running", 1)
