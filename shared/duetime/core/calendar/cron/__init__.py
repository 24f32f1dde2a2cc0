"""`cron`: one expression, or the union of several."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache

from cronsim import CronSimError

from duetime.core.calendar.cron.dates import Matcher, matching_days
from duetime.core.calendar.cron.description import describe
from duetime.core.calendar.cron.syntax import normalize, split_zone
from duetime.core.calendar.days import (
    FIRST_DAY,
    LAST_DAY,
    TWO_WEEKS,
    WEEKDAY_CYCLE,
    Day,
    Days,
    dates_by_year,
    shortest_gap,
    times_of_day,
    year_like,
)
from duetime.core.calendar.pattern import Context
from duetime.core.calendar.series import Series, union
from duetime.core.calendar.steps import CalendarStep, ElapsedStep, is_interval, parse_every
from duetime.core.errors import shown


@dataclass(frozen=True)
class Cron:
    fields: tuple[str, ...]
    years: frozenset[int] | None

    @property
    def follows_real_clock(self) -> bool:
        return self.fields[1].startswith("*") or self.fields[2].startswith("*")

    @cached_property
    def description(self) -> str:
        return describe(Matcher(*self.fields), self.years)

    @property
    def first_day(self) -> date | None:
        try:
            return next((day.date for day in self.days(FIRST_DAY, LAST_DAY, 1)), None)
        except CronSimError:  # No month of the cron has its day.
            return None

    def days(self, start: date, stop: date, direction: int) -> Iterator[Day]:
        times = times_of_day(*self._clock_values)
        return (Day(day, times) for day in dates_by_year(self._matches, start, stop, direction))

    def _matches(self, year: int) -> tuple[int, ...]:
        chosen = self.years is None or year in self.years
        return matching_days(self.fields[3:], year_like(year)) if chosen else ()

    @cached_property
    def _clock_values(self) -> tuple[frozenset[int], frozenset[int], frozenset[int]]:
        matcher = Matcher(*self.fields)
        return frozenset(matcher.hours), frozenset(matcher.minutes), frozenset(matcher.seconds)


@dataclass(frozen=True)
class Crons:
    members: tuple[Cron, ...]
    zone: str | None = field(compare=False)

    uses_anchor = False
    uses_clock = True

    @property
    def rhythm(self) -> object:
        return frozenset(self.members)

    def days(self, context: Context) -> list[Days]:
        return [cron.days for cron in self.members]

    def series(self, context: Context) -> Series:
        real_clock = replace(context.clock, run_in_gap=False, twice_in_fold=True)
        return union(
            context.wall_times(cron.days, real_clock if cron.follows_real_clock else None)
            for cron in self.members
        )

    def shortest_gap(self, context: Context) -> int:
        return _shortest_gap(self.members)

    def describe(self, context: Context) -> str:
        return "; and ".join(cron.description for cron in self.members)


@lru_cache(maxsize=4096)
def _shortest_gap(crons: tuple[Cron, ...]) -> int:
    """Looks until the days repeat, as if each cron had every year."""
    weekly = all(re.fullmatch(r"\* \* [^#L]*", " ".join(cron.fields[3:])) for cron in crons)
    days = [Cron(cron.fields, None).days for cron in crons]
    return shortest_gap(days, FIRST_DAY, FIRST_DAY + (TWO_WEEKS if weekly else WEEKDAY_CYCLE))


@lru_cache(maxsize=4096)
def parse_cron(text: str) -> Cron:
    fields, years = normalize(split_zone(text)[1])
    return Cron(tuple(fields), years)


@lru_cache(maxsize=4096)
def parse_crons(texts: str | tuple[str, ...]) -> Crons | ElapsedStep | CalendarStep:
    """A `cron` field, which may also hold another scheduler's spelling of an interval."""
    texts = (texts,) if isinstance(texts, str) else texts
    zones, expressions = zip(*map(split_zone, texts), strict=True)
    if interval := next(filter(is_interval, expressions), None):
        if len(texts) > 1:
            raise ValueError(f"{shown(interval)} is an interval, which can't be one of a list")
        return parse_every(interval)
    if len(named := sorted(set(filter(None, zones)))) > 1:
        raise ValueError(f"the crons name {named[0]} and {named[1]}; a schedule has one zone")
    return Crons(tuple(dict.fromkeys(map(parse_cron, expressions))), named[0] if named else None)
