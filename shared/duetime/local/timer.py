"""Wake-ups on one machine: the earliest due time of each lane, and a way to sleep until then."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from duetime.core.limits import FOREVER, MINUTE, SECOND
from duetime.local.sqlite import SqliteStore
from duetime.service.ports import Clock, Wakeup, Written

# Often enough to notice another process's write, or a jump of the clock, within 100 ms.
_LONGEST_SLEEP = 70
# Keeps the minutely refresh away from the top of the minute, when most schedules fire.
_OFF_PEAK = 22_500
_SILENT_AFTER = 30 * SECOND


class Timer:
    lookahead = 0

    def __init__(self, store: SqliteStore, clock: Clock) -> None:
        self.heads: dict[str, int] = {}
        self._store = store
        self._clock = clock
        self._rung = asyncio.Event()
        self._alarm = FOREVER
        self._read_at: tuple[int, int] | None = None
        self._last_beat = clock.now()

    def noticed(self, writes: Sequence[Written]) -> None:
        heads = self.heads
        for _, record in writes:
            if record and (due := record.due) and due[1] < heads.get(due[0], FOREVER):
                heads[due[0]] = due[1]
                if due[1] < self._alarm:
                    self.ring()

    def send(self, wakeups: Sequence[Wakeup]) -> None:
        self.forget()
        self.ring()

    def dispatching(self) -> bool:
        return self._clock.now() - self._last_beat < _SILENT_AFTER

    def beat(self) -> None:
        self._last_beat = self._clock.now()

    def ring(self) -> None:
        self._rung.set()

    def forget(self) -> None:
        """Has the next `refresh` ask the store afresh."""
        self._read_at = None

    def refresh(self) -> None:
        """The heads are hints too, so now and then they are read again without a cause."""
        writes, minute = self._store.outside_writes(), (self._clock.now() + _OFF_PEAK) // MINUTE
        if (writes, minute) != self._read_at:
            self.heads = {
                lane: entry.sort
                for lane in self._store.lanes()
                for entry in self._store.due(lane, FOREVER, None, 1)
            }
            self._read_at = writes, minute

    async def sleep(self, until: int) -> None:
        """Returns early when rung, and always lets other tasks run first."""
        self._alarm = until
        wait = min(until - self._clock.now(), _LONGEST_SLEEP)
        if wait <= 0 or self._rung.is_set():
            await asyncio.sleep(0)
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait / SECOND):
                    await self._rung.wait()
        self._rung.clear()
