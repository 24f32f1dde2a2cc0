"""Series of instants, which every kind of timing comes down to."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from heapq import merge
from typing import Protocol

from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.days import ONE_DAY, Day, Days, midnight, time_of_day, walls
from duetime.core.limits import DAY


class Series(Protocol):
    def instants(self, start: int, stop: int, direction: int) -> Iterator[int]:
        """From `start` to `stop` inclusive, forwards (1) or backwards (-1), each of them once."""


def within(instants: Iterable[int], start: int, stop: int, direction: int) -> Iterator[int]:
    """Cuts ordered instants to the bounds, and drops repeats."""
    for instant in instants:
        if (instant - stop) * direction > 0:
            return
        if (instant - start) * direction >= 0:
            yield instant
            start = instant + direction


@dataclass(frozen=True, slots=True)
class WallTimes:
    """Days and their times, as a zone's clock shows them."""

    days: Days
    clock: WallClock

    def instants(self, start: int, stop: int, direction: int) -> Iterator[int]:
        # A day more, as a gap or a fold can cross midnight.
        last_day = self.clock.wall(stop).date() + direction * ONE_DAY
        # One millisecond back: a gap that ends at `start` has its wall times before it.
        near = start - (direction > 0)
        found = self.clock.instants(partial(walls, self.days, last_day), near, stop, direction)
        return within(found, start, stop, direction)


@dataclass(frozen=True, slots=True)
class Elapsed:
    """Equal steps of real time, before and after an anchor."""

    anchor: int
    step: int

    def instants(self, start: int, stop: int, direction: int) -> Iterator[int]:
        return iter(self.range(start, stop, direction))

    def range(self, start: int, stop: int, direction: int) -> range:
        step = self.step * direction
        return range(start + (self.anchor - start) % step, stop + direction, step)

    def days(self, clock: WallClock, start: date, stop: date, direction: int) -> Iterator[Day]:
        day = start
        while (stop - day).days * direction >= 0:
            first, end = clock.instant(midnight(day)), clock.instant(midnight(day + ONE_DAY))
            instants = self.range(first, end - 1, 1)
            if not instants:
                nearest = clock.wall(instants.start - self.step * (direction < 0)).date()
                day += direction * max(abs(nearest - day), ONE_DAY)
                continue
            change = 0 if end - first == DAY else _index_of_change(clock, instants)
            for part in filter(None, (instants[:change], instants[change:])):
                time = time_of_day(clock.wall(part[0]))
                yield Day(day, range(time, time + len(part) * self.step, self.step))
            day += direction * ONE_DAY


def _index_of_change(clock: WallClock, instants: range) -> int:
    """Where the clocks change among a day's instants."""
    before = clock.offset(instants[0])
    return bisect_left(instants, True, key=lambda instant: clock.offset(instant) != before)


@dataclass(frozen=True, slots=True)
class Union:
    parts: tuple[Series, ...]

    def instants(self, start: int, stop: int, direction: int) -> Iterator[int]:
        """Looks in growing windows, so that a part with nothing near is not searched to the end."""
        width = 2 * DAY
        while (left := (stop - start) * direction) >= 0:
            edge = start + direction * min(width, left)
            found = [part.instants(start, edge, direction) for part in self.parts]
            yield from within(merge(*found, reverse=direction < 0), start, edge, direction)
            start, width = edge + direction, width * 4


def union(parts: Iterable[Series]) -> Series:
    first, *others = parts
    return Union((first, *others)) if others else first
