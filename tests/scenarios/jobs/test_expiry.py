"""`expireAfter`: no attempt starts too long after the job's time."""

import pytest


@pytest.mark.parametrize(("outage", "status"), [("3m", "succeeded"), ("20m", "skipped")])
def test_a_job_that_is_found_too_late_is_skipped(world, submit, outage, status):
    job_id = submit(delay="1m", expireAfter="10m")
    assert world.job(job_id)["startBy"] == "2027-03-01T08:11:00Z"
    world.stall(outage)
    world.advance("3m")
    job = world.job(job_id)
    assert (job["status"], len(world.receiver.calls)) == (status, status == "succeeded")


def test_a_job_made_for_a_time_long_past_is_skipped_and_a_retry_counts_anew(world, submit):
    job_id = submit(time="2027-03-01T07:00:00Z", expireAfter="10m")
    cancelled = submit(time="2027-03-01T07:00:00Z", expireAfter="10m")
    world.post(f"/jobs/{cancelled}/cancel")
    world.post(f"/jobs/{cancelled}/retry")
    world.advance("1s")
    assert world.job(job_id)["error"].startswith("it expired at 2027-03-01T07:10:00Z")
    assert [call.job_id for call in world.receiver.calls] == [cancelled]


def test_a_backfill_and_a_jittered_run_count_from_when_they_may_start(world):
    terms = {"every": "1h", "expireAfter": "1m", "jitterSeconds": 3000, "maxRuns": 3}
    world.put("/schedules/s", action="chat/send", **terms)
    world.post("/schedules/s/backfill", **{"from": "2027-02-28T08:00Z", "to": "2027-02-28T09:00Z"})
    world.advance("5h")
    assert [job["status"] for job in world.items("/jobs")] == ["succeeded"] * 5


def test_a_job_whose_retry_would_be_too_late_is_skipped_when_it_expires(world, submit):
    world.receiver.default = 500
    job_id = submit(expireAfter="10m", retry={"delaySeconds": 3600})
    world.advance("9m")
    assert world.job(job_id)["retrying"]
    world.advance("3m")
    job = world.job(job_id)
    assert (job["status"], "500" in job["error"]) == ("skipped", True)


def test_a_job_that_waits_for_a_paused_action_is_skipped_when_it_expires(world, submit, stored):
    world.post("/actions/chat/send/pause")
    job_id, moved = submit(expireAfter="10m"), submit(expireAfter="10m")
    world.advance("1m")
    world.call("PATCH", f"/jobs/{moved}", {"delay": "1h"})
    world.advance("11m")
    assert world.job(job_id)["status"] == "skipped"
    world.post("/actions/chat/send/resume")
    world.advance("1h")
    assert [call.job_id for call in world.receiver.calls] == [moved]
    assert not [key for key in stored() if key.startswith("expiry/")]


def test_a_run_that_waits_its_turn_is_skipped_when_it_expires(world):
    world.action(completion="callback")
    world.put("/schedules/s", action="chat/send", every="10m", overlap="queue", expireAfter="5m")
    world.advance("31m")
    assert [job["status"] for job in world.items("/jobs")] == ["pending", "skipped", "running"]
    world.report(world.receiver.calls[0], "complete")
    world.advance("1s")
    assert world.receiver.calls[1].scheduled_for == "2027-03-01T08:30:00Z"
