"""What business days did to a period's occurrences, for previews."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from heapq import merge
from itertools import groupby
from typing import NamedTuple

from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.closed_days import Adjuster
from duetime.core.calendar.days import Day, midnight
from duetime.core.calendar.pattern import Context, Pattern
from duetime.core.times import MILLISECOND

_OUTSIDE = "outside startAt and endAt"


class Adjustment(NamedTuple):
    original: int
    # None if the occurrence was dropped.
    moved_to: int | None
    reason: str


def adjustments(
    pattern: Pattern, context: Context, bounds: range, after: int, through: int
) -> Iterator[Adjustment]:
    """Those moved into the period, and those dropped from it, in the order of their old times."""
    if not (business := context.business_days):
        return iter(())
    period = range(max(after + 1, bounds.start), min(through + 1, bounds.stop))
    parts = [
        _of_part(context.adjuster(business, days), context.clock, bounds, period)
        for days in pattern.days(context)
    ]
    ordered = merge(*parts, key=lambda each: each.original)
    return (adjustment for adjustment, _ in groupby(ordered))


def _of_part(
    adjuster: Adjuster, clock: WallClock, bounds: range, period: range
) -> Iterator[Adjustment]:
    if not period:
        return
    business = adjuster.business
    # From open day to open day, for the occurrences that move out of the period.
    start = business.nearest_open(clock.wall(period[0]).date(), -1)
    stop = business.nearest_open(clock.wall(period[-1]).date(), 1)
    for day, target in adjuster.targets(start, stop, 1):
        if not (reason := business.why_closed(day.date)):
            continue
        from_period = _times_within(clock, day.date, day, period)
        if not target:
            for time in from_period:
                yield Adjustment(_instant(clock, day.date, time), None, reason)
            continue
        moved = _times_within(clock, target, day, period)
        kept = _times_within(clock, target, day, bounds)
        lost = set(from_period).difference(kept) if len(kept) < len(day.times) else set()
        for time in merge(moved, sorted(lost)):
            original = _instant(clock, day.date, time)
            if time in lost:
                yield Adjustment(original, None, f"{reason}, and {target} is {_OUTSIDE}")
            else:
                yield Adjustment(original, _instant(clock, target, time), reason)


def _times_within(clock: WallClock, on: date, day: Day, period: range) -> Sequence[int]:
    """Those of the day's times that lie in the period, if they are on the date `on`."""
    first, end = (
        bisect_left(day.times, edge, key=partial(_instant, clock, on))
        for edge in (period.start, period.stop)
    )
    return day.times[first:end]


def _instant(clock: WallClock, day: date, time: int) -> int:
    return clock.instant(midnight(day) + time * MILLISECOND)
