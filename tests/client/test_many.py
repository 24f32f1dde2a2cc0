"""Lists and batches. They are large, so they run on the local runtime alone."""

import pytest

from duetime import Invalid


@pytest.fixture
def world(local):
    local.action()
    return local


def jobs(count, **more):
    return [{"action": "chat/send", "payload": n, "delay": "1h", **more} for n in range(count)]


def test_a_large_batch_is_split_and_listed_in_order(client):
    stored = []
    tickets = client.jobs.create_many(iter(jobs(2100)), progress=stored.append)
    assert stored == [1000, 2000, 2100]
    listed = {job.job_id: job.payload for job in client.jobs.list(status="pending")}
    assert [listed[ticket.job_id] for ticket in tickets] == [*range(2100)]
    assert len(client.jobs.list().page(1500).items) == 1500


def test_a_batch_is_also_split_by_size(client):
    assert len(client.jobs.create_many(jobs(30, payload="x" * 200_000))) == 30


def test_the_same_key_doubles_no_job_of_a_split_batch(client):
    first, again = (client.jobs.create_many(jobs(1001), idempotency_key="märz") for _ in "12")
    assert first == again
    assert len({ticket.job_id for ticket in first}) == 1001


def test_a_bad_entry_in_a_later_batch_stores_nothing(client):
    with pytest.raises(Invalid) as refusal:
        client.jobs.create_many([*jobs(1200), *jobs(1, delay="soon")])
    assert refusal.value.field == "jobs[1200].delay"
    assert list(client.jobs.list()) == []


def test_a_later_refusal_by_the_server_says_what_is_stored(client):
    with pytest.raises(Invalid, match="first 1,000 jobs are stored") as refusal:
        client.jobs.create_many([*jobs(1002), *jobs(1, action="no/such")])
    assert refusal.value.field == "jobs[1002].action"


def test_empty_pages_of_a_filtered_list_are_passed_over(client, monkeypatch):
    monkeypatch.setattr("duetime.service.paging.MAX_SCAN", 2)
    for name, every in zip("abcdefg", ["1d"] * 5 + ["1m"] * 2, strict=True):
        client.schedules.put(name, "chat/send", every=every)
    soon = client.schedules.list(due_before="2027-03-01T09:00:00Z")
    assert [schedule.schedule_id for schedule in soon] == ["f", "g"]
    first = soon.page(1)
    assert [s.schedule_id for s in first.items + soon.page(1, first.next_cursor).items] == [
        "f",
        "g",
    ]


def test_a_bulk_operation_runs_to_the_end_and_reports_its_totals(client):
    client.jobs.create_many([*jobs(1100, tags=["a"]), *jobs(1, tags=["b"])])
    assert client.jobs.bulk("cancel", tag="a", dry_run=True).eligible == 1100
    so_far = []
    total = client.jobs.bulk("cancel", tag="a", progress=lambda part: so_far.append(part.changed))
    assert (total.changed, so_far[-1]) == (1100, 1100)
    assert len(so_far) > 1
    assert [job.tags for job in client.jobs.list(status="pending")] == [["b"]]


def test_a_filter_that_is_none_does_not_widen_a_bulk_operation(client):
    client.jobs.create_many(jobs(2))
    with pytest.raises(Invalid, match="tag is None"):
        client.jobs.bulk("delete", status="pending", tag=None)
    assert len([*client.jobs.list()]) == 2
