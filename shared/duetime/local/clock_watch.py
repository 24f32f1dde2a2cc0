"""Noticing that the machine's clock has jumped, by comparing it with the monotonic clock."""

import logging
from collections import deque
from typing import NamedTuple

from duetime.core.limits import CLOCK_TOLERANCE, DAY, HOUR, SECOND
from duetime.core.times import to_iso
from duetime.service.engine.maintenance.rewinding import SetBack
from duetime.service.ports import Clock

log = logging.getLogger("duetime")

_LEAST_JUMP = 5 * SECOND
# After a jump forward, nothing starts for a moment and nothing expires early for an hour.
_WAIT_TO_START = 3 * SECOND
_WAIT_TO_EXPIRE = HOUR
_JUMPS_KEPT = 32


class _Jump(NamedTuple):
    """A jump forward. An offset is the time of day less the monotonic time."""

    offset_before: int
    monotonic_at: int
    landed_at: int


class ClockWatch:
    def __init__(self, clock: Clock, last_time: tuple[int, int] | None) -> None:
        """`last_time` is the clock's time and the settled time when a server last ran."""
        self._clock = clock
        now, elapsed = clock.now(), clock.monotonic()
        shown, settled = last_time or (now, now)
        self._offset = now - elapsed
        self._waits_until: int | None = None
        self._jumps = deque[_Jump](maxlen=_JUMPS_KEPT)
        if now > settled + DAY:
            self._jumps.append(_Jump(settled - elapsed, elapsed, now))
        # A jump back that has yet to be dealt with.
        self.set_back = SetBack(shown, now) if now < shown - CLOCK_TOLERANCE else None

    def wait_left(self) -> int:
        """How long a jump forward has yet to last before it is believed."""
        _, elapsed = self._observe()
        return max(self._waits_until - elapsed, 0) if self._waits_until else 0

    def settled_time(self) -> int:
        """The time as it would be without the last hour's jumps forward."""
        now, elapsed = self._observe()
        if not self._jumps:
            return now
        recent = (jump for jump in self._jumps if elapsed < jump.monotonic_at + _WAIT_TO_EXPIRE)
        return min([now, *(jump.offset_before + elapsed for jump in recent)])

    def _observe(self) -> tuple[int, int]:
        now, elapsed = self._clock.now(), self._clock.monotonic()
        step = now - elapsed - self._offset
        if abs(step) > _LEAST_JUMP:
            log.warning("the clock has jumped by %+.0f s, to %s", step / SECOND, to_iso(now))
            self._waits_until = elapsed + _WAIT_TO_START if step > 0 else None
        if step > _LEAST_JUMP:
            self._jumps.append(_Jump(self._offset, elapsed, now))
        elif step < -CLOCK_TOLERANCE:
            self.set_back = SetBack(now - step, self._first_wrong_time(now, elapsed))
        self._offset += step
        return now, elapsed

    def _first_wrong_time(self, now: int, elapsed: int) -> int:
        """If the clock is back where it was before a jump, only times since that can be wrong."""
        undone = (
            jump.landed_at - CLOCK_TOLERANCE
            for jump in self._jumps
            if abs(now - elapsed - jump.offset_before) < CLOCK_TOLERANCE
        )
        return min(undone, default=now)
