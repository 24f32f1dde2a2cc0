"""`every` and `cadence`: steps of elapsed time, of calendar days, or of calendar months."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache, partial
from heapq import merge
from typing import Literal

from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.closed_days import OnOpenDays
from duetime.core.calendar.days import Day, Days, time_of_day
from duetime.core.calendar.pattern import Context
from duetime.core.calendar.series import Elapsed, Series, WallTimes, union, within
from duetime.core.calendar.words import at_times, every
from duetime.core.errors import shown
from duetime.core.limits import DAY, HOUR, MAX_DURATION, SECOND
from duetime.core.times import UNIT_MS, parse_amounts

Cadence = Literal["hourly", "daily", "weekly", "monthly"]
CADENCES: dict[Cadence, int] = {
    "hourly": HOUR,
    "daily": DAY,
    "weekly": 7 * DAY,
    "monthly": 30 * DAY,
}
_CLOCK_UNITS = ("hour", "minute", "second", "millisecond")
_DAYS_IN = {"day": 1, "week": 7}
_MONTHS_IN = {"month": 1, "year": 12}
# EventBridge's and Go's spellings, in which a day is 24 hours.
_ALWAYS_ELAPSED = re.compile(r"rate ?\((.{,100})\)|@every\s(.{,100})", re.IGNORECASE)


class _Step:
    zone = None
    uses_anchor = True

    @property
    def rhythm(self) -> object:
        return self


@dataclass(frozen=True)
class ElapsedStep(_Step):
    ms: int

    uses_clock = False

    def days(self, context: Context) -> list[Days]:
        return [partial(Elapsed(context.anchor, self.ms).days, context.clock)]

    def series(self, context: Context) -> Series:
        elapsed, business = Elapsed(context.anchor, self.ms), context.business_days
        if not business:
            return elapsed
        parts: list[Series] = [OnOpenDays(elapsed, business, context.clock)]
        if context.on_closed_day != "skip":
            adjuster = context.adjuster(business, *self.days(context))
            parts.append(WallTimes(adjuster.moved_days, context.clock))
        return union(parts)

    def shortest_gap(self, context: Context) -> int:
        return self.ms

    def describe(self, context: Context) -> str:
        unit = next(unit for unit in _CLOCK_UNITS if self.ms % UNIT_MS[unit] == 0)
        return every(self.ms // UNIT_MS[unit], unit)


@dataclass(frozen=True)
class CalendarStep(_Step):
    """So many days or months, at the anchor's wall time. Each is counted from the anchor itself."""

    size: int
    unit: Literal["day", "month"]

    uses_clock = True

    def days(self, context: Context) -> list[Days]:
        return [partial(self._days, context.origin)]

    def series(self, context: Context) -> Series:
        series = context.wall_times(partial(self._days, context.origin))
        clock, business = context.clock, context.business_days
        both_passes = clock.twice_in_fold and context.starts_at_anchor
        closed = business and business.is_closed(context.origin.date())
        if clock.skips_or_repeats(context.origin) and not both_passes and not closed:
            return _AnchoredInFold(series, context.anchor, clock)
        return series

    def shortest_gap(self, context: Context) -> int:
        return self.size * (30 * DAY if self.unit == "month" else DAY)

    def describe(self, context: Context) -> str:
        origin, size = context.origin, self.size
        if self.unit == "day":
            days = every(size, "day") if size % 7 else f"{every(size // 7, 'week')} on {origin:%A}"
        elif size % 12:
            days = f"{every(size, 'month')} on day {origin.day}"
        else:
            days = f"{every(size // 12, 'year')} on {origin:%B} {origin.day}"
        if self.unit == "month" and origin.day > 28 and (size % 12 or origin.month == 2):
            days += " (or the month's last day)"
        return f"{days} {at_times([(origin.hour, origin.minute, origin.second)])}"

    def _days(self, origin: datetime, start: date, stop: date, direction: int) -> Iterator[Day]:
        number = date.toordinal if self.unit == "day" else _month_number
        (low, high), times = (start, stop)[::direction], (time_of_day(origin),)
        first = number(low) + (number(origin) - number(low)) % self.size
        for each in range(first, number(high) + 1, self.size)[::direction]:
            day = date.fromordinal(each) if self.unit == "day" else _day_in(each, origin.day)
            if low <= day <= high:
                yield Day(day, times)


def _month_number(day: date) -> int:
    return day.year * 12 + day.month - 1


def _day_in(month_number: int, day: int) -> date:
    year, month = divmod(month_number, 12)
    return date(year, month + 1, min(day, monthrange(year, month + 1)[1]))


@dataclass(frozen=True, slots=True)
class _AnchoredInFold:
    """The anchor's wall time happens twice, and the other pass is not a step away from it."""

    series: Series
    anchor: int
    clock: WallClock

    def instants(self, start: int, stop: int, direction: int) -> Iterator[int]:
        wall, instants = self.clock.wall, self.series.instants(start, stop, direction)
        others = (instant for instant in instants if wall(instant) != wall(self.anchor))
        return within(merge(others, [self.anchor], reverse=direction < 0), start, stop, direction)


def is_interval(cron: str) -> bool:
    """Whether a text given as `cron` is another scheduler's spelling of an interval."""
    return cron[:6].lower().startswith(("rate", "@every"))


@lru_cache(maxsize=1024)
def parse_every(text: str) -> ElapsedStep | CalendarStep:
    wrapped = _ALWAYS_ELAPSED.fullmatch(text)
    amounts = parse_amounts("".join(wrapped.groups("")).strip() if wrapped else text)
    if not amounts:
        fault = "has no unit" if text.isdigit() else "is not an interval"
        raise ValueError(f"{shown(text)} {fault}; write it like 30s, 15m, 2h, 1d, 2w or 1mo")
    units, whole = {unit for _, unit in amounts}, all(n == int(n) for n, _ in amounts)
    step: ElapsedStep | CalendarStep
    if units.issubset(UNIT_MS if wrapped else _CLOCK_UNITS):
        step = ElapsedStep(length := int(sum(n * UNIT_MS[unit] for n, unit in amounts)))
    elif whole and units.issubset(_DAYS_IN):
        step = CalendarStep(int(sum(n * _DAYS_IN[unit] for n, unit in amounts)), "day")
        length = step.size * DAY
    elif whole and units.issubset(_MONTHS_IN):
        step = CalendarStep(int(sum(n * _MONTHS_IN[unit] for n, unit in amounts)), "month")
        length = step.size * MAX_DURATION // 1200
    else:
        raise ValueError(
            f"{shown(text)} is not a whole number of days, weeks or months; "
            "write elapsed time in hours, such as 36h"
        )
    if length < SECOND:
        raise ValueError(f"{shown(text)} is too short; the shortest interval is 1s")
    if length > MAX_DURATION:
        raise ValueError(f"{shown(text)} is over the limit of 100 years")
    return step
