"""Time zones, and the way from wall times to instants across daylight-saving changes."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from duetime.core.errors import shown
from duetime.core.limits import SECOND
from duetime.core.times import EPOCH, MILLISECOND, to_datetime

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


@dataclass(frozen=True, slots=True)
class WallClock:
    """A zone's clock, and what to do with the times that it skips or repeats."""

    zone: ZoneInfo
    run_in_gap: bool
    twice_in_fold: bool

    def wall(self, instant: int) -> datetime:
        return to_datetime(instant).astimezone(self.zone).replace(tzinfo=None, fold=0)

    def search_from(self, instant: int, direction: int) -> datetime:
        """Where a search must start. Inside a fold, the other pass is yet to come, or has been."""
        offsets = self._offsets(self.wall(instant))
        return _WALL_EPOCH + instant * MILLISECOND + (min if direction > 0 else max)(offsets)

    def instants(self, walls: Iterable[datetime], direction: int) -> Iterator[int]:
        """The instants of ordered wall times, in order. A fold's other pass waits its turn."""
        other_pass: deque[int] = deque()
        for wall in walls:
            if found := self._instants_of(wall)[::direction]:
                while other_pass and (found[0] - other_pass[0]) * direction > 0:
                    yield other_pass.popleft()
                yield found[0]
                other_pass.extend(found[1:])
        yield from other_pass

    def _instants_of(self, wall: datetime) -> list[int]:
        before, after = self._offsets(wall)
        first = (wall - before - _WALL_EPOCH) // MILLISECOND
        if before == after:
            return [first]
        second = (wall - after - _WALL_EPOCH) // MILLISECOND
        if first < second:
            return [first, second] if self.twice_in_fold else [first]
        if not self.run_in_gap:
            return []
        candidates = range(second - second % SECOND, first + SECOND, SECOND)
        return [candidates[bisect_left(candidates, wall, key=self.wall)]]

    def _offsets(self, wall: datetime) -> tuple[timedelta, timedelta]:
        before, after = self.zone.utcoffset(wall), self.zone.utcoffset(wall.replace(fold=1))
        return before or timedelta(), after or timedelta()
