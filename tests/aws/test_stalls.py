"""The default stack in a new account: what could hold jobs up there, and what waiting costs."""

import pytest

from duetime.core.limits import SECOND
from tests.aws.loads import (
    bill_together,
    flood,
    hang_one_by_one,
    hang_together,
    hanging_for_dead_ends,
)
from tests.aws.steps import (
    assert_pulse_kept_time,
    deliveries,
    lateness,
    metric,
    percentile,
    pulse,
    statuses,
    submit,
    submit_many,
)
from tests.worlds.cloud.concurrent import answering_after


@pytest.mark.parametrize(("hang", "timeout"), [(hang_together, 840), (hang_one_by_one, 30)])
def test_500_hung_deliveries_hold_up_no_other_schedule(limited, hang, timeout):
    hang(limited, timeout)
    pulse(limited, 45)
    assert_pulse_kept_time(limited, 45)
    assert limited.most_running["worker"] >= 2


def keep_every_worker_waiting(cloud, timeout=30):
    cloud.target = hanging_for_dead_ends
    cloud.action("dead/end", timeoutSeconds=timeout, retry={"maxAttempts": 1})
    delays = [*range(0, 3000, 100), *range(0, 240_000, 2000)]
    cloud.post("/jobs/batch", jobs=[{"action": "dead/end", "delay": delay} for delay in delays])


def test_workers_that_began_together_hold_up_nothing_as_they_are_replaced(limited):
    keep_every_worker_waiting(limited)
    pulse(limited, 120)
    assert_pulse_kept_time(limited, 120)
    assert limited.account.calls["worker", "invoked"] >= 10


@pytest.mark.parametrize("timeout", [30, 840])
def test_a_long_time_out_finds_a_new_worker_while_the_others_wait(limited, timeout):
    limited.action(timeoutSeconds=840)
    keep_every_worker_waiting(limited, timeout)
    pulse(limited, 45)
    assert_pulse_kept_time(limited, 45)


def test_throttled_writes_go_on_within_seconds_and_without_a_tick(limited):
    limited.faults.lost_ticks = 1
    job_ids = submit_many(limited, 400, delay="10s")
    limited.limits.table_writes = 50
    limited.advance("50s")
    assert limited.account.throttled["dynamodb"] > 400
    assert deliveries(limited) == dict.fromkeys(job_ids, 1)
    assert statuses(limited) == {"succeeded": 400}


def test_billed_runs_that_fall_together_do_not_wait_for_each_other(limited):
    limited.run_until(bill_together(limited, 300) + 3 * SECOND)
    assert len(limited.items("/usage?limit=1000")) == len(limited.receiver.calls) == 300
    assert limited.get("/usage")["totalCents"] == 300 * 5


def test_1000_entries_that_fire_together_leave_lambda_room(limited):
    job_ids = submit_many(limited, 1000, delay="200s")
    limited.advance("210s")
    assert limited.account.bill["Scheduler invocations"] == 1000
    assert limited.account.calls["dispatch", "invoked"] < 12
    assert not limited.account.throttled["lambda"]
    assert deliveries(limited) == dict.fromkeys(job_ids, 1)


@pytest.mark.parametrize("in_bursts", [False, True])
def test_strangers_at_the_full_rate_of_every_route_hold_up_no_job_or_tick(limited, in_bursts):
    flood(limited, seconds=90, in_bursts=in_bursts)
    limited.advance("4500ms")
    limited.put("/schedules/pulse", action="chat/send", every="3s", maxRuns=28)
    limited.advance("100s")
    assert limited.account.bill["API requests"] > 3000
    assert statuses(limited, "scheduleId=pulse") == {"succeeded": 28}
    assert percentile(lateness(limited), 99) < 2 * SECOND
    assert len(metric(limited, "Ticks")) >= 2


def used_by(cloud, deed):
    """What a warm installation is billed for it, apart from ticks."""
    cloud.faults.lost_ticks = 1
    deed()
    cloud.advance("2m")
    before = cloud.account.bill.copy()
    deed()
    cloud.advance("2m")
    return cloud.account.bill - before


@pytest.mark.parametrize(
    ("takes", "polls", "idle"), [(300, 0, 0), (2000, 4, 0), (20_000, 26, 1000)]
)
def test_a_worker_polls_only_while_it_is_kept_waiting(limited, takes, polls, idle):
    limited.target = answering_after(takes)
    used = used_by(limited, lambda: submit(limited))
    assert used["Lambda invocations"] == 2
    assert 3 <= used["SQS requests"] <= 3 + polls
    assert used["Lambda milliseconds of waiting"] < takes + idle + 200


def test_a_batch_of_many_actions_and_large_payloads_is_read_in_a_few_calls(calm):
    for n in range(40):
        calm.action(f"chat/send{n}")
    jobs = [{"action": f"chat/send{n}", "payload": f"{n:3000}"} for n in range(40)]
    calm.post("/jobs/batch", jobs=jobs)
    calm.work()
    assert sorted(int(call.payload) for call in calm.receiver.calls) == [*range(40)]
    assert calm.account.calls["worker", "BatchGetItem"] <= 6


def test_the_payloads_of_jobs_that_have_to_wait_are_mostly_left_unread(calm):
    calm.action(limits={"rate": "1/h"})
    submit_many(calm, 100, payload="x" * 40_000)
    before = calm.account.bill["read units"]
    calm.advance("1s")
    assert len(calm.receiver.calls) == 1
    assert calm.account.bill["read units"] - before < 100 * 10 / 2
