"""What is removed after DUETIME_RETENTION_DAYS, what never is, and what is really left stored."""

from collections import Counter

import pytest

from tests.worlds.local import LocalWorld

LARGE = {"text": "x" * 5000}
OTHER = {"text": "y" * 5000}


def stored(world):
    """How many records there are of each kind, once the store has had its time to remove them."""
    for _ in range(3):
        world.advance("24h")
    if isinstance(world, LocalWorld):
        keys = [key for (key,) in world.sql("SELECT key FROM records")]
    else:
        keys = {key for key, _ in world.table.written if world.table.item(key)}
    kinds = Counter(key.partition("/")[0] for key in keys)
    return {
        kind: n
        for kind, n in kinds.items()
        if kind not in ("action", "gate", "tenant", "heartbeat")
    }


def days(number):
    return f"{number * 24}h"


def gone(world, job_id):
    return world.call("GET", f"/jobs/{job_id}").status == 404


def run_monthly(world, **terms):
    """A schedule whose own occurrences stay out of the way, and one job of it."""
    terms = {"action": "chat/send", "payload": LARGE, "startAt": "2030-01-01T00:00:00Z"} | terms
    world.put("/schedules/s", cadence="monthly", **terms)
    return world.post("/schedules/s/run")["jobId"]


@pytest.mark.parametrize("retention", [1, 30])
def test_finished_jobs_and_notifications_stay_for_their_time_and_leave_nothing(world, retention):
    world.restart(DUETIME_RETENTION_DAYS=str(retention))
    world.action("long/work", completion="callback")
    world.receiver.default = lambda call: 400 if call.payload == OTHER else 200
    job = {"action": "chat/send", "payload": LARGE}
    jobs = [job, job | {"payload": OTHER}, job | {"action": "long/work"}, job | {"delay": "1h"}]
    ids = [ticket["jobId"] for ticket in world.post("/jobs/batch", jobs=jobs)["items"]]
    world.advance(0)
    world.post(f"/jobs/{ids[3]}/cancel")
    long_call = next(call for call in world.receiver.calls if call.action == "long/work")
    assert world.report(long_call, "complete", result=OTHER).status == 200

    world.advance(retention * 86_400_000 - 1)
    assert [world.job(id)["payload"] for id in ids] == [job["payload"] for job in jobs]
    assert world.job(ids[2])["result"] == OTHER
    assert len(world.items("/notifications")) == 1

    world.advance(1)
    assert all(gone(world, id) for id in ids)
    assert world.items("/jobs") == world.items("/notifications") == []
    assert stored(world) == {}


def test_unfinished_jobs_and_the_ledger_outlast_any_retention(world):
    world.restart(DUETIME_RETENTION_DAYS="1")
    user = world.member("acme", plan="premium")
    user.action()
    run_monthly(user, billingMode="usage")
    world.advance("1s")
    held = user.post("/schedules/s/run")["jobId"]
    user.post("/schedules/s/pause")
    distant = user.post("/jobs", action="chat/send", payload=OTHER, delay=days(400))["jobId"]

    world.advance(days(390))
    assert stored(world) == {
        "job": 2,
        "backlog": 1,
        "blob": 2,
        "schedule": 1,
        "ledger": 1,
        "key": 1,
    }
    user.post("/schedules/s/resume")
    world.advance(days(10))
    delivered = [(call.job_id, call.payload) for call in world.receiver.calls[1:]]
    assert delivered == [(held, LARGE), (distant, OTHER)]
    assert [entry["amountCents"] for entry in user.items("/usage")] == [500, 500]


def test_a_schedules_payloads_go_after_the_jobs_that_show_them(world):
    first = run_monthly(world)
    world.advance("1s")
    second = run_monthly(world, payload=OTHER)
    world.advance("1s")
    world.delete("/schedules/s")
    world.advance(days(29))
    assert [world.job(id)["payload"] for id in (first, second)] == [LARGE, OTHER]
    world.advance(days(10))
    assert stored(world) == {}


def test_a_works_payloads_go_with_it(world):
    for request in (LARGE, OTHER):
        world.put("/works/w", action="chat/send", lastRequestData=request)
        for _ in range(2):
            world.put("/works/w/schedule", cadence="monthly", alwaysCreatePullRequest=True)
            world.delete("/works/w/schedule")
        world.put("/works/w/schedule", cadence="monthly")
    world.delete("/works/w")
    world.advance(days(39))
    assert stored(world) == {}


@pytest.mark.parametrize("drop", ["edit", "delete"])
def test_long_work_keeps_the_payload_that_its_schedule_has_dropped(world, drop):
    world.restart(DUETIME_RETENTION_DAYS="1")
    world.action(completion="callback", timeoutSeconds=7 * 86_400)
    job = run_monthly(world)
    world.advance("1s")
    if drop == "edit":
        world.put("/schedules/s", action="chat/send", cadence="monthly", enabled=False)
    else:
        world.delete("/schedules/s")
    for verb in ("heartbeat", "heartbeat", "complete"):
        world.advance(days(6))
        assert world.report(world.receiver.calls[0], verb).status == 200
    world.advance("23h")
    assert world.job(job)["payload"] == LARGE
    world.advance(days(9))
    assert "blob" not in stored(world)


def test_a_shorter_retention_may_take_a_dropped_payload_and_a_retry_is_told_so(world):
    world.restart(DUETIME_RETENTION_DAYS="90")
    world.receiver.answers = [400]
    job = run_monthly(world)
    world.advance("1s")
    world.restart(DUETIME_RETENTION_DAYS="1")
    world.delete("/schedules/s")
    world.advance(days(80))
    assert world.job(job)["payload"] is None
    assert "is gone" in world.call("POST", f"/jobs/{job}/retry").error["message"]


def test_keys_can_be_used_again_while_their_expired_jobs_are_still_stored(world):
    """DynamoDB removes expired items days late, and SQLite not while its server is down."""
    world.put("/schedules/s", action="chat/send", every="1m", enabled=False, overlap="allow")
    period = {"from": "2027-03-01T07:00:00Z", "to": "2027-03-01T07:59:00Z"}
    key = {"Idempotency-Key": "k"}
    for _ in range(2):
        assert world.call("POST", "/jobs", {"action": "chat/send"}, key).status == 200
        assert world.call("POST", "/schedules/s/backfill", period, key).data["count"] == 60
        world.advance("10m")
        world.stall(days(30))
    assert len(world.receiver.calls) == 2 * 61
