"""The local runtime's real loop, on an event loop whose time is the stepped clock."""

import asyncio
from math import ceil
from selectors import SelectSelector
from unittest.mock import patch

from duetime.core.times import parse_delay


class _Selector(SelectSelector):
    def __init__(self, clock):
        super().__init__()
        self._clock = clock

    def select(self, timeout=None):
        """There is no I/O to wait for, so the time of the wait passes at once."""
        self._clock.ms += ceil(round(timeout * 1000, 3))
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self, clock):
        super().__init__(_Selector(clock))
        self._clock, self._start = clock, clock.monotonic()

    def time(self):
        return (self._clock.monotonic() - self._start) / 1000


def serve(world, target, duration):
    """Runs the dispatcher for so long, once in each start. `target` may take its time."""
    clock, installation = world.clock, world.installation
    installation.targets["http"] = target

    async def sleep_until(instant):
        await asyncio.sleep((instant - clock.now()) / 1000)

    async def run():
        dispatching = asyncio.create_task(installation.dispatcher.run())
        await asyncio.wait([dispatching], timeout=parse_delay(duration) / 1000)
        assert not dispatching.done()

    with (
        patch.object(clock, "sleep_until", sleep_until),
        # No other process writes, so there is no need to keep looking for one.
        patch("duetime.local.timer._LONGEST_SLEEP", 10_000),
        asyncio.Runner(loop_factory=lambda: VirtualLoop(clock)) as runner,
    ):
        runner.run(run())
