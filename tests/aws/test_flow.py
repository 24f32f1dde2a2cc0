"""Limits and outages, with several workers at once and real durations."""

import asyncio
from itertools import pairwise

import pytest

from duetime.core.limits import HOUR, MINUTE, SECOND
from tests.aws.loads import Partner
from tests.aws.steps import statuses, submit_many
from tests.worlds.cloud.concurrent import answering_after
from tests.worlds.receiver import UNREACHABLE, Crash

LIMITS = {"concurrency": 3, "rate": "10/s"}


def submit_to_many_workers(cloud, number):
    """Each has a time of its own, and so a message."""
    jobs = [{"action": "chat/send", "delay": 2000 + n * 5} for n in range(number)]
    cloud.post("/jobs/batch", jobs=jobs)


def gaps(cloud):
    return [later.at - call.at for call, later in pairwise(cloud.receiver.calls)]


@pytest.mark.parametrize("takes", [20, 200])
def test_a_partner_gets_its_rate_and_no_more(limited, takes):
    limited.action(limits=LIMITS)
    limited.target = partner = Partner(takes)
    submit_to_many_workers(limited, 150)
    limited.advance("30s")
    assert (partner.refusals, statuses(limited)) == (0, {"succeeded": 150})
    assert 149 * SECOND / sum(gaps(limited)) >= 9.5
    assert limited.most_running["worker"] == 5


@pytest.mark.parametrize("submit", [submit_to_many_workers, submit_many])
def test_a_partner_whose_limits_are_not_set_loses_nothing(limited, submit):
    """Each worker learns from the gate that another was throttled, and starts slowly."""
    limited.target = Partner(200)
    submit(limited, 100)
    limited.advance("2m")
    assert statuses(limited) == {"succeeded": 100}
    assert len(limited.receiver.calls) < 2.5 * 100


@pytest.mark.parametrize(("rate", "spacing"), [("2/s", 500), ("30/m", 2000), ("1/m", MINUTE)])
def test_a_slow_rate_keeps_its_spacing_and_is_used(limited, rate, spacing):
    limited.action(limits={"rate": rate})
    submit_many(limited, 6)
    limited.advance(6 * spacing + 3 * SECOND)
    assert len(gaps(limited)) == 5
    assert all(spacing <= gap <= spacing * 1.05 for gap in gaps(limited))


def test_no_worker_waits_out_a_slow_rate(limited):
    limited.action(limits={"rate": "6/m"})
    submit_many(limited, 20)
    limited.advance("20s")
    before = limited.account.bill["Lambda milliseconds of waiting"]
    limited.advance("100s")
    assert limited.account.bill["Lambda milliseconds of waiting"] - before < 10 * 1200


def test_limited_jobs_with_a_long_time_out_move_from_worker_to_worker(limited):
    limited.action(limits={"rate": "2/s"}, timeoutSeconds=840)
    submit_many(limited, 100)
    limited.advance("60s")
    assert statuses(limited) == {"succeeded": 100}
    assert min(gaps(limited)) >= 500


def test_a_two_hour_outage_is_told_and_clears_by_itself(limited):
    """benchmarks/aws_limits.py does this with 1,000 jobs."""
    limited.action(limits=LIMITS)
    start, partner = limited.clock.now(), Partner(100)

    async def target(call):
        return UNREACHABLE if call.at < start + 2 * HOUR else await partner(call)

    limited.target = target
    jobs = [
        {"action": "chat/send", "delay": n * 2 * MINUTE + m} for n in range(20) for m in range(3)
    ]
    limited.post("/jobs/batch", jobs=jobs)
    limited.run_until(start + 2 * MINUTE)
    assert [each["type"] for each in limited.items("/notifications")] == ["action_failing"]
    limited.run_until(start + 2 * HOUR + 5 * MINUTE)
    assert (partner.refusals, statuses(limited)) == (0, {"succeeded": 60})


def test_the_places_of_a_crashed_worker_are_freed_when_their_leases_end(limited):
    limited.action(limits={"concurrency": 3})
    limited.target = answering_after(100, Crash)
    start = limited.clock.now()
    submit_many(limited, 20)
    limited.advance("5s")
    assert len(limited.receiver.calls) == 3
    limited.target = partner = Partner(400)
    limited.advance("2m")
    assert (partner.refusals, statuses(limited)) == (0, {"succeeded": 20})
    assert len(limited.receiver.calls) == 23
    assert MINUTE <= limited.receiver.calls[3].at - start < 2 * MINUTE


def test_a_place_is_freed_as_soon_as_the_store_is_back(limited):
    limited.action(limits={"concurrency": 1})

    async def target(call):
        if len(limited.receiver.calls) == 1:
            limited.faults.outages.add("BatchGetItem")
            asyncio.get_running_loop().call_later(2, limited.faults.outages.clear)
        return 200

    limited.target = target
    submit_many(limited, 2)
    limited.advance("10s")
    assert statuses(limited) == {"succeeded": 2}


def test_an_action_with_no_limits_and_a_healthy_target_writes_only_its_jobs(limited):
    before = len(limited.table.written)
    limited.faults.lost_ticks = 1
    submit_to_many_workers(limited, 100)
    limited.advance("10s")
    kinds = [key.partition("/")[0] for key, _ in limited.table.written[before:]]
    assert (statuses(limited), kinds) == ({"succeeded": 100}, ["job"] * 300)
