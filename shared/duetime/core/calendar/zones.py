"""Time zones, and the way from wall times to instants across daylight-saving changes."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from itertools import takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from duetime.core.errors import shown
from duetime.core.limits import SECOND
from duetime.core.times import EPOCH, MILLISECOND, to_datetime

# A pattern's wall times from a start on, forwards (1) or backwards (-1).
Walls = Callable[[datetime, int], Iterator[datetime]]

_WALL_EPOCH = EPOCH.replace(tzinfo=None)


@cache
def zone_names() -> dict[str, str]:
    """Each IANA name, under its lower-case spelling."""
    return {name.lower(): name for name in (files("tzdata") / "zones").read_text().split()}


def canonical_zone(text: str) -> str:
    names = zone_names()
    typed = text.strip().lower().replace(" ", "_")[:64]
    if typed in names:
        return names[typed]
    near = [name for name in names if name.endswith(f"/{typed}")] or get_close_matches(typed, names)
    example = names[near[0]] if near else "Europe/Paris"
    raise ValueError(f"{shown(text)} is not a time zone; use an IANA name such as {example}")


@cache
def load_zone(name: str) -> ZoneInfo:
    # From the tzdata package and not the system, so that every machine has the same rules.
    with (files("tzdata") / "zoneinfo" / name).open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)


class _Shift(NamedTuple):
    """The clocks change at `at`. They repeat so many milliseconds in a fold, and none in a gap."""

    at: int
    repeats: int


@dataclass(frozen=True, slots=True)
class WallClock:
    """A zone's clock, and what to do with the times that it skips or repeats."""

    zone: ZoneInfo
    run_in_gap: bool
    twice_in_fold: bool

    def wall(self, instant: int) -> datetime:
        return to_datetime(instant).astimezone(self.zone).replace(tzinfo=None, fold=0)

    def instants(self, walls: Walls, start: int, stop: int, direction: int) -> Iterator[int]:
        """The instants of some wall times, in order, from `start` until at least `stop`.

        The search begins anew at each edge of a gap or fold, so it never walks through one in vain.
        """
        while (stop - start) * direction >= 0:
            if fold := self._shift_at(here := self.wall(start)):
                start = yield from self._through_pass(fold, walls, start, direction)
                continue
            for wall in walls(here, direction):
                if shift := self._shift_at(wall):
                    break
                yield _instant(wall, self.zone.utcoffset(wall))
            else:
                return
            if shift.repeats:
                start = shift.at - shift.repeats if direction > 0 else shift.at + shift.repeats - 1
            else:
                if self.run_in_gap:
                    yield shift.at
                start = shift.at if direction > 0 else shift.at - 1

    def _through_pass(
        self, fold: _Shift, walls: Walls, start: int, direction: int
    ) -> Generator[int, None, int]:
        """The rest of one of a fold's two passes. Returns the first instant beyond it."""
        first = fold.at if start >= fold.at else fold.at - fold.repeats
        span, here = range(first, first + fold.repeats), self.wall(start)
        if first < fold.at or self.twice_in_fold:
            instants = (start + (wall - here) // MILLISECOND for wall in walls(here, direction))
            yield from takewhile(span.__contains__, instants)
        return span.stop if direction > 0 else span.start - 1

    def _shift_at(self, wall: datetime) -> _Shift | None:
        """The change of the clocks that skips or repeats this wall time, if one does."""
        before, after = self.zone.utcoffset(wall), self.zone.utcoffset(wall.replace(fold=1))
        if before == after:
            return None
        old, new = _instant(wall, before), _instant(wall, after)
        seconds = range(min(old, new) // SECOND * SECOND, max(old, new) + SECOND, SECOND)
        at = seconds[bisect_left(seconds, True, key=lambda at: self._offset(at) == after)]
        return _Shift(at, max(new - old, 0))

    def _offset(self, instant: int) -> timedelta | None:
        return to_datetime(instant).astimezone(self.zone).utcoffset()


def _instant(wall: datetime, offset: timedelta | None) -> int:
    return (wall - _WALL_EPOCH - (offset or timedelta())) // MILLISECOND
