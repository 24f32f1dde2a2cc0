"""Pausing, resuming and deleting, by hand and after failures."""

import pytest

from tests.scenarios.schedules.driver import PATH, at


def test_resuming_after_a_paused_occurrence_waits_for_the_next(world, report):
    report.put(every="1m", missed="all")
    world.advance("55s")
    paused = report.post("pause")
    assert (paused["status"], paused["nextRunAt"]) == ("paused", None)
    world.advance("95s")
    assert report.post("resume")["nextRunAt"] == at("08:03")
    world.advance("30s")
    assert (report.delivered, report.statuses) == (["08:03"], ["succeeded"])


def test_an_edit_keeps_the_status_unless_it_says_enabled(report):
    assert report.put(every="1m", enabled=False)["status"] == "paused"
    del report.spec["enabled"]
    assert report.put(every="2m")["status"] == "paused"
    assert report.put(enabled=True)["nextRunAt"] == at("08:02")


def test_a_brief_pause_neither_loses_nor_doubles_the_next_occurrence(world, report):
    report.put(every="1m")
    world.advance("50s")
    report.post("pause")
    report.post("resume")
    world.advance("30s")
    assert report.delivered == ["08:01"]


@pytest.mark.parametrize(
    ("spec", "answers"), [({"jitterSeconds": 100}, []), ({}, [500])], ids=["jitter", "retry"]
)
def test_a_pause_holds_a_waiting_job_until_the_resume(world, report, spec, answers):
    world.receiver.answers = list(answers)
    report.put(cron="1 8 * * *", **spec)
    world.advance("1m")
    report.post("pause")
    world.advance("2m")
    assert [job["hold"] for job in report.jobs()] == ["paused"]
    report.post("resume")
    world.advance()
    assert report.delivered[len(answers) :] == ["08:03"]


def test_a_pause_lets_the_running_job_end_and_holds_the_queue(world, report):
    report.put_slow(every="1m", overlap="queue")
    world.advance("2m")
    report.post("pause")
    report.finish()
    assert report.statuses == ["succeeded", "pending"]
    report.post("resume")
    world.advance()
    assert report.statuses == ["succeeded", "running"]


@pytest.mark.parametrize("paused_for", ["1s", "2m"])
@pytest.mark.parametrize(
    ("spec", "answers"), [({"jitterSeconds": 100}, []), ({}, [500])], ids=["jitter", "retry"]
)
def test_a_job_held_by_a_pause_does_not_overlap_a_manual_run(
    world, report, spec, answers, paused_for
):
    world.receiver.answers = list(answers)
    report.put_slow(cron="1 8 * * *", **spec)
    world.advance("1m")
    report.post("pause")
    world.advance(paused_for)
    report.post("run")
    world.advance()
    report.post("resume")
    world.advance("2m")
    assert report.statuses == ["pending", "running"]
    report.finish()
    assert report.statuses == ["running", "succeeded"]


def test_a_delete_cancels_the_waiting_jobs_and_lets_the_running_one_end(world, report):
    report.put_slow(every="1m", overlap="queue")
    world.advance("2m")
    report.delete()
    report.finish()
    world.advance("1m")
    outcomes = [(job["status"], job["error"]) for job in report.jobs()]
    assert outcomes == [("succeeded", None), ("cancelled", "its schedule was deleted")]
    assert (world.call("GET", PATH).status, world.items("/schedules")) == (404, [])


def test_a_job_that_fails_after_the_delete_is_not_retried(world, report):
    world.receiver.answers = [lambda call: report.delete() and 500]
    report.put(every="1m")
    world.advance("2m")
    assert (report.delivered, report.statuses) == (["08:01"], ["cancelled"])


def test_a_deleted_and_recreated_id_fires_once_as_a_new_schedule(world, report):
    report.put_slow(every="1m", maxRuns=1)
    world.advance("1m")
    report.delete()
    report.put(startAt=world.now)
    world.advance("1m")
    assert (len(report.delivered), report.statuses) == (2, ["running"])
    report.finish(0)
    assert report["lastRunStatus"] == "running"


def test_failed_jobs_in_a_row_pause_the_schedule_until_a_resume(world, report):
    world.receiver.default = 400
    report.put(every="30s", maxFailureBeforePause=2)
    world.advance("2m")
    assert (len(report.delivered), report["status"], report["failureCount"]) == (2, "paused", 2)
    assert "2 failures in a row" in report.post("pause")["statusReason"]
    assert report.notifications.count("schedule_paused") == 1
    resumed = report.post("resume")
    assert (resumed["failureCount"], resumed["statusReason"]) == (0, None)


def test_the_occurrence_whose_arrival_trips_the_pause_is_skipped(world, report):
    world.receiver.answers = [500]
    report.put(every="5s", maxFailureBeforePause=1)
    world.advance("1m")
    assert (report.statuses, report["runCount"]) == (["failed", "skipped"], 1)
    assert report.jobs()[1]["error"] == "the schedule was paused when its last job failed"
    assert "a failure: the target answered HTTP 500" in report["statusReason"]
    report.post("resume")
    world.advance("4s")
    assert len(report.delivered) == 1


def test_a_failure_that_pauses_leaves_a_record_of_an_overdue_occurrence(world, report):
    report.put_slow(every="1m", maxFailureBeforePause=1, retry={"maxAttempts": 1})
    world.advance("1m")
    world.stall("2m")
    world.report(world.receiver.calls[0], "fail")
    assert [job["skippedCount"] for job in report.jobs()] == [None, 2]


def test_a_job_that_waits_its_turn_after_a_resume_no_longer_blames_the_pause(world, report):
    report.put_slow(every="1d", overlap="queue")
    held = report.post("run")["jobId"]
    report.post("pause")
    world.advance("1s")
    report.post("run")
    world.advance("1s")
    assert world.job(held)["hold"] == "paused"
    report.post("resume")
    assert world.job(held)["hold"] == "queued"


def test_a_success_resets_the_count_and_a_retried_attempt_is_not_in_it(world, report):
    world.receiver.answers = [400, 500, 500, 200, 400]
    report.put(every="1m", maxFailureBeforePause=2)
    world.advance("3m")
    assert report.statuses == ["failed", "succeeded", "failed"]
    assert (report["status"], report["failureCount"]) == ("active", 1)


def test_jobs_that_give_way_count_as_failures(world, report):
    world.receiver.default = 500
    report.put(every="30s", maxFailureBeforePause=2, retry={"delaySeconds": 600})
    world.advance("2m")
    assert (report["status"], report.statuses) == ("paused", ["failed", "failed", "skipped"])


def test_without_a_threshold_failures_never_pause(world, report):
    world.receiver.default = 400
    report.put(every="10s")
    world.advance("40s")
    assert (report["status"], report["failureCount"]) == ("active", 4)
