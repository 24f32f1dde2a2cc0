"""Drops or moves the occurrences that fall on closed days."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from duetime.core.calendar.business_days import BusinessDays, OnClosedDay
from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.days import ONE_DAY, Day, Days, midnight, times_after
from duetime.core.calendar.series import Series

_DIRECTIONS = {"skip": 0, "next": 1, "previous": -1}


@dataclass(frozen=True, slots=True)
class Adjuster:
    """Applies business days to a pattern's days."""

    business: BusinessDays
    policy: OnClosedDay
    days: Days
    # A pattern that counts from an anchor has no times before it that could move past it.
    begins_after: datetime | None

    def open_days(self, start: date, stop: date, direction: int) -> Iterator[Day]:
        """The pattern's days that are open, and its closed ones under the dates they move to."""
        for day, target in self.targets(start, stop, direction):
            if target:
                yield Day(target, day.times)

    def moved_days(self, start: date, stop: date, direction: int) -> Iterator[Day]:
        for day, target in self.targets(start, stop, direction):
            if target and target != day.date:
                yield Day(target, day.times)

    def targets(self, start: date, stop: date, direction: int) -> Iterator[tuple[Day, date | None]]:
        """Each day that ends up from `start` to `stop`, and where: None if it is dropped."""
        business, way = self.business, _DIRECTIONS[self.policy]
        if not way:
            for day in self.days(start, stop, direction):
                yield day, None if business.is_closed(day.date) else day.date
            return
        # The days that end up in a period lie between two open days, which may be outside it.
        behind, ahead = (start, stop)[:: direction * way]
        behind = business.nearest_open(behind - way * ONE_DAY, -way) + way * ONE_DAY
        ahead = business.nearest_open(ahead, -way)
        start, stop = (behind, ahead)[:: direction * way]
        target, closed_run = start, range(0)
        for day in self.days(start, stop, direction):
            if not business.is_closed(day.date):
                yield day, day.date
                continue
            if day.date.toordinal() not in closed_run:
                target, other_end = (business.nearest_open(day.date, w) for w in (way, -way))
                closed_run = range(other_end.toordinal(), target.toordinal(), way)
            if times := self._times_that_move(day, target):
                yield Day(day.date, times), target

    def _times_that_move(self, day: Day, target: date) -> Sequence[int]:
        anchor = self.begins_after
        if anchor and day.date <= anchor.date() <= target:
            return times_after(day, anchor)
        return day.times


@dataclass(frozen=True, slots=True)
class OnOpenDays:
    """The instants of a series that fall on open days."""

    series: Series
    business: BusinessDays
    clock: WallClock

    def instants(self, start: int, stop: int, direction: int) -> Iterator[int]:
        instants = self.series.instants(start, stop, direction)
        while (instant := next(instants, None)) is not None:
            day = self.clock.wall(instant).date()
            if not self.business.is_closed(day):
                yield instant
            elif direction > 0:
                next_day = self.clock.instant(midnight(day + ONE_DAY))
                instants = self.series.instants(max(next_day, instant + 1), stop, 1)
            else:
                instants = self.series.instants(self.clock.instant(midnight(day)) - 1, stop, -1)
