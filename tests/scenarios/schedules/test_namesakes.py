"""A schedule is deleted while its job runs, and another takes its id."""


def test_a_deleted_schedules_jobs_are_listed_until_another_takes_its_id(world, report):
    report.put_slow(every="1m")
    world.advance("1m")
    report.delete()
    (old,) = report.jobs("running")

    report.put(every="10m")
    assert report.jobs() == report.jobs("running") == []
    report.finish()
    assert (report.jobs(), report["lastRunStatus"], report["runCount"]) == ([], None, 0)
    assert world.job(old["jobId"])["status"] == "succeeded"


def test_a_deleted_schedules_failure_and_retry_leave_its_namesake_alone(world, report):
    report.put_slow(every="1m", retry={"maxAttempts": 1})
    world.advance("1m")
    report.delete()
    report.put(every="10m", maxFailureBeforePause=1)
    (call,) = world.receiver.calls
    world.report(call, "fail")
    world.post(f"/jobs/{call.job_id}/retry")
    world.advance("10m")
    assert (report["status"], report.statuses) == ("active", ["running"])
    assert report.occurrences == ["08:01", "08:01", "08:11"]
