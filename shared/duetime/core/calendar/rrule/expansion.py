"""The days and times of one rule, near any date and in either direction.

dateutil walks a rule forwards from its start, and to the year 9999 if nothing matches. So it is
asked for one year's matching days at a time, and the periods that INTERVAL keeps are counted here.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import MAXYEAR, date, datetime, timedelta
from functools import cache, lru_cache, partial
from itertools import groupby

from duetime.core.calendar.days import Day, dates_by_year, time_of_day, times_of_day, year_like
from duetime.core.calendar.rrule.syntax import Rule
from duetime.core.limits import DAY, HOUR, MINUTE, SECOND

_ZERO = frozenset({0})


def with_defaults(rule: Rule, origin: datetime) -> Rule:
    """What a rule leaves out, it takes from its start."""

    def clock(given: frozenset[int], unit: int, size: int, default: int) -> frozenset[int]:
        return given or frozenset(range(size) if unit >= rule.period else [default])

    rule = rule._replace(
        hours=clock(rule.hours, HOUR, 24, origin.hour),
        minutes=clock(rule.minutes, MINUTE, 60, origin.minute),
        seconds=clock(rule.seconds, SECOND, 60, origin.second),
    )
    if rule.weekdays or rule.month_days or rule.year_days or rule.period <= DAY:
        return rule
    if rule.unit == "week" or rule.weeks:
        return rule._replace(weekdays=frozenset({(origin.weekday(), 0)}))
    if rule.unit == "year":
        rule = rule._replace(months=rule.months or frozenset({origin.month}))
    return rule._replace(month_days=frozenset({origin.day}))


def rule_days(
    rule: Rule, origin: datetime, start: date, stop: date, direction: int
) -> Iterator[Day]:
    """For a rule with its defaults, as if it had no beginning and no end."""
    expand = _short_periods if rule.period <= DAY else _long_periods
    return expand(rule, origin, start, stop, direction)


def _long_periods(
    rule: Rule, origin: datetime, start: date, stop: date, direction: int
) -> Iterator[Day]:
    """Weeks, months and years."""
    times = times_of_day(rule.hours, rule.minutes, rule.seconds)
    chosen = cache(partial(_choose, rule.positions, times))
    first, (low, high) = _period_number(rule, origin), (start, stop)[::direction]
    # BYSETPOS counts within whole periods.
    margin = timedelta(milliseconds=rule.period * direction if rule.positions else 0)
    matches = _matching_dates(rule, start - margin, stop + margin, direction)
    for number, period in groupby(matches, partial(_period_number, rule)):
        if (number - first) % rule.interval:
            continue
        if rule.positions:
            dates = sorted(period)
            days = (Day(dates[n], kept) for n, kept in chosen(len(dates))[::direction])
            yield from (day for day in days if low <= day.date <= high)
        else:
            yield from (Day(day, times) for day in period)


def _period_number(rule: Rule, day: date) -> int:
    if rule.unit == "week":
        return (day.toordinal() - 1 - rule.week_start) // 7
    return day.year * 12 + day.month if rule.unit == "month" else day.year


def _choose(
    positions: frozenset[int], times: Sequence[int], days: int
) -> list[tuple[int, list[int]]]:
    """BYSETPOS over so many days with these times: each day's index, and the times it keeps."""
    size, kept = days * len(times), defaultdict(list)
    for index in sorted({(n - (n > 0)) % size for n in positions if abs(n) <= size}):
        kept[index // len(times)].append(times[index % len(times)])
    return list(kept.items())


def _short_periods(
    rule: Rule, origin: datetime, start: date, stop: date, direction: int
) -> Iterator[Day]:
    """Days and less. A day's times depend on which of its periods is the first that is kept."""
    first = (origin.toordinal() * DAY + time_of_day(origin)) // rule.period
    per_day, times_from = DAY // rule.period, cache(partial(_times_from_period, rule))
    for day in _matching_dates(rule, start, stop, direction):
        period = (first - day.toordinal() * per_day) % rule.interval
        if period < per_day and (times := times_from(period)):
            yield Day(day, times)


@lru_cache(maxsize=64)
def _times_from_period(rule: Rule, first: int) -> Sequence[int]:
    # The parts for units shorter than the period add times within it, and the others limit it.
    limits, inside = [], []
    for values, unit, size in (
        (rule.hours, HOUR, 24),
        (rule.minutes, MINUTE, 60),
        (rule.seconds, SECOND, 60),
    ):
        inside.append(values if unit < rule.period else _ZERO)
        if unit >= rule.period and len(values) < size:
            limits.append((values, unit, size))
    offsets = times_of_day(*inside)
    if rule.positions:
        offsets = dict(_choose(rule.positions, offsets, 1)).get(0, [])
    periods: Sequence[int] = range(first * rule.period, DAY, rule.interval * rule.period)
    for values, unit, size in limits:
        periods = [period for period in periods if period // unit % size in values]
    return array("i", (period + offset for period in periods for offset in offsets))


def _matching_dates(rule: Rule, start: date, stop: date, direction: int) -> Iterator[date]:
    # Only the parts that choose days, so that rules which differ in the others share a cache.
    days = rule.without_end._replace(interval=1, hours=_ZERO, minutes=_ZERO, seconds=_ZERO)
    return dates_by_year(lambda year: _matching_days(days, year_like(year)), start, stop, direction)


@lru_cache(maxsize=4096)
def _matching_days(rule: Rule, year: int) -> tuple[int, ...]:
    """As days after 1 January."""
    from dateutil.rrule import YEARLY, rrule, weekday

    new_year = datetime(year, 1, 1)
    one_year = partial(
        rrule,
        YEARLY,
        new_year,
        interval=MAXYEAR,
        wkst=rule.week_start,
        # With months given, a numbered weekday is counted within each of them.
        bymonth=rule.months or (range(1, 13) if rule.unit == "month" else None),
        byweekno=rule.weeks or None,
        byyearday=rule.year_days or None,
        bymonthday=rule.month_days or None,
    )
    # Given both kinds at once, dateutil keeps only the days that are in both.
    plain = [weekday(day) for day, n in rule.weekdays or [(d, 0) for d in range(7)] if not n]
    numbered = [weekday(day, n) for day, n in rule.weekdays if n]
    found = {day for kind in (plain, numbered) if kind for day in one_year(byweekday=kind)}
    return tuple(sorted((day - new_year).days for day in found))
