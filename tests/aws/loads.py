"""Loads and targets for the concurrent cloud, which the tests share with a benchmark."""

import asyncio
from collections import deque
from itertools import cycle

from duetime.core.limits import DAY, SECOND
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


def hang_one_by_one(cloud, timeout, actions=20):
    """500 jobs that come due over 100 s, so that every worker gets some."""
    cloud.target = hanging_for_dead_ends
    for n in range(actions):
        cloud.action(f"dead/end{n}", timeoutSeconds=timeout)
    jobs = [{"action": f"dead/end{n % actions}", "delay": n * 200} for n in range(500)]
    cloud.post("/jobs/batch", jobs=jobs)


def flood(cloud, paths, seconds):
    """Requests without a key, on each route as many as API Gateway lets through."""
    rate = cloud.account.stack.one("ApiGatewayV2::Stage")["DefaultRouteSettings"]
    per_second = rate["ThrottlingRateLimit"] * len(paths)
    stranger, start = User(cloud, None), cloud.clock.now()

    def run():
        for n, path in zip(range(per_second * seconds), cycle(paths)):
            cloud.clock.wait(until=start + n * SECOND // per_second)
            cloud.clock.spawn(stranger.call, "GET", path)

    cloud.clock.spawn(run)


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
