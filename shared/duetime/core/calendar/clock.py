"""The way from wall times to instants, across daylight-saving changes."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from duetime.core.limits import SECOND
from duetime.core.times import EPOCH, MILLISECOND, to_datetime

# A pattern's wall times from a start on, forwards (1) or backwards (-1).
Walls = Callable[[datetime, int], Iterator[datetime]]

_WALL_EPOCH = EPOCH.replace(tzinfo=None)


class _Change(NamedTuple):
    """The clocks change at `at`. They repeat so many milliseconds in a fold, and none in a gap."""

    at: int
    repeats: int


@dataclass(frozen=True, slots=True)
class WallClock:
    """A zone's clock, and what to do with the times that it skips or repeats."""

    zone: ZoneInfo
    run_in_gap: bool = True
    twice_in_fold: bool = False

    def wall(self, instant: int) -> datetime:
        return to_datetime(instant).astimezone(self.zone).replace(tzinfo=None, fold=0)

    def offset(self, instant: int) -> timedelta:
        return to_datetime(instant).astimezone(self.zone).utcoffset() or timedelta()

    def instant(self, wall: datetime) -> int:
        """A time in a gap becomes the gap's end, and one in a fold its first pass."""
        change = self._change_at(wall)
        if change and not change.repeats:
            return change.at
        return _instant(wall, self.zone.utcoffset(wall))

    def skips_or_repeats(self, wall: datetime) -> bool:
        return self._change_at(wall) is not None

    def instants(self, walls: Walls, start: int, stop: int, direction: int) -> Iterator[int]:
        """The instants of some wall times, in order, from `start` until at least `stop`.

        The search begins anew at each edge of a gap or fold, so it never walks through one in vain.
        """
        while (stop - start) * direction >= 0:
            if fold := self._change_at(here := self.wall(start)):
                start = yield from self._through_pass(fold, walls, start, direction)
                continue
            for wall in walls(here, direction):
                if change := self._change_at(wall):
                    break
                yield _instant(wall, self.zone.utcoffset(wall))
            else:
                return
            if change.repeats:
                start = (
                    change.at - change.repeats if direction > 0 else change.at + change.repeats - 1
                )
            else:
                if self.run_in_gap:
                    yield change.at
                start = change.at if direction > 0 else change.at - 1

    def _through_pass(
        self, fold: _Change, walls: Walls, start: int, direction: int
    ) -> Generator[int, None, int]:
        """The rest of one of a fold's two passes. Returns the first instant beyond it."""
        first = fold.at if start >= fold.at else fold.at - fold.repeats
        span, here = range(first, first + fold.repeats), self.wall(start)
        if first < fold.at or self.twice_in_fold:
            instants = (start + (wall - here) // MILLISECOND for wall in walls(here, direction))
            yield from takewhile(span.__contains__, instants)
        return span.stop if direction > 0 else span.start - 1

    def _change_at(self, wall: datetime) -> _Change | None:
        """The change of the clocks that skips or repeats this wall time, if one does."""
        before, after = self.zone.utcoffset(wall), self.zone.utcoffset(wall.replace(fold=1))
        if before == after:
            return None
        old, new = _instant(wall, before), _instant(wall, after)
        seconds = range(min(old, new) // SECOND * SECOND, max(old, new) + SECOND, SECOND)
        at = seconds[bisect_left(seconds, True, key=lambda at: self.offset(at) == after)]
        return _Change(at, max(new - old, 0))


def _instant(wall: datetime, offset: timedelta | None) -> int:
    return (wall - _WALL_EPOCH - (offset or timedelta())) // MILLISECOND
