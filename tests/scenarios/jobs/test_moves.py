"""Changing a pending job, and a job's wall time."""

import pytest

DELAYS = {"20s": "08:00:20", "2m": "08:02:00", "10m": "08:10:00", "2h": "10:00:00"}


def patch(world, job_id, **changes):
    return world.call("PATCH", f"/jobs/{job_id}", changes)


@pytest.mark.parametrize("old", DELAYS)
@pytest.mark.parametrize("new", DELAYS)
def test_a_moved_job_fires_once_and_at_its_new_time(world, submit, old, new):
    patch(world, submit(delay=old), delay=new)
    world.advance("3h")
    (call,) = world.receiver.calls
    assert call.time == call.scheduled_for == f"2027-03-01T{DELAYS[new]}Z"


def test_a_move_wins_in_the_last_second_and_against_a_start(world, submit):
    job_id = submit(delay="10m")
    world.advance("599s")
    patch(world, job_id, delay="10m")
    world.advance("599s")
    world.before_commit(lambda: patch(world, job_id, time="2027-03-01T09:00:00Z"), "job/")
    world.advance("1h")
    assert world.receiver.times == ["2027-03-01T09:00:00Z"]


def test_a_patch_that_loses_to_the_start_says_so(world, submit):
    job_id = submit(payload=1)
    world.before_commit(world.advance, "job/")
    assert patch(world, job_id, payload=2).status == 409
    assert world.job(job_id)["payload"] == 1


def test_a_moved_job_has_one_scheduler_entry_for_its_new_time(cloud):
    job = {"action": "system/echo", "key": "k"}
    job_id = cloud.post("/jobs", **job, delay="1h")["jobId"]

    def entries():
        return [entry.schedule_expression for entry in cloud.account.scheduler.entries.values()]

    patch(cloud, job_id, delay="2h")
    assert entries() == ["at(2027-03-01T09:58:00)"]
    cloud.post("/jobs", **job, delay="1m")
    assert entries() == []
    cloud.post("/jobs", **job, delay="3h")
    assert entries() == ["at(2027-03-01T10:58:00)"]
    cloud.delete(f"/jobs/{job_id}")
    assert entries() == []


def test_the_old_entry_of_a_moved_job_does_no_harm(cloud):
    cloud.action()
    job_id = cloud.post("/jobs", action="chat/send", delay="10m")["jobId"]
    cloud.faults.outages = {"scheduler"}
    patch(cloud, job_id, time="2027-03-01T09:00:00Z")
    assert cloud.account.scheduler.entries
    cloud.advance("2h")
    assert cloud.receiver.times == ["2027-03-01T09:00:00Z"]


def test_a_patch_changes_only_what_it_names(world, submit, found):
    job_id = submit(delay="1h", payload={"a": "x" * 5000}, tags=["a", "b"], key="k")
    before = world.job(job_id)
    assert patch(world, job_id).data == before
    assert patch(world, job_id, payload={"b": 1}).data == before | {"payload": {"b": 1}}
    assert patch(world, job_id, tags=["b", "c"]).data["tags"] == ["b", "c"]
    assert [found(f"tag={tag}") for tag in "abc"] == [[], [job_id], [job_id]]
    assert patch(world, job_id, tags=None, payload=None).data["tags"] == []
    world.advance("1h")
    assert (found("tag=b"), world.receiver.calls[0].payload) == ([], None)


def test_a_job_that_awaits_a_retry_can_be_put_right_and_moved(world, submit):
    world.receiver.answers = [500]
    job_id = submit(payload="wrong")
    world.advance("1s")
    patch(world, job_id, payload="right", time="2027-03-01T08:30:00Z")
    world.advance("1h")
    last = world.receiver.calls[-1]
    assert (last.attempt, last.payload, last.time) == (2, "right", "2027-03-01T08:30:00Z")


def test_the_end_of_an_outage_does_not_bring_a_moved_job_forward(world, submit_many):
    world.receiver.default = 503
    moved, *_ = submit_many(4, retry={"delaySeconds": 3600})
    world.advance("1s")
    patch(world, moved, time="2027-03-01T08:30:00Z")
    world.receiver.default = 200
    world.advance("1h")
    times = [call.time[11:19] for call in world.receiver.calls if call.job_id == moved]
    assert times == ["08:00:00", "08:30:00"]


def test_a_patch_is_refused_for_a_schedules_job_and_for_an_unfit_payload(world, submit):
    world.put("/schedules/s", action="chat/send", every="1d")
    answer = patch(world, world.post("/schedules/s/run")["jobId"], delay="1h")
    assert "change the schedule" in answer.error["message"]
    world.action("page/get", target={"type": "http", "url": "https://a.example/", "method": "GET"})
    job_id = submit(action="page/get", delay="1h")
    assert patch(world, job_id, payload=[1], delay="2h").error["field"] == "payload"
    assert world.job(job_id)["runAt"] == "2027-03-01T09:00:00Z"


@pytest.mark.parametrize(
    ("time", "instant"),
    [
        ("2027-07-01 09:00", "2027-07-01T07:00:00Z"),
        ("2027-03-28T02:30:00", "2027-03-28T01:00:00Z"),
        ("2027-10-31T02:30:00", "2027-10-31T00:30:00Z"),
        ("2027-07-01T09:00:00Z", "2027-07-01T09:00:00Z"),
    ],
)
def test_a_wall_time_is_read_in_its_zone_through_gaps_and_folds(world, submit, time, instant):
    when = {"time": time, "timezone": "europe/paris"}
    assert world.job(submit(**when))["runAt"] == instant
    assert patch(world, submit(delay="1h"), **when).data["runAt"] == instant
