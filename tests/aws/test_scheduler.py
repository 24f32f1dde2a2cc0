"""Scheduler entries: one for each distant one-shot job, and harmless when they fail."""

import json

from tests.aws.steps import deliveries, key_of, messages, submit, submit_many
from tests.console.tab import signed_in
from tests.worlds.clock import ms


def test_a_distant_job_gets_an_early_entry_that_holds_only_its_key_and_time(calm):
    job_id = submit(calm, delay="1h", payload={"text": "<aws.scheduler.attempt-number>"})
    entry = calm.account.scheduler.entries[job_id]
    assert entry.schedule_expression == "at(2027-03-01T08:58:00)"
    assert entry.description == "chat/send for the tenant default, due at 2027-03-01T09:00:00Z"
    assert json.loads(entry.target["Input"]) == {
        "key": key_of(job_id),
        "run_at": ms("2027-03-01T09:00:00Z"),
    }
    assert calm.queue.waiting == []


def test_an_entry_delivers_its_job_without_any_tick_and_then_is_gone(calm):
    calm.faults.lost_ticks = 1
    submit(calm, delay="181s")
    calm.advance("1h")
    assert calm.receiver.times == ["2027-03-01T08:03:01Z"]
    assert not calm.account.scheduler.entries


def test_entries_that_fire_together_share_a_few_invocations(calm):
    calm.faults.lost_ticks, before = 1, calm.account.calls["dispatch", "invoked"]
    job_ids = submit_many(calm, 1000, delay="1h")
    calm.advance("1h")
    assert calm.account.calls["dispatch", "invoked"] - before == 3
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)
    assert set(calm.receiver.times) == {"2027-03-01T09:00:00Z"}


def test_a_job_is_read_once_between_its_entry_and_the_ticks(calm):
    job_ids = submit_many(calm, 200, delay="10m")
    calm.advance("7m")
    before = calm.account.bill["read units"]
    calm.advance("170s")
    assert not calm.account.scheduler.entries
    assert calm.account.bill["read units"] - before < 2 * 200
    calm.advance("10s")
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)


def test_the_entry_of_a_job_that_was_claimed_and_then_moved_is_not_passed_over(calm):
    job_id = submit(calm, delay="200s")
    calm.advance("60s")
    calm.invoke("dispatch", {})
    calm.faults.lost_ticks = 1
    calm.call("PATCH", f"/jobs/{job_id}", {"delay": "181s"})
    calm.advance("5m")
    assert calm.receiver.times == ["2027-03-01T08:04:01Z"]


def test_an_entry_of_release_0_1_0_still_invokes_the_dispatcher(calm):
    calm.faults.lost_ticks = 1
    job_id, scheduler = submit(calm, delay="1h"), calm.account.scheduler
    entry, dispatch = scheduler.entries[job_id], calm.account.stack.functions["dispatch"]["Arn"]
    entry.target["Arn"] = dispatch
    assert calm.account.stack.allows(entry.target["RoleArn"], "lambda:InvokeFunction", dispatch)
    calm.advance("1h")
    assert calm.receiver.times == ["2027-03-01T09:00:00Z"]


def test_a_stray_message_among_the_entries_is_logged_and_stalls_nothing(calm):
    calm.faults.lost_ticks = 1
    job_id = submit(calm, delay="10m")
    calm.account.sqs.queue("entries").add("not JSON", calm.account.scheduler.next_at)
    calm.advance("10m")
    assert deliveries(calm) == {job_id: 1}
    assert "the message message-0 is not from a Scheduler entry" in messages(calm)


def test_a_job_within_three_minutes_goes_straight_to_the_queue(calm):
    calm.faults.lost_ticks = 1
    submit(calm, delay="3m")
    assert not calm.account.scheduler.entries
    calm.advance("3m")
    assert calm.receiver.times == ["2027-03-01T08:03:00Z"]


def test_a_cancel_removes_the_entry(calm):
    kept, cancelled = submit(calm, delay="1h"), submit(calm, delay="1h")
    calm.post(f"/jobs/{cancelled}/cancel")
    assert [*calm.account.scheduler.entries] == [kept]


def test_the_console_makes_and_removes_entries_too(calm):
    tab, entries = signed_in(calm), calm.account.scheduler.entries
    tab.open("/new/job?action=chat/send")
    job_id = tab.submit("/new/job", when="delay", delay="1h").url.rpartition("/")[2]
    assert [*entries] == [job_id]
    tab.submit(f"/jobs/{job_id}/cancel")
    assert not entries


def test_a_cancel_wins_though_its_entry_cannot_be_removed(calm):
    job_id = submit(calm, delay="1h")
    calm.faults.outages = {"scheduler"}
    assert calm.post(f"/jobs/{job_id}/cancel")["status"] == "cancelled"
    calm.advance("2h")
    assert (calm.receiver.calls, dict(calm.account.scheduler.entries)) == ([], {})


def test_a_cancel_just_after_the_entry_has_fired_is_no_fault(calm):
    job_id = submit(calm, delay="10m")
    while calm.account.scheduler.entries:
        calm.advance("1s")
    calm.post(f"/jobs/{job_id}/cancel")
    calm.advance("1h")
    assert (calm.receiver.calls, messages(calm)) == ([], ["job pending", "job cancelled"])


def test_a_job_made_in_a_scheduler_outage_is_still_on_time(calm):
    calm.faults.outages = {"scheduler"}
    submit(calm, delay="1h")
    calm.advance("1h")
    assert calm.receiver.times == ["2027-03-01T09:00:00Z"]
    assert "1 Scheduler entries were not made (ReadTimeoutError)" in messages(calm)


def test_a_slow_scheduler_does_not_hold_a_full_batch_past_the_api_time_out(calm, monkeypatch):
    scheduler, start = calm.account.scheduler, calm.clock.now()
    create = scheduler.create_schedule
    monkeypatch.setattr(scheduler, "create_schedule", lambda r: calm.stall("2s") or create(r))
    job_ids = submit_many(calm, 1000, delay="1h")
    assert calm.clock.now() - start <= 10_000
    calm.advance("1h")
    assert deliveries(calm) == dict.fromkeys(job_ids, 1)
    assert set(calm.receiver.times) == {"2027-03-01T09:00:00Z"}
