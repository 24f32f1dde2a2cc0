"""Has dateutil expand a rule near any date, without walking there from the rule's start.

dateutil walks only forwards, and on to the year 9999 when nothing matches. So a rule is started
again a whole number of INTERVALs from its start, in a year, day, hour or minute that is like the
one wanted and lies just before that end. Dates and times of day are asked for apart, so that a rule
for each second isn't walked through the days that it leaves out.
"""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache, lru_cache, partial
from itertools import groupby, takewhile

from duetime.core.calendar.days import Day, dates_by_year, midnight, time_of_day, year_like
from duetime.core.calendar.rrule.syntax import Rule
from duetime.core.limits import DAY, HOUR, MINUTE, SECOND
from duetime.core.times import MILLISECOND

_NONE = frozenset[int]()
_ZERO = frozenset({0})
_EVERY_DAY = frozenset((weekday, 0) for weekday in range(7))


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
    dates, clock = _split(rule)
    in_year = cache(lambda year: _year(dates, year_like(year), _first_period(dates, origin, year)))
    times_from = cache(partial(_times, clock))
    first = (origin.toordinal() * DAY + time_of_day(origin)) // clock.period * clock.period
    step = clock.interval * clock.period
    for day in dates_by_year(lambda year: list(in_year(year)), start, stop, direction):
        if dates.positions:
            yield Day(day, in_year(day.year)[_days_into(day.year, day)])
        elif (time := (first - day.toordinal() * DAY) % step) < DAY and (times := times_from(time)):
            yield Day(day, times)


@lru_cache(maxsize=4096)
def _split(rule: Rule) -> tuple[Rule, Rule]:
    """A rule for the dates and one for their times. Many schedules have one of them in common."""
    dates = rule.without_end._replace(hours=_ZERO, minutes=_ZERO, seconds=_ZERO)
    clock = Rule("DAILY", hours=rule.hours, minutes=rule.minutes, seconds=rule.seconds)
    if rule.period > DAY:
        # BYSETPOS chooses among dates and times together.
        return (rule.without_end if rule.positions else dates), clock
    weekdays = rule.weekdays or _EVERY_DAY
    return (
        dates._replace(frequency="YEARLY", interval=1, weekdays=weekdays, positions=_NONE),
        clock._replace(frequency=rule.frequency, interval=rule.interval, positions=rule.positions),
    )


def _first_period(rule: Rule, origin: datetime, year: int) -> int:
    """The day of the year on which to start the rule again, or one past its end if there is none.

    It is negative for a week that begins in the year before.
    """
    if rule.unit == "week":
        week_start = _days_into(year, origin) - (origin.weekday() - rule.week_start) % 7
        return (week_start + 6) % (7 * rule.interval) - 6
    if rule.unit == "year":
        return 366 if (origin.year - year) % rule.interval else 0
    months = ((origin.year - year) * 12 + origin.month - 1) % rule.interval
    return _days_into(year, date(year, months + 1, 1)) if months < 12 else 366


def _days_into(year: int, day: date) -> int:
    return day.toordinal() - date(year, 1, 1).toordinal()


@lru_cache(maxsize=1024)
def _year(rule: Rule, year: int, first_day: int) -> dict[int, Sequence[int]]:
    """The times of each day that has some, where 1 January is day 0."""
    if first_day > 365:
        return {}
    found = _walk(rule, datetime(year, 1, 1) + timedelta(first_day))
    days = groupby(takewhile(lambda wall: wall.year <= year, found), partial(_days_into, year))
    return {day: tuple(map(time_of_day, walls)) for day, walls in days if day >= 0}


@lru_cache(maxsize=64)
def _times(rule: Rule, first: int) -> Sequence[int]:
    """The times of a day whose first period starts at `first`."""
    span, allowed = _spans(rule)
    step, times = rule.interval * rule.period, array("i")
    for time in range(first, DAY, max(span, step)):
        if (start := time - time % span) in allowed:
            for each in _last_span(rule, span, (first - start) % step):
                times.append(start + each)
    return times


@lru_cache(maxsize=64)
def _spans(rule: Rule) -> tuple[int, frozenset[int]]:
    """How much of a day is expanded at once, and the starts that BYHOUR and BYMINUTE allow."""
    if rule.period >= HOUR:
        return DAY, _ZERO
    minutes = rule.minutes if rule.unit == "second" else _ZERO
    starts = Rule("DAILY", hours=rule.hours, minutes=minutes)
    return 60 * rule.period, frozenset(_last_span(starts, DAY, 0))


@lru_cache(maxsize=256)
def _last_span(rule: Rule, span: int, first: int) -> Sequence[int]:
    """The rule's times in the last day, hour or minute of the year 9999, from that span's start."""
    rule = rule._replace(
        hours=rule.hours if span > HOUR else _NONE, minutes=rule.minutes if span > MINUTE else _NONE
    )
    start = midnight(date.max) + (DAY - span) * MILLISECOND
    found = _walk(rule, start + first * MILLISECOND)
    return array("i", ((wall - start) // MILLISECOND for wall in found))


def _walk(rule: Rule, start: datetime) -> Iterator[datetime]:
    from dateutil import rrule

    weekdays = rule.weekdays
    if any(n for _, n in weekdays):
        # Given plain and numbered weekdays, dateutil keeps only the days that are both.
        each = range(1, 6 if rule.unit == "month" or rule.months else 54)
        weekdays = frozenset((day, nth) for day, n in weekdays for nth in ([n] if n else each))
    # It raises this when INTERVAL reaches no time that is allowed, or a week runs past 9999.
    with suppress(ValueError):
        yield from rrule.rrule(
            getattr(rrule, rule.frequency),
            start,
            interval=rule.interval,
            wkst=rule.week_start,
            bysetpos=rule.positions or None,
            bymonth=rule.months or None,
            byweekno=rule.weeks or None,
            byyearday=rule.year_days or None,
            bymonthday=rule.month_days or None,
            byweekday=[rrule.weekday(day, n or None) for day, n in weekdays] or None,
            byhour=rule.hours or None,
            byminute=rule.minutes or None,
            bysecond=rule.seconds or None,
        )
