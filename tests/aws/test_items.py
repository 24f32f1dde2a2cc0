"""What the table holds: items that a person can read, and that cost little to write."""

import json

from tests.aws.steps import key_of, submit, submit_many


def test_an_item_can_be_read_in_the_console(calm):
    key = key_of(submit(calm, delay="1h", payload={"text": "héllo"}))
    item = {name: value.get("S") for name, value in calm.table.item(key).items()}
    assert item["dueAt"] == f"2027-03-01T09:00:00.000Z {key}"
    assert item["lane"].startswith("job#")
    assert item["list0"].startswith("job/default/pending#")
    assert json.loads(item["body"])["payload"] == {"json": {"text": "héllo"}}


def test_one_tenants_jobs_are_spread_over_every_shard_of_every_index(calm):
    items = [calm.table.item(key_of(each)) for each in submit_many(calm, 100, delay="1m")]
    for partition in ("lane", "list0", "list2"):
        assert len({item[partition]["S"] for item in items}) == 8


def test_a_finished_job_is_removed_by_the_tables_own_expiry(calm):
    key = key_of(submit(calm))
    calm.advance("31d")
    assert calm.table.item(key)
    assert calm.items("/jobs") == []
    calm.advance("2d")
    assert calm.table.item(key) is None


def test_a_large_payload_is_written_once_and_removed_in_the_end(calm):
    calm.receiver.answers = [503, 503]
    submit(calm, payload="x" * 200_000, delay="1h")
    calm.advance("2h")
    assert len(calm.receiver.calls) == 3
    (key,) = [key for key, size in calm.table.written if size > 2048]
    calm.advance("31d")
    assert calm.table.item(key) is None


def test_a_recurring_run_takes_ten_write_units(calm):
    calm.put("/schedules/report", action="chat/send", cron="0 * * * *", payload={"id": "r-2041"})
    calm.advance("70m")
    bill, before, already = calm.account.bill, calm.account.bill.copy(), len(calm.table.written)
    calm.advance("1h")
    beats = sum(key.startswith("heartbeat/") for key, _ in calm.table.written[already:])
    spent = bill - before
    assert spent["write units"] + spent["index write units"] - beats == 10
