"""Finding jobs by their action, tags, key, origin, status and time."""

from itertools import combinations
from urllib.parse import urlencode

import pytest

FILTERS = {
    "action": "mail/send",
    "tag": "user:7 / é",
    "key": "k",
    "scheduleId": "s",
    "origin": "request",
    "from": "2027-03-01T08:00:20Z",
    "to": "2027-03-01T10:00:00Z",
}
STATUSES = ["pending", "retrying", "running", "succeeded", "failed", "cancelled"]


def fits(job, name, value):
    if name in ("from", "to"):
        return job["scheduledFor"] >= value if name == "from" else job["scheduledFor"] <= value
    if value == "retrying":
        return job["status"] == "pending" and bool(job["attempts"])
    return value in job["tags"] if name == "tag" else job[name] == value


def test_filters_combine_and_keep_the_order_of_the_plain_list(world, submit, found):
    world.action("mail/send", retry={"delaySeconds": 7200})
    world.action("long/work", completion="callback")
    world.receiver.default = lambda call: call.payload
    tags = [FILTERS["tag"]]
    world.put("/schedules/s", action="mail/send", every="20s", payload=200, tags=tags)
    for action in ("mail/send", "chat/send", "long/work"):
        for labels in ({}, {"tags": tags}, {"tags": tags, "key": "k"}):
            for answer in (200, 400, 500):
                submit(action=action, payload=answer, **labels)
                world.advance("1s")
            world.post(f"/jobs/{submit(action=action, delay='1h', **labels)}/cancel")
            submit(action=action, delay=f"{100 - len(labels)}m", **labels)
    world.post("/schedules/s/run")
    world.let_indexes_catch_up()

    everything = world.items("/jobs")
    pairs = [*combinations(FILTERS.items(), 1), *combinations(FILTERS.items(), 2)]
    for status in [None, *STATUSES]:
        for filters in pairs if status in (None, "pending") else pairs[: len(FILTERS)]:
            wanted = dict(filters) | ({"status": status} if status else {})
            expected = [j["jobId"] for j in everything if all(fits(j, *f) for f in wanted.items())]
            listed = found(urlencode(wanted | {"limit": 7}))
            if status in ("pending", "retrying", "running"):
                listed, expected = sorted(listed), sorted(expected)
            assert listed == expected, wanted
    assert all(found(f"status={status}") for status in STATUSES)


@pytest.mark.parametrize("query", ["tag=t", "action=chat/send"])
def test_pending_jobs_come_soonest_first_after_a_move(world, submit, found, query):
    late, soon, moved = (submit(delay=delay, tags=["t"]) for delay in ("3h", "1h", "9h"))
    world.call("PATCH", f"/jobs/{moved}", {"delay": "2h"})
    assert found(f"status=pending&{query}&limit=1") == [soon, moved, late]


@pytest.mark.parametrize("query", ["tag=t", "key=k", "tag=t&status=pending"])
def test_a_lookup_reads_only_the_jobs_that_it_finds(world, submit, submit_many, monkeypatch, query):
    job_id = submit(delay="2h", tags=["t"], key="k")
    submit_many(40, delay="1h", tags=["other"])
    world.let_indexes_catch_up()
    get, read = world.store.get, set()
    monkeypatch.setattr(world.store, "get", lambda keys: read.update(keys) or get(keys))
    assert len(world.get(f"/jobs?{query}")["items"]) == 1
    assert {key for key in read if key.startswith("job/")} == {f"job/default/{job_id}"}


@pytest.mark.parametrize("status", ["", "pending", "cancelled"])
def test_on_one_machine_a_rare_action_is_found_in_one_page(local, monkeypatch, status):
    monkeypatch.setattr("duetime.service.paging.MAX_SCAN", 10)
    local.action()
    rare = [local.post("/jobs", action="chat/send", delay="2h")["jobId"] for _ in range(2)]
    others = local.post("/jobs/batch", jobs=[{"action": "system/echo", "delay": "1h"}] * 40)
    for job_id in [rare[0], *(ticket["jobId"] for ticket in others["items"][:20])]:
        local.post(f"/jobs/{job_id}/cancel")
    page = local.get(f"/jobs?action=chat/send&status={status}")
    assert (len(page["items"]), page["nextCursor"]) == (1 if status else 2, None)


def test_a_schedules_waiting_jobs_are_found_by_its_new_action(world, found):
    world.put("/schedules/s", action="system/echo", every="1d", overlap="queue")
    waiting = {world.post("/schedules/s/run")["jobId"] for _ in range(3)}
    world.call("PATCH", "/schedules/s", {"action": "chat/send"})
    assert (set(found("action=chat/send")), found("action=system/echo")) == (waiting, [])


def test_a_new_job_is_found_by_its_key_before_an_index_shows_it(cloud):
    cloud.faults.index_lag = 5000
    job_id = cloud.post("/jobs", action="system/echo", key="k", delay="1h")["jobId"]
    assert [job["jobId"] for job in cloud.get("/jobs?key=k")["items"]] == [job_id]


def test_a_job_with_no_key_or_tags_writes_only_itself(world, submit, stored):
    before = set(stored())
    job_id = submit(idempotencyKey="once", expireAfter="1h")
    world.advance("1s")
    assert {key for key in stored().keys() - before if "heartbeat" not in key} == {
        f"job/default/{job_id}"
    }


def test_a_long_backfill_carries_all_of_its_schedules_tags(world, found):
    tags = list("abcde")
    world.put("/schedules/s", action="chat/send", every="1h", tags=tags, expireAfter="9d")
    period = {"from": "2027-02-27T00:00:00Z", "to": "2027-03-01T00:00:00Z"}
    count = world.post("/schedules/s/backfill", **period)["count"]
    assert len(found("tag=e&status=pending")) == count == 49
    world.delete("/schedules/s")
    assert len(found("tag=a&status=cancelled")) == count


def test_running_jobs_are_found_by_a_schedule_that_has_been_deleted(world, found):
    world.action("long/work", completion="callback")
    world.put("/schedules/s", action="long/work", every="10s")
    world.advance("10s")
    world.delete("/schedules/s")
    (job_id,) = found("scheduleId=s&status=running")
    assert world.job(job_id)["callbackDeadline"] == "2027-03-01T09:00:10Z"
