"""Receivers that are limited, slow or down, against the real dispatcher on virtual time."""

import asyncio
from collections import deque
from itertools import pairwise

import pytest

from duetime.core.limits import HOUR, MINUTE, SECOND
from duetime.core.rules.attempts import Outcome
from duetime.service.engine.flow.capacity import Capacity
from tests.scenarios.flow.steps import notices, submit
from tests.worlds.virtual_time import serve

pytestmark = pytest.mark.usefixtures("spread_retries")


class Partner:
    """Takes `latency` over a call, and answers 429 to those past its limits."""

    def __init__(self, clock, latency=0.2, a_second=10_000, at_once=10_000, down_until=0):
        self.clock, self.latency, self.down_until = clock, latency, down_until
        self.a_second, self.at_once = a_second, at_once
        self.calls = self.refused = self.busy = self.peak = 0
        self.accepted, self._last_second = [], deque()

    async def __call__(self, delivery):
        self.calls += 1
        if (now := self.clock.now()) < self.down_until:
            return Outcome("could not connect to the target", kind="outage")
        while self._last_second and self._last_second[0] <= now - SECOND:
            self._last_second.popleft()
        if self.busy >= self.at_once or len(self._last_second) >= self.a_second:
            self.refused += 1
            return Outcome("HTTP 429", http_status=429, kind="throttled")
        self.accepted.append(now)
        self._last_second.append(now)
        self.busy += 1
        self.peak = max(self.peak, self.busy)
        await asyncio.sleep(self.latency)
        self.busy -= 1
        return Outcome(http_status=200)

    @property
    def rate(self):
        return (len(self.accepted) - 1) * SECOND / (self.accepted[-1] - self.accepted[0])


def succeeded(world):
    return len(world.items("/jobs?status=succeeded&limit=1000"))


@pytest.mark.parametrize("latency", [0.02, 0.25])
def test_with_its_limits_set_a_partner_refuses_nothing_and_is_kept_busy(local, latency):
    partner = Partner(local.clock, latency, a_second=10, at_once=3)
    local.action(limits={"rate": "10/s", "concurrency": 3})
    submit(local, 100)
    serve(local, partner, "15s")
    assert (partner.refused, succeeded(local)) == (0, 100)
    assert partner.rate >= 9.5


@pytest.mark.parametrize(("jobs", "latency"), [(100, 0.02), (100, 0.25), (500, 0.1)])
def test_with_no_limits_set_nothing_fails_and_few_calls_are_wasted(local, jobs, latency):
    partner = Partner(local.clock, latency, a_second=10, at_once=3)
    local.action()
    submit(local, jobs)
    serve(local, partner, f"{jobs // 2}s")
    assert succeeded(local) == jobs
    assert partner.calls < 3 * jobs


@pytest.mark.parametrize("limits", [None, {"rate": "10/s", "concurrency": 3}])
def test_a_two_hour_outage_is_told_in_two_minutes_and_cleared_in_five(local, limits):
    start = local.clock.now()
    partner = Partner(local.clock, down_until=start + 2 * HOUR)
    if limits:
        partner.a_second, partner.at_once = 10, 3
    local.action(limits=limits)
    jobs = [{"action": "chat/send", "time": start + n * 7200} for n in range(1000)]
    local.post("/jobs/batch", jobs=jobs)
    serve(local, partner, "125m")
    assert (succeeded(local), partner.refused) == (1000, 0)
    failing, recovered = notices(local)
    assert failing["createdAt"] < "2027-03-01T08:02"
    assert recovered["createdAt"] < "2027-03-01T10:02"


def test_a_receiver_that_takes_a_second_is_given_up_to_1024_at_once(local):
    partner, start = Partner(local.clock, latency=1), local.clock.now()
    local.installation.engine.capacity = Capacity(4096)
    local.action()
    for _ in range(4):
        submit(local, 1000)
    serve(local, partner, MINUTE)
    assert (len(partner.accepted), partner.peak) == (4000, 1024)
    assert partner.accepted[-1] - start < 8 * SECOND


def test_the_payloads_in_flight_are_bounded_by_their_bytes(local, monkeypatch):
    monkeypatch.setattr("duetime.service.engine.flow.capacity._MOST_BYTES", 2_000_000)
    partner = Partner(local.clock, latency=1)
    local.action()
    for _ in range(4):
        submit(local, 25, payload="x" * 100_000)
    serve(local, partner, MINUTE)
    assert len(partner.accepted) == 100
    assert 10 <= partner.peak <= 20


def test_starts_that_a_stall_has_made_late_are_still_spaced(local):
    sent = []

    async def target(delivery):
        sent.append(local.clock.now())
        if len(sent) == 1:
            local.stall("240ms")
        return Outcome()

    local.action(limits={"rate": "10/s"})
    submit(local, 10)
    serve(local, target, "5s")
    assert len(sent) == 10
    assert min(later - earlier for earlier, later in pairwise(sent)) >= 100
