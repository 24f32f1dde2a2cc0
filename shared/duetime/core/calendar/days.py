"""A pattern as days and their times of day, before any time zone is applied."""

from array import array
from bisect import bisect_left, bisect_right
from calendar import isleap
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import MAXYEAR, date, datetime, timedelta
from functools import cache, lru_cache
from heapq import merge
from itertools import groupby, pairwise, product
from operator import attrgetter
from typing import NamedTuple

from duetime.core.limits import DAY, FIRST_YEAR, HOUR, LAST_YEAR, MINUTE, SECOND
from duetime.core.times import MILLISECOND

FIRST_DAY, LAST_DAY = date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31)
ONE_DAY, TWO_WEEKS = timedelta(days=1), timedelta(weeks=2)
# Dates fall on the same weekdays again after this.
WEEKDAY_CYCLE = timedelta(days=28 * 365 + 7)


class Day(NamedTuple):
    date: date
    # Milliseconds after midnight by the wall clock, ascending.
    times: Sequence[int]


# A pattern's days from a start to a stop inclusive, forwards (1) or backwards (-1).
# A date may come several times in a row, with different times.
Days = Callable[[date, date, int], Iterator[Day]]

_by_date = attrgetter("date")


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day)


def time_of_day(wall: datetime) -> int:
    return (wall - midnight(wall)) // MILLISECOND


@lru_cache(maxsize=256)
def times_of_day(
    hours: frozenset[int], minutes: frozenset[int], seconds: frozenset[int]
) -> Sequence[int]:
    clock = product(sorted(hours), sorted(minutes), sorted(seconds))
    return array("i", (h * HOUR + m * MINUTE + s * SECOND for h, m, s in clock))


def times_after(day: Day, wall: datetime) -> Sequence[int]:
    return day.times[bisect_right(day.times, (wall - midnight(day.date)) // MILLISECOND) :]


def times_through(day: Day, wall: datetime) -> Sequence[int]:
    return day.times[: bisect_right(day.times, (wall - midnight(day.date)) // MILLISECOND)]


def dates_by_year(
    matches: Callable[[int], Sequence[int]], start: date, stop: date, direction: int
) -> Iterator[date]:
    """The dates from `start` to `stop`, given each year's as days after 1 January."""
    low, high = (start.toordinal(), stop.toordinal())[::direction]
    for year in range(start.year, stop.year + direction, direction):
        new_year, days = date(year, 1, 1).toordinal(), matches(year)
        within = range(bisect_left(days, low - new_year), bisect_right(days, high - new_year))
        for index in within[::direction]:
            yield date.fromordinal(new_year + days[index])


@cache
def year_like(year: int) -> int:
    """A year with the same calendar and week numbers. There are few, so matches can be cached.

    It is as late as can be, as only the year 9999 ends a search by dateutil that finds nothing.
    """

    def shape(year: int) -> tuple[int, bool, bool]:
        return date(year, 1, 1).weekday(), isleap(year), isleap(year - 1)

    return next(other for other in range(MAXYEAR - 1, 0, -1) if shape(other) == shape(year))


def walls(days: Days, stop: date, start: datetime, direction: int) -> Iterator[datetime]:
    """The wall times from `start` to the day `stop`, in order. A time may be repeated."""
    for day, same_date in groupby(days(start.date(), stop, direction), _by_date):
        day_start = midnight(day)
        since = (start - day_start) // MILLISECOND
        runs = [_times_from(times, since, direction) for times in _distinct(same_date).values()]
        for time in runs[0] if len(runs) == 1 else merge(*runs, reverse=direction < 0):
            yield day_start + time * MILLISECOND


def _times_from(times: Sequence[int], since: int, direction: int) -> Iterator[int]:
    if direction > 0:
        return map(times.__getitem__, range(bisect_left(times, since), len(times)))
    return map(times.__getitem__, reversed(range(bisect_right(times, since))))


def _distinct(days: Iterable[Day]) -> dict[object, Sequence[int]]:
    """Days usually share one sequence of times, which is too long to compare by value."""
    return {times if isinstance(times, range) else id(times): times for _, times in days}


def shortest_gap(patterns: Sequence[Days], start: date, stop: date) -> int:
    """The least wall time between two occurrences, where 28 days or more count as a month of 30.

    No plan tells gaps of under an hour apart, so the search ends at the first of them.
    """
    shortest, previous, seen = 366 * DAY, None, {}
    days = merge(*(pattern(start, stop, 1) for pattern in patterns), key=_by_date)
    for day, same_date in groupby(days, _by_date):
        distinct = _distinct(same_date)
        if (key := tuple(distinct)) not in seen:
            times = sorted(set().union(*distinct.values()))
            shortest = min([shortest, *(b - a for a, b in pairwise(times))])
            # `distinct` is kept so that the ids in the key are not reused.
            seen[key] = times[0], times[-1], distinct
        first, last, _ = seen[key]
        day_start = day.toordinal() * DAY
        if previous is not None:
            shortest = min(shortest, day_start + first - previous)
        previous = day_start + last
        if shortest < HOUR:
            break
    return max(shortest, 30 * DAY) if shortest >= 28 * DAY else shortest
