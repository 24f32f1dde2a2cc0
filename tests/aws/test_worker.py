"""The worker: it checks the clock and the record again, and loses no outcome that it can store."""

import asyncio
import json
import threading

import pytest

from duetime.core.rules.attempts import Outcome
from tests.aws.steps import deliveries, key_of, messages, submit, submit_many
from tests.worlds.cloud.faults import Faults
from tests.worlds.receiver import Crash


def workers(cloud):
    return cloud.account.calls["worker", "invoked"]


@pytest.mark.parametrize(("delay", "arrival"), [(2000, 2000), (2250, 2250), (2251, 3000), (1, 1)])
def test_a_part_of_a_second_is_waited_out_or_rounded_up(cloud_with, delay, arrival):
    cloud = cloud_with(Faults.calm(hold_early_messages=False))
    start = cloud.clock.now()
    submit(cloud, delay=delay)
    cloud.advance("5s")
    assert [call.at - start for call in cloud.receiver.calls] == [arrival]


def test_a_message_that_comes_far_too_early_goes_back(calm):
    calm.faults.lost_ticks = 1
    submit(calm, delay="2m")
    *_, message = calm.queue.waiting.pop()
    calm.queue.add(message.body, at=calm.clock.now())
    calm.advance("5m")
    assert (calm.receiver.times, workers(calm)) == (["2027-03-01T08:02:00Z"], 2)


@pytest.mark.parametrize("ask", ["/jobs/{job_id}/cancel", "/schedules/pulse/pause"])
def test_a_cancel_or_pause_wins_over_a_queued_wake_up(calm, ask):
    job_id = submit(calm, delay="10s") if "jobs" in ask else None
    if not job_id:
        calm.put("/schedules/pulse", action="chat/send", every="10s")
    assert calm.queue.waiting
    calm.post(ask.format(job_id=job_id))
    calm.advance("10m")
    assert calm.receiver.calls == []


def test_two_workers_on_one_occurrence_make_one_job(calm):
    calm.put("/schedules/once", action="chat/send", every="10s", maxRuns=1)
    calm.stall("10s")
    body = calm.queue.waiting[0][-1].body
    calm.before_commit(lambda: (calm.queue.add(body, calm.clock.now()), calm.work()), "job/")
    calm.work()
    assert workers(calm) == 2
    assert len(calm.items("/jobs")) == len(calm.receiver.calls) == 1


def test_a_job_that_a_rival_ends_between_two_reads_is_not_taken_for_damaged(calm, monkeypatch):
    calm.put("/schedules/report", action="chat/send", every="1h")
    calm.post("/schedules/report/run")
    body, get = calm.queue.waiting[0][-1].body, calm.store.get

    def get_and_then_be_overtaken(keys):
        found = get(keys)
        monkeypatch.undo()
        calm.queue.add(body, calm.clock.now())
        calm.work()
        return found

    monkeypatch.setattr(calm.store, "get", get_and_then_be_overtaken)
    calm.work()
    assert (len(calm.receiver.calls), workers(calm)) == (1, 2)
    assert messages(calm) == ["job pending", "job running", "job succeeded"]


def test_one_invocation_delivers_many_jobs_at_once(calm):
    submit_many(calm, 250)
    arrived, all_here = [], asyncio.Event()

    async def target(delivery):
        arrived.append(delivery)
        if len(arrived) == 250:
            all_here.set()
        await all_here.wait()
        return Outcome()

    calm.lambdas.warm("worker").worker.engine.targets["http"] = target
    calm.advance()
    assert (len(calm.items("/jobs?status=succeeded")), workers(calm)) == (250, 1)


def test_an_outcome_is_stored_while_a_slower_delivery_goes_on(calm):
    quick, _ = submit(calm, payload="quick"), submit(calm, payload="slow")

    async def target(delivery):
        while delivery.payload == b'"slow"' and calm.job(quick)["status"] != "succeeded":
            await asyncio.sleep(0)
        return Outcome()

    calm.lambdas.warm("worker").worker.engine.targets["http"] = target
    calm.advance()
    assert (len(calm.items("/jobs?status=succeeded")), workers(calm)) == (2, 1)


def backfill(cloud, minutes):
    cloud.put("/schedules/report", action="chat/send", cron="* * * * *", enabled=True)
    times = {"from": cloud.clock.now() - minutes * 60_000, "to": cloud.clock.now() - 1}
    cloud.post("/schedules/report/backfill", **times)


def test_work_that_is_due_at_once_is_carried_on_in_the_same_invocation(calm):
    backfill(calm, 40)
    calm.advance()
    assert (len(calm.receiver.calls), workers(calm)) == (40, 1)


def test_a_worker_begins_nothing_that_its_time_out_could_cut_short(calm):
    calm.action(timeoutSeconds=840)
    calm.receiver.default = lambda _: calm.stall("16s")
    backfill(calm, 6)
    calm.work()
    assert len(calm.receiver.calls) == 2
    calm.receiver.default = 200
    calm.advance()
    assert len(calm.items("/jobs?status=succeeded")) >= 6
    assert set(deliveries(calm).values()) == {1}


def test_workers_that_are_out_of_time_pass_a_job_on_and_lose_nothing(calm):
    calm.faults.worker_time = 59_000
    job_id = submit(calm)
    calm.advance("1m")
    assert calm.job(job_id)["attempts"] == []
    assert workers(calm) < 25
    calm.faults.worker_time = None
    calm.advance("5m")
    assert deliveries(calm) == {job_id: 1}


def test_a_long_chain_of_retries_needs_no_tick(calm):
    calm.receiver.default = 503
    calm.faults.lost_ticks = 1
    job_id = submit(calm, retry={"maxAttempts": 25, "delaySeconds": 1, "backoff": 1})
    calm.advance("1m")
    assert [call.attempt for call in calm.receiver.calls] == [*range(1, 26)]
    assert (calm.job(job_id)["status"], calm.queue.stopped_chains) == ("failed", 0)


def test_a_killed_workers_attempt_is_repeated_at_its_deadline(calm):
    calm.receiver.answers = [Crash]
    job_id = submit(calm)
    calm.advance("2h")
    assert [(call.time, call.attempt) for call in calm.receiver.calls] == [
        ("2027-03-01T08:00:00Z", 1),
        ("2027-03-01T08:01:00Z", 1),
    ]
    assert (calm.job(job_id)["status"], calm.queue.waiting) == ("succeeded", [])


def test_an_outcome_is_kept_until_the_store_is_back(calm, monkeypatch):
    job_id = submit(calm)
    calm.receiver.default = lambda _: calm.faults.outages.add("dynamodb")

    async def come_back(instant):
        calm.faults.outages.clear()

    monkeypatch.setattr(calm.clock, "sleep_until", come_back)
    calm.advance("10m")
    assert (calm.job(job_id)["status"], deliveries(calm)) == ("succeeded", {job_id: 1})


def test_an_outcome_that_cannot_be_stored_repeats_its_attempt(calm):
    job_id = submit(calm)
    calm.receiver.answers = [lambda _: calm.faults.outages.add("dynamodb")]
    calm.advance()
    assert "1 outcomes were not stored; those attempts will repeat" in messages(calm)
    calm.faults.outages.clear()
    calm.advance("2m")
    assert [call.attempt for call in calm.receiver.calls] == [1, 1]
    assert calm.job(job_id)["status"] == "succeeded"


@pytest.mark.parametrize("body", ["not JSON", "{}", '{"keys": ["no key"], "at": 0}'])
def test_a_stray_message_fails_alone_and_ends_as_a_dead_letter(calm, body):
    calm.queue.add(body, calm.clock.now())
    job_id = submit(calm)
    calm.advance("1d")
    assert deliveries(calm) == {job_id: 1}
    assert [message.body for message in calm.queue.dead_letters] == [body]


def test_a_wake_up_goes_round_the_queue_ever_more_slowly_while_the_store_is_down(calm):
    job_id = submit(calm)
    calm.faults.outages = {"dynamodb"}
    calm.advance("1m")
    assert workers(calm) == 10
    calm.advance("2h")
    assert (workers(calm), calm.queue.waiting, calm.queue.dead_letters) == (65, [], [])
    calm.faults.outages = set()
    calm.advance("2m")
    assert deliveries(calm) == {job_id: 1}


def test_redriving_dead_letters_repeats_nothing(calm):
    job_id = submit(calm)
    for _ in range(6):
        calm.queue.poll(lambda event, chain: None)
        calm.stall("90m")
    (dead,) = calm.queue.dead_letters
    assert json.loads(dead.body)["keys"] == [key_of(job_id)]
    calm.advance("2m")
    calm.queue.redrive()
    calm.advance("2m")
    assert (deliveries(calm), calm.queue.waiting) == ({job_id: 1}, [])


def test_a_message_that_release_0_1_0_queued_is_understood(calm):
    calm.faults.lost_ticks, calm.faults.outages = 1, {"sqs"}
    job_id, now = submit(calm), calm.clock.now()
    calm.queue.add(json.dumps({"keys": [key_of(job_id)], "at": now, "hops": 13}), now)
    calm.advance()
    assert deliveries(calm) == {job_id: 1}


def test_slow_host_names_do_not_wait_for_each_other(calm):
    everyone = threading.Barrier(50, timeout=10)

    async def look_up(delivery):
        await asyncio.get_running_loop().run_in_executor(None, everyone.wait)  # As asyncio does.
        return Outcome()

    calm.lambdas.warm("worker").worker.engine.targets["http"] = look_up
    submit_many(calm, 50)
    calm.advance("1s")
    assert len(calm.items("/jobs?status=succeeded")) == 50
