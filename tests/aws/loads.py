"""Loads and targets for the concurrent cloud, which the tests share with a benchmark."""

import asyncio
from collections import deque
from itertools import cycle

from duetime.core.limits import DAY, HOUR, SECOND
from tests.aws.steps import submit_many
from tests.worlds.world import User


async def hanging_for_dead_ends(call):
    await asyncio.sleep(DAY / SECOND if call.action.startswith("dead/") else 0.1)
    return 200


def hang_together(cloud, timeout):
    """500 jobs of one action."""
    cloud.target = hanging_for_dead_ends
    cloud.action("dead/end", timeoutSeconds=timeout)
    submit_many(cloud, 500, action="dead/end")


def hang_one_by_one(cloud, *timeouts, actions=20, every=200):
    """500 jobs that come due one after another, so that every worker gets some."""
    cloud.target = hanging_for_dead_ends
    for n, timeout in zip(range(actions), cycle(timeouts)):
        cloud.action(f"dead/end{n}", timeoutSeconds=timeout)
    jobs = [{"action": f"dead/end{n % actions}", "delay": n * every} for n in range(500)]
    cloud.post("/jobs/batch", jobs=jobs)


def flood(cloud, seconds, in_bursts=False):
    """Requests with a wrong key: on every route, as many as API Gateway lets through."""
    stranger, start = User(cloud, "dt_wrong_key"), cloud.clock.now()

    def run(path, rate, together):
        for n in range(round(rate * seconds)):
            cloud.clock.wait(until=start + round(n // together * together * SECOND / rate))
            cloud.clock.spawn(stranger.call, "GET", path)

    for key, limits in cloud.account.stack.route_limits().items():
        path = "/usage" if key == "$default" else key.split()[1].replace("{proxy+}", "x")
        burst = limits["ThrottlingBurstLimit"] if in_bursts else 1
        cloud.clock.spawn(run, path, limits["ThrottlingRateLimit"], burst)


def bill_together(cloud, number):
    """One tenant's schedules, billed by usage. Returns the time at which they are all due."""
    cloud.put("/plans/metered", maxWorks=number, cadences=["daily"], usagePriceCents=5)
    cloud.put("/tenants/default", plan="metered")
    due = (cloud.clock.now() // HOUR + 1) * HOUR
    for n in range(number):
        cloud.put(f"/schedules/report-{n}", action="chat/send", cron="@hourly", billingMode="usage")
    return due


class Partner:
    """It allows 10 calls a second and 3 at a time, and answers 429 to any more."""

    def __init__(self, ms):
        self.refusals = 0
        self._ms, self._under_way, self._starts = ms, 0, deque()

    async def __call__(self, call):
        while self._starts and self._starts[0] <= call.at - SECOND:
            self._starts.popleft()
        if self._under_way >= 3 or len(self._starts) >= 10:
            self.refusals += 1
            await asyncio.sleep(0.02)
            return 429
        self._starts.append(call.at)
        self._under_way += 1
        await asyncio.sleep(self._ms / SECOND)
        self._under_way -= 1
        return 200
