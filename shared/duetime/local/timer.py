"""Wake-ups on one machine: keeping track of when each lane is due, and sleeping until then."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from duetime.core.limits import MINUTE, SECOND
from duetime.core.records.actions import Action
from duetime.local.due_lanes import DueLanes
from duetime.local.sqlite import SqliteStore
from duetime.service.ports import Clock, Wakeup, Written

# Often enough to notice another process's write, or a jump of the clock, within 100 ms.
_LONGEST_SLEEP = 70
# Keeps the minutely rescan away from the top of the minute, when most schedules fire.
_OFF_PEAK = 22_500
_LANES_A_STEP = 500
_SILENT_AFTER = 30 * SECOND


class Timer:
    lookahead = 0

    def __init__(
        self, store: SqliteStore, clock: Clock, sender_is_down: Callable[[], bool]
    ) -> None:
        self.lanes = DueLanes()
        self.stopping = False
        self.actions_may_have_changed = False
        # Each is told of every committed write.
        self.listeners: list[Callable[[Sequence[Written]], None]] = []
        self._store = store
        self._clock = clock
        self._sender_is_down = sender_is_down
        self._rung = asyncio.Event()
        self._alarm = 0
        self._scanned_in: int | None = None
        # While a rescan is under way, the last lane that it has read.
        self._scanned_to: str | None = None
        self._last_beat = clock.monotonic()

    def noticed(self, writes: Sequence[Written]) -> None:
        note = self.lanes.note
        for _, record in writes:
            if record and (due := record.due):
                note(*due)
                if due.at < self._alarm:
                    self.ring()
            elif type(record) is Action:
                self.actions_may_have_changed = True
        for listener in self.listeners:
            listener(writes)

    def send(self, wakeups: Sequence[Wakeup]) -> None:
        self.rescan()
        self.ring()

    def dispatching(self) -> bool:
        silent = self._clock.monotonic() - self._last_beat >= _SILENT_AFTER
        return not (silent or self.stopping or self._sender_is_down())

    def beat(self) -> None:
        """The dispatcher has finished a cycle, so it is alive."""
        self._last_beat = self._clock.monotonic()

    def ring(self) -> None:
        """Ends the current or the next `sleep`."""
        self._rung.set()

    @property
    def scanning(self) -> bool:
        return self._scanned_to is not None

    def rescan(self) -> None:
        self._scanned_to = ""

    def refresh(self) -> None:
        """Notes what other processes wrote. Each minute it reads all lanes, a few at a time."""
        if (touched := self._store.outside_writes()) is not None:
            self.actions_may_have_changed = True
            for lane in touched:
                self.lanes.note(lane, 0)
        minute = (self._clock.now() + _OFF_PEAK) // MINUTE
        if minute != self._scanned_in and not self.scanning:
            self._scanned_in, self._scanned_to = minute, ""
        if self._scanned_to is not None:
            heads = self._store.lane_heads(self._scanned_to, _LANES_A_STEP)
            for lane, at in heads:
                self.lanes.note(lane, at)
            self._scanned_to = heads[-1][0] if len(heads) == _LANES_A_STEP else None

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
