"""Noticing that the machine's clock has jumped, by holding it against the monotonic clock."""

import logging

from duetime.core.limits import CLOCK_TOLERANCE, DAY, HOUR, SECOND
from duetime.core.times import to_iso
from duetime.service.ports import Clock

log = logging.getLogger("duetime")

_JUMP = 5 * SECOND
# After a jump forward, nothing starts for a moment and nothing expires early for an hour.
_WAIT_TO_START = 5 * SECOND
_WAIT_TO_EXPIRE = HOUR


class ClockWatch:
    def __init__(self, clock: Clock, last_seen: int | None) -> None:
        """`last_seen` is the time that the clock showed when a server last ran."""
        self._clock = clock
        now, elapsed = clock.now(), clock.monotonic()
        self._offset = now - elapsed
        self._waits_until = 0
        self._jumped_to: int | None = None
        # The offsets from before the recent jumps, each with when it stops counting.
        self._earlier: list[tuple[int, int]] = []
        # After a jump back: the first time that may have come from the wrong clock.
        self.wrong_from = now if last_seen and now < last_seen - CLOCK_TOLERANCE else None
        if last_seen and now > last_seen + DAY:
            self._earlier.append((last_seen - elapsed, elapsed + _WAIT_TO_EXPIRE))

    def wait_left(self) -> int:
        """How long a jump forward has yet to last before it is believed."""
        elapsed = self._observe()[1]
        return max(self._waits_until - elapsed, 0) if self._waits_until else 0

    def settled_time(self) -> int:
        """The time as it would be without the last hour's jumps forward."""
        now, elapsed = self._observe()
        if not self._earlier:
            return now
        self._earlier = [(offset, until) for offset, until in self._earlier if until > elapsed]
        return min([now, *(offset + elapsed for offset, _ in self._earlier)])

    def _observe(self) -> tuple[int, int]:
        now, elapsed = self._clock.now(), self._clock.monotonic()
        step = now - elapsed - self._offset
        if abs(step) > _JUMP:
            log.warning("the clock has jumped by %+.0f s, to %s", step / SECOND, to_iso(now))
        if step > _JUMP:
            self._earlier.append((self._offset, elapsed + _WAIT_TO_EXPIRE))
            self._waits_until, self._jumped_to = elapsed + _WAIT_TO_START, now
        elif step < -_JUMP:
            self._waits_until = 0
            if step < -CLOCK_TOLERANCE:
                undone = self._jumped_to and self._jumped_to > now
                self.wrong_from = (self._jumped_to or 0) - CLOCK_TOLERANCE if undone else now
        self._offset += step
        return now, elapsed
