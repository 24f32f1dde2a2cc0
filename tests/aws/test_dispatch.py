"""The tick: what it reads, what it claims, and how it gets over bad times."""

import threading

import pytest

from duetime.core.errors import Invalid, Unavailable
from duetime.service.ports import Row, Write
from tests.aws.steps import deliveries, key_of, messages, metric, submit, submit_many
from tests.worlds.cloud.faults import Faults


def overdue_backlog(cloud, number):
    """Jobs that only the due index knows of."""
    cloud.faults.outages = {"scheduler"}
    job_ids = submit_many(cloud, number, delay="1h")
    cloud.stall("2h")
    return job_ids


def damage(cloud, key, due):
    ((version, _),) = cloud.store.get([key]).values()
    cloud.store.commit([[Write(key, version, Row(1, b'{"format": 99}', ("job/default/x", due)))]])


def test_an_empty_event_runs_a_tick_and_gives_its_counts(calm):
    overdue_backlog(calm, 3)
    assert calm.invoke("dispatch", {}) == {"due": 3, "claimed": 3, "wakeups": 3, "failed": 0}
    assert calm.invoke("dispatch", {}) == {"due": 3, "claimed": 0, "wakeups": 0, "failed": 0}


def test_a_tick_reads_only_what_is_due(calm):
    def units_of_a_tick():
        before = calm.account.bill["read units"]
        calm.invoke("dispatch", {})
        return calm.account.bill["read units"] - before

    empty = units_of_a_tick()
    submit_many(calm, 100)
    submit_many(calm, 200, delay="1d")
    calm.advance("1m")
    assert units_of_a_tick() == empty


def test_of_two_racing_dispatchers_one_sends_the_wake_up(calm):
    calm.put("/schedules/report", action="chat/send", every="1h")
    calm.stall("59m")
    rival = []
    calm.before_commit(lambda: rival.append(calm.invoke("dispatch", {})), touching="schedule/")
    assert (calm.invoke("dispatch", {})["claimed"], rival[0]["claimed"]) == (0, 1)
    assert len(calm.queue.waiting) == 1
    calm.advance("5m")
    assert len(calm.items("/jobs")) == len(calm.receiver.calls) == 1


def test_two_hours_of_downtime_lose_nothing(calm):
    job_ids = [submit(calm, delay=delay) for delay in ("10s", "10m", "119m")]
    calm.put("/schedules/every", action="chat/send", every="10m", missed="all")
    calm.faults.outages = {"dynamodb", "sqs"}
    calm.advance("121m")
    assert calm.receiver.calls == []
    calm.faults.outages = set()
    calm.advance("2m")
    assert set(deliveries(calm).values()) == {1}
    assert {calm.job(job_id)["status"] for job_id in job_ids} == {"succeeded"}
    assert [job["status"] for job in calm.items("/jobs?scheduleId=every")] == ["succeeded"] * 12


def test_wake_ups_that_the_queue_refused_are_sent_again(calm):
    calm.faults.outages = {"sqs"}
    job_ids = [submit(calm), submit(calm, delay="4m")]
    calm.advance("5m")
    calm.faults.outages = set()
    calm.advance("10m")
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)


def test_a_backlog_is_not_multiplied_by_its_own_repeats(calm):
    overdue_backlog(calm, 1)
    for _ in range(60):
        calm.invoke("dispatch", {})
        calm.stall("1m")
    assert len(calm.queue.waiting) == 4


def test_a_schedule_gets_no_more_wake_ups_than_it_has_runs_left(calm):
    calm.put("/schedules/thrice", action="chat/send", every="2s", maxRuns=3)
    assert len(calm.queue.waiting) == 3
    calm.advance("10m")
    assert len(calm.receiver.calls) == 3
    assert calm.account.calls["worker", "invoked"] == 3


def test_a_run_that_takes_the_place_of_skipped_ones_needs_no_tick(calm):
    calm.faults.lost_ticks = 1
    calm.action(completion="callback")
    calm.put("/schedules/twice", action="chat/send", every="2s", maxRuns=2, overlap="skip")
    calm.advance("9s")
    calm.report(calm.receiver.calls[0], "complete")
    calm.advance("9s")
    assert calm.receiver.times == ["2027-03-01T08:00:02Z", "2027-03-01T08:00:10Z"]


def test_shards_are_drained_in_parallel(cloud_with, monkeypatch):
    cloud = cloud_with(Faults.calm(), threads=True)
    job_ids = overdue_backlog(cloud, 100)
    store, meeting = cloud.store, threading.Barrier(8, timeout=30)
    due = store.due

    def due_once_all_shards_ask(lane, *more):
        if lane.startswith("job"):
            meeting.wait()
        return due(lane, *more)

    with monkeypatch.context() as patch:
        patch.setattr(store, "due", due_once_all_shards_ask)
        assert cloud.invoke("dispatch", {})["claimed"] == 100
    cloud.advance()
    assert deliveries(cloud) == dict.fromkeys(job_ids, 1)


def test_a_dispatcher_can_be_given_one_shard(calm):
    overdue_backlog(calm, 100)
    shares = [calm.invoke("dispatch", {"shard": n})["due"] for n in range(8)]
    assert (sum(shares), all(shares)) == (100, True)
    with pytest.raises(Invalid, match="from 0 to 7"):
        calm.invoke("dispatch", {"shard": 8})


def test_a_backlog_larger_than_one_invocation_drains_over_several(calm):
    job_ids = overdue_backlog(calm, 400)
    assert calm.invoke("dispatch", {}, time_left=1000)["claimed"] == 8 * 25
    calm.advance("2m")
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)


def test_unreadable_records_stall_nothing_and_are_counted(cloud_with):
    cloud = cloud_with(Faults.calm(), DUETIME_SHARDS="1", SCHEDULED_UPDATES_MAX_BATCH="2")
    *bad, good = overdue_backlog(cloud, 6)
    for job_id in bad:
        damage(cloud, key_of(job_id), due=1)
    assert cloud.invoke("dispatch", {}) == {"due": 6, "claimed": 1, "wakeups": 1, "failed": 5}
    assert metric(cloud, "UnreadableRecords") == [5]
    cloud.advance("5m")
    assert deliveries(cloud) == {good: 1}


@pytest.mark.parametrize(
    "edit", [{"body": {"S": "oops"}}, {"body": {"N": "1"}}, {"dueAt": {"S": "2026-13-45"}}]
)
def test_an_item_spoilt_in_the_console_stalls_nothing(cloud_with, edit):
    cloud = cloud_with(Faults.calm(), DUETIME_SHARDS="1")
    bad, good = overdue_backlog(cloud, 2)
    cloud.table.put_item({"Item": cloud.table.item(key_of(bad)) | edit})
    cloud.advance("1m")
    assert deliveries(cloud) == {good: 1}
    assert any(bad in message for message in messages(cloud))
    assert metric(cloud, "UnreadableRecords")


def test_health_follows_the_ticks(calm):
    calm.advance("1d")
    assert calm.get("/health") == {"status": "ok"}
    calm.faults.outages = {"Query"}
    calm.advance("4m")
    assert calm.call("GET", "/health").error["code"] == "DISPATCHER_SILENT"
    calm.faults.outages = set()
    calm.advance("2m")
    assert calm.get("/health") == {"status": "ok"}


def test_more_shards_hide_no_record(calm):
    job_ids = overdue_backlog(calm, 30)
    calm.restart(DUETIME_SHARDS="13")
    assert len(calm.items("/jobs?status=pending")) == 30
    calm.advance()
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)


def test_fewer_shards_fail_the_tick_with_the_remedy(calm):
    calm.restart(DUETIME_SHARDS="4")
    with pytest.raises(Unavailable, match="DUETIME_SHARDS was 8 and may only grow"):
        calm.lambdas.invoke("dispatch", {})
