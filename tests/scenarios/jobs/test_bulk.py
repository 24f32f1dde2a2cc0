"""Retrying, cancelling and erasing all the jobs that a filter matches."""

from collections import Counter
from itertools import pairwise

import pytest

from duetime.core.errors import Unavailable

BACKFILL = {"from": "2027-02-28T21:00:00Z", "to": "2027-03-01T08:00:00Z"}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("duetime.service.usecases.bulk.MAX_MATCHED", 5)


def whole_pass(user, operation, between=lambda: None, dry_run=False, **wanted):
    """The sums of its counts."""
    user.world.let_indexes_catch_up()
    request, sums = {"operation": operation, "filter": wanted, "dryRun": dry_run}, Counter()
    while True:
        part = user.post("/jobs/bulk", **request)
        sums.update({name: part[name] for name in ("matched", "eligible", "changed")})
        between()
        if not (cursor := part["nextCursor"]):
            return sums["matched"], sums["eligible"], sums["changed"]
        request["cursor"] = cursor


def deliveries(world):
    return Counter(call.job_id for call in world.receiver.calls)


def test_a_dry_run_counts_and_the_pass_changes_only_what_matches(world, submit, submit_many, found):
    submit(tags=["t"])
    world.advance()
    tagged, other = submit_many(12, delay="1h", tags=["t"]), submit(delay="1h")
    assert whole_pass(world, "cancel", dry_run=True, tag="t") == (13, 12, 0)
    assert whole_pass(world, "cancel", tag="t") == (13, 12, 12)
    assert (found("status=cancelled"), found("status=pending")) == (tagged[::-1], [other])
    assert whole_pass(world, "delete", tag="t") == (13, 13, 13)
    assert found("") == [other]


@pytest.mark.parametrize(
    ("answer", "status"), [(400, "failed"), (500, "retrying"), (500, "pending")]
)
def test_one_pass_retries_each_job_once_though_it_fails_again(world, submit_many, answer, status):
    world.receiver.default = answer
    ids = submit_many(12, retry={"delaySeconds": 3600})
    world.advance()

    def let_them_fail():
        world.advance("1s")
        world.let_indexes_catch_up()

    assert whole_pass(world, "retry", let_them_fail, status=status) == (12, 12, 12)
    assert deliveries(world) == dict.fromkeys(ids, 2)


def test_a_request_that_is_cut_short_can_be_repeated(world, submit_many, monkeypatch):
    world.receiver.default = 400
    ids = submit_many(10)
    world.advance()
    world.let_indexes_catch_up()
    request, commit = {"operation": "retry", "filter": {"status": "failed"}}, world.store.commit

    def commit_two(commits):
        return [*commit(commits[:2]), *[Unavailable("the process died")] * len(commits[2:])]

    for _ in range(3):
        with monkeypatch.context() as patched:
            patched.setattr(world.store, "commit", commit_two)
            assert world.call("POST", "/jobs/bulk", request, {"Idempotency-Key": "k"}).status == 503
        world.advance("1s")
        world.let_indexes_catch_up()
        answer = world.call("POST", "/jobs/bulk", request, {"Idempotency-Key": "k"})
        if not (cursor := answer.data["nextCursor"]):
            break
        request["cursor"] = cursor
    world.advance("1s")
    assert deliveries(world) == dict.fromkeys(ids, 2)


def test_a_job_that_stops_matching_is_left_alone(world, submit):
    job_id = submit(delay="1h", tags=["t"])
    world.before_commit(lambda: world.call("PATCH", f"/jobs/{job_id}", {"tags": []}), "job/")
    assert whole_pass(world, "cancel", tag="t") == (1, 1, 0)
    assert world.job(job_id)["status"] == "pending"


@pytest.mark.parametrize("paused", [False, True])
def test_a_backfill_is_stopped_by_its_schedule_and_origin(world, found, paused):
    world.put("/schedules/s", action="chat/send", every="1h")
    manual = world.post("/schedules/s/run")["jobId"]
    world.post("/schedules/s/backfill", **BACKFILL)
    if paused:
        world.post("/schedules/s/pause")
    assert whole_pass(world, "cancel", scheduleId="s", origin="backfill") == (12, 12, 12)
    world.post("/schedules/s/resume")
    world.advance("1m")
    assert ([*deliveries(world)], found("status=pending")) == ([manual], [])


def test_a_schedules_replays_go_in_order_and_displace_no_newer_run(world):
    world.put("/schedules/s", action="chat/send", every="1m", overlap="replace")
    world.receiver.default = 400
    world.advance("3m")
    world.action(completion="callback")
    world.receiver.default = 200
    world.advance("1m")
    assert whole_pass(world, "retry", status="failed") == (3, 3, 3)
    for _ in range(4):
        world.advance("1s")
        assert len(world.items("/jobs?status=running")) == 1
        assert world.report(world.receiver.calls[-1], "complete").status == 200
    assert {job["status"] for job in world.items("/jobs")} == {"succeeded"}
    assert [call.scheduled_for[14:16] for call in world.receiver.calls[3:]] == [
        "04",
        "01",
        "02",
        "03",
    ]


@pytest.mark.parametrize(("mode", "replayed"), [("subscription", 1), ("usage", 3)])
def test_replays_are_bound_by_the_plan_and_billed_once(world, mode, replayed):
    acme = world.member("acme", plan="premium")
    acme.action()
    acme.put("/schedules/s", action="chat/send", every="1h", billingMode=mode)
    world.receiver.default = 400
    world.advance("3h")
    world.let_indexes_catch_up()
    world.receiver.default = 200
    result = acme.post("/jobs/bulk", operation="retry", filter={"status": "failed"})
    assert (result["matched"], result["changed"]) == (3, replayed)
    assert ("one manual run or retry" in (result["refusal"] or "")) == (replayed == 1)
    world.advance("1m")
    assert whole_pass(acme, "retry", scheduleId="s")[2] == 0
    assert len(acme.items("/usage")) == replayed


@pytest.mark.parametrize("world", ["local"], indirect=True)
def test_replays_obey_the_actions_rate(world, submit_many):
    world.receiver.default = 400
    submit_many(6)
    world.advance("1s")
    world.action(limits={"rate": "6/m"})
    world.receiver.default = 200
    whole_pass(world, "retry", status="failed")
    world.advance("5m")
    starts = [call.at for call in world.receiver.calls[6:]]
    assert len(starts) == 6
    assert min(later - earlier for earlier, later in pairwise(starts)) >= 10_000


def test_a_pass_stays_in_its_tenant_and_only_a_manager_erases(world, submit):
    job_id, editor = submit(delay="1h"), world.member("acme", "editor")
    assert whole_pass(editor, "cancel", status="pending") == (0, 0, 0)
    request = {"operation": "delete", "filter": {"status": "pending"}}
    assert editor.call("POST", "/jobs/bulk", request).status == 403
    assert world.job(job_id)["status"] == "pending"


@pytest.mark.parametrize("wanted", [{}, {"tag": None}, {"tag": " "}, {"limit": 5}, {"tags": "t"}])
def test_a_filter_that_could_match_everything_is_refused(local, wanted):
    answer = local.call("POST", "/jobs/bulk", {"operation": "cancel", "filter": wanted})
    assert answer.error["field"].startswith("filter")


def test_a_cursor_is_good_only_for_its_own_pass(world, submit_many):
    submit_many(6, delay="1h")
    world.let_indexes_catch_up()
    request = {"operation": "cancel", "filter": {"status": "pending"}}
    cursor = world.post("/jobs/bulk", **request, dryRun=True)["nextCursor"]
    assert world.call("POST", "/jobs/bulk", request | {"cursor": cursor}).error["field"] == "cursor"
