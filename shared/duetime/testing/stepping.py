"""A clock that moves only when it is told to, and running a dispatcher on it."""

import asyncio
from math import ceil

from duetime.local.dispatcher import Dispatcher
from duetime.service.ports import Clock


class SteppedClock(Clock):
    def __init__(self, ms: int) -> None:
        self.ms = ms
        # How far the monotonic clock is ahead of the time of day.
        self.drift = 0

    def now(self) -> int:
        return self.ms

    def monotonic(self) -> int:
        return self.ms + self.drift

    def sleep(self, ms: float) -> None:
        self.ms += ceil(ms)

    def outwait(self, ms: int) -> None:
        """The time of day stands still, so that an edit takes no time that a test could see."""
        self.drift += ms + 1

    async def sleep_until(self, instant: int) -> None:
        self.ms = max(self.ms, instant)


async def run_until(dispatcher: Dispatcher, clock: SteppedClock, instant: int) -> None:
    """Does all that comes due up to and at the instant, moving the clock from each to the next."""
    while True:
        dispatcher.cycle()
        if dispatcher.in_flight:
            await asyncio.gather(*dispatcher.in_flight)
            continue
        upcoming = dispatcher.next_cycle()
        if upcoming > clock.ms >= instant:
            return
        clock.ms = max(clock.ms, min(upcoming, instant))
