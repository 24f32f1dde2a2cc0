"""`rrule`: RFC 5545 rules with their start and end, and the dates that are added or left out."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache, partial

from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.days import (
    FIRST_DAY,
    LAST_DAY,
    ONE_DAY,
    TWO_WEEKS,
    WEEKDAY_CYCLE,
    Day,
    Days,
    midnight,
    shortest_gap,
    time_of_day,
    times_after,
    times_through,
)
from duetime.core.calendar.pattern import Context
from duetime.core.calendar.rrule.description import describe
from duetime.core.calendar.rrule.reanchoring import rule_days, with_defaults
from duetime.core.calendar.rrule.syntax import Event, Rule, Stamp, parse_event
from duetime.core.calendar.series import Series, union
from duetime.core.limits import DAY, SECOND
from duetime.core.times import MILLISECOND

# For each date, the spans of its times that are left out, with both ends.
Exclusions = Mapping[date, Sequence[tuple[int, int]]]


@dataclass(frozen=True)
class RuleSet:
    event: Event

    uses_clock = True

    def __hash__(self) -> int:
        return hash(self.event.rules)  # There may be hundreds of dates.

    @property
    def zone(self) -> str | None:
        return self.event.start and self.event.start.zone

    @property
    def uses_anchor(self) -> bool:
        return not self.event.start

    @property
    def rhythm(self) -> object:
        return self.event.start, frozenset(rule.without_end for rule in self.event.rules)

    def days(self, context: Context) -> list[Days]:
        origin, added = self._origin(context), self._added(context)
        parts: list[Days] = [partial(_listed, added)] if added else []
        for rule in self._rules(context):
            # Like a step, a rule with no start or count reaches back, for backfills.
            begins = datetime.min
            if self.event.start or rule.max_count:
                begins = origin - MILLISECOND if self.event.start else context.begins_after
            ends = _last_wall(rule, origin, begins, context.clock)
            parts.append(partial(_between, partial(rule_days, rule, origin), begins, ends))
        exclusions = _exclusions(self.event.excluded, context.clock)
        return [partial(_without, exclusions, days) for days in parts] if exclusions else parts

    def series(self, context: Context) -> Series:
        return union(map(context.wall_times, self.days(context)))

    def shortest_gap(self, context: Context) -> int:
        return _shortest_gap(self._rules(context), self._origin(context), self._added(context))

    def describe(self, context: Context) -> str:
        return describe(self.event, self._rules(context), self._origin(context), context.clock)

    def _origin(self, context: Context) -> datetime:
        """A rule fires on whole seconds, so `startAt` is rounded up to be one of its times."""
        if self.event.start:
            return self.event.start.wall_on(context.clock)
        round_up = (SECOND - 1) * context.starts_at_anchor
        return context.clock.wall((context.anchor + round_up) // SECOND * SECOND)

    def _rules(self, context: Context) -> tuple[Rule, ...]:
        origin = self._origin(context)
        if self.event.start or context.starts_at_anchor:
            return tuple(with_defaults(rule, origin) for rule in self.event.rules)
        return tuple(with_defaults(rule, _on_the_dot(rule, origin)) for rule in self.event.rules)

    def _added(self, context: Context) -> tuple[Day, ...]:
        usual_time = self._origin(context).time()
        walls = {
            datetime.combine(s.wall, usual_time) if s.is_date else s.wall_on(context.clock)
            for s in self.event.added
        }
        return tuple(Day(wall.date(), (time_of_day(wall),)) for wall in sorted(walls))


def _on_the_dot(rule: Rule, created: datetime) -> datetime:
    """BYHOUR=9 means 09:00:00, whatever minute and second the schedule was made in."""
    if rule.hours:
        return created.replace(minute=0, second=0)
    return created.replace(second=0) if rule.minutes else created


@lru_cache(maxsize=1024)
def _last_wall(rule: Rule, origin: datetime, begins: datetime, clock: WallClock) -> datetime:
    if rule.until:
        return rule.until.wall_on(clock) + rule.until.is_date * (ONE_DAY - MILLISECOND)
    if left := rule.max_count:
        days = partial(rule_days, rule, origin)
        for day, times in _between(days, begins, datetime.max, begins.date(), LAST_DAY, 1):
            if left <= len(times):
                return midnight(day) + times[left - 1] * MILLISECOND
            left -= len(times)
    return datetime.max


def _between(
    days: Days, begins: datetime, ends: datetime, start: date, stop: date, direction: int
) -> Iterator[Day]:
    """The times after `begins`, through `ends`."""
    first, last, (low, high) = begins.date(), ends.date(), (start, stop)[::direction]
    start, stop = (max(low, first), min(high, last))[::direction]
    for day in days(start, stop, direction):
        if day.date == first:
            day = Day(first, times_after(day, begins))
        if day.date == last:
            day = Day(last, times_through(day, ends))
        if day.times:
            yield day


def _listed(days: Sequence[Day], start: date, stop: date, direction: int) -> Iterator[Day]:
    low, high = (start, stop)[::direction]
    return (day for day in days[::direction] if low <= day.date <= high)


def _exclusions(stamps: Sequence[Stamp], clock: WallClock) -> Exclusions:
    spans = defaultdict(list)
    for stamp in stamps:
        first = last = stamp.wall_on(clock)
        if stamp.is_date:
            last += ONE_DAY - MILLISECOND
        elif first != stamp.wall:
            # An instant at the end of a gap stands for the wall times in the gap too.
            first = max(clock.wall(clock.instant(last) - 1) + MILLISECOND, midnight(last))
        spans[last.date()].append((time_of_day(first), time_of_day(last)))
    return spans


def _without(
    exclusions: Exclusions, days: Days, start: date, stop: date, direction: int
) -> Iterator[Day]:
    for day in days(start, stop, direction):
        if day.date not in exclusions:
            yield day
            continue
        times = list(day.times)
        for first, last in exclusions[day.date]:
            del times[bisect_left(times, first) : bisect_right(times, last)]
        if times:
            yield Day(day.date, times)


@lru_cache(maxsize=4096)
def _shortest_gap(rules: tuple[Rule, ...], origin: datetime, added: tuple[Day, ...]) -> int:
    """Looks until the days repeat, as if the rules had no end and left nothing out."""
    parts: list[Days] = [partial(rule_days, rule, origin) for rule in rules]
    start = max(min([origin.date(), *(day.date for day in added)]), FIRST_DAY)
    stop = LAST_DAY
    if added:
        parts.append(partial(_listed, added))
    elif len(rules) == 1 and _follows_the_week(rules[0]):
        stop = start + min(TWO_WEEKS * rules[0].interval, stop - start)
    elif all(rule.interval == 1 for rule in rules):
        stop = start + WEEKDAY_CYCLE
    return shortest_gap(parts, start, stop)


def _follows_the_week(rule: Rule) -> bool:
    return rule.period <= 7 * DAY and not (rule.months or rule.month_days or rule.year_days)


@lru_cache(maxsize=1024)
def parse_rrule(text: str) -> RuleSet:
    return RuleSet(parse_event(text))
