"""Which days are open, and why the others are closed."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, get_args

from msgspec.structs import replace

from duetime.core.calendar import public_holidays
from duetime.core.calendar.days import ONE_DAY
from duetime.core.calendar.words import DAYS, joined
from duetime.core.errors import shown
from duetime.core.limits import FIRST_YEAR, LAST_YEAR
from duetime.core.values import Value

Weekday = Literal["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
OnClosedDay = Literal["skip", "next", "previous"]

WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
_POLICY_WORDS = {
    "skip": "on business days only",
    "next": "or the next business day",
    "previous": "or the business day before",
}


class BusinessDays(Value, frozen=True, kw_only=True, cache_hash=True):
    holidays: str | tuple[str, ...] = ()
    closed: tuple[str, ...] = ()
    # None is the weekend of the countries in `holidays`, or else Saturday and Sunday.
    weekend: tuple[Weekday, ...] | None = None

    @property
    def calendars(self) -> tuple[str, ...]:
        return (self.holidays,) if isinstance(self.holidays, str) else self.holidays

    def is_closed(self, day: date) -> bool:
        """Unlike the reason, this needs no more calendars loaded once one of them is closed."""
        return any(day in _closed_days(part, day.year) for part in _by_calendar(self))

    def why_closed(self, day: date) -> str | None:
        return _closed_days(self, day.year).get(day)

    def nearest_open(self, day: date, direction: int) -> date:
        """The day itself, if it is open."""
        while self.is_closed(day):
            day += direction * ONE_DAY
        return day

    def describe(self, policy: OnClosedDay) -> str:
        if self.weekend is None:
            closed = ["weekends"]
        else:
            closed = [f"{DAYS[WEEKDAYS.index(day)]}s" for day in self.weekend]
        closed += map(public_holidays.describe, self.calendars)
        if len(self.closed) > 3:
            closed.append(f"{len(self.closed):,} listed dates or periods")
        else:
            closed += [period.replace("/", " through ") for period in self.closed]
        return f"{_POLICY_WORDS[policy]} (closed: {joined(closed) if closed else 'never'})"


def parse_period(text: str) -> tuple[date, date]:
    """The first and last day of `2027-12-24` or `2027-12-27/2027-12-31`."""
    try:
        if not re.fullmatch(r"\d{4}-\d\d-\d\d(/\d{4}-\d\d-\d\d)?", text, re.ASCII):
            raise ValueError("write it like 2027-12-24 or 2027-12-27/2027-12-31")
        first, last = date.fromisoformat(text[:10]), date.fromisoformat(text[-10:])
    except ValueError as error:
        raise ValueError(f"{shown(text)} is not a date or a range of dates; {error}") from None
    if last < first:
        raise ValueError(f"{shown(text)} ends before it starts; swap its dates")
    if first.year < FIRST_YEAR or last.year > LAST_YEAR:
        raise ValueError(f"{shown(text)} is outside the years {FIRST_YEAR} to {LAST_YEAR}")
    return first, last


@lru_cache(maxsize=1024)
def _by_calendar(business: BusinessDays) -> list[BusinessDays]:
    return [replace(business, holidays=code) for code in business.calendars] or [business]


@lru_cache(maxsize=64)
def _listed_days(closed: tuple[str, ...]) -> frozenset[date]:
    periods = map(parse_period, closed)
    return frozenset(day for first, last in periods for day in _each_day(first, last))


@lru_cache(maxsize=1024)
def _closed_days(business: BusinessDays, year: int) -> dict[date, str]:
    """Each with its reason. A holiday's name comes before any other reason."""
    days = list(_each_day(date(year, 1, 1), date(year, 12, 31)))
    calendars = [public_holidays.load(code, year) for code in business.calendars]
    if business.weekend is None and calendars:
        weekend = {day for calendar in calendars for day in calendar.weekend}
    else:
        names = ("SAT", "SUN") if business.weekend is None else business.weekend
        weekend = {day for day in days if WEEKDAYS[day.isoweekday() % 7] in names}
    closed = dict.fromkeys(_listed_days(business.closed).intersection(days), "Listed as closed")
    closed |= {day: DAYS[day.isoweekday() % 7] for day in weekend}
    for calendar in reversed(calendars):
        closed |= calendar.names
    return closed


def _each_day(first: date, last: date) -> Iterator[date]:
    return (first + timedelta(days=n) for n in range((last - first).days + 1))
