"""The dates that a cron's three day fields match. cronsim never sees a time zone."""

from calendar import SATURDAY, SUNDAY, isleap, monthrange
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from cronsim import CronSim

from duetime.core.calendar.cron.syntax import RELATIVE_DATE


class RelativeDate(NamedTuple):
    """`15W`, `L-2` or `L-2W`."""

    # A negative number counts from the month's end, where -1 is the last day.
    day: int
    nearest_weekday: bool

    def in_month(self, year: int, month: int) -> int | None:
        last = monthrange(year, month)[1]
        day = self.day if self.day > 0 else last + 1 + self.day
        if not 1 <= day <= last:
            return None
        weekday = date(year, month, day).weekday()
        if self.nearest_weekday and weekday == SATURDAY:
            return day - 1 if day > 1 else day + 2
        if self.nearest_weekday and weekday == SUNDAY:
            return day + 1 if day < last else day - 2
        return day


class Matcher(CronSim):
    """cronsim's reading of six fields, with the relative dates that it lacks."""

    def __init__(self, *fields: str) -> None:
        terms = fields[3].split(",")
        # L stands in for each while cronsim reads the field.
        plain = ["L" if RELATIVE_DATE.fullmatch(term) else term for term in terms]
        super().__init__(" ".join([*fields[:3], ",".join(plain), *fields[4:]]), datetime.min)
        if "L" not in terms:
            self.days.discard(CronSim.LAST)
        self.relative_dates = {
            RelativeDate(int(found[2]) if found[2] else -1 - int(found[1]), bool(found[3]))
            for found in map(RELATIVE_DATE.fullmatch, terms)
            if found
        }

    def match_dom(self, d: date) -> bool:
        return super().match_dom(d) or any(
            _day_in_month(each, d.year, d.month) == d.day for each in self.relative_dates
        )


_day_in_month = lru_cache(maxsize=256)(RelativeDate.in_month)


@lru_cache(maxsize=4096)
def matching_days(day_fields: tuple[str, ...], year: int) -> tuple[int, ...]:
    """As days after 1 January."""
    matcher, new_year = Matcher("0", "0", "0", *day_fields), date(year, 1, 1)
    days = enumerate(new_year + timedelta(days=n) for n in range(365 + isleap(year)))
    return tuple(n for n, day in days if day.month in matcher.months and matcher.match_day(day))
