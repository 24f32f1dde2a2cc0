"""A schedule's timing as it is stored: what the user set, and the occurrences that follow."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from duetime.core.calendar.adjustments import Adjustment, adjustments
from duetime.core.calendar.business_days import BusinessDays, OnClosedDay
from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.cron import parse_crons
from duetime.core.calendar.pattern import Context, Pattern
from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.rrule import parse_rrule
from duetime.core.calendar.steps import CADENCES, Cadence, ElapsedStep, parse_every
from duetime.core.calendar.words import how_often
from duetime.core.calendar.zones import describe_zone, load_zone
from duetime.core.times import END_OF_TIME, START_OF_TIME, to_iso, to_ms
from duetime.core.values import Value

DstGap = Literal["run", "skip"]
DstFold = Literal["once", "twice"]

# A timing has exactly one of these fields.
PATTERN_FIELDS = ("cadence", "every", "cron", "rrule")
_LONG_CADENCES: dict[str | None, str] = {"weekly": "every 7 days", "monthly": "every 30 days"}


class Timing(Value, frozen=True, kw_only=True):
    cadence: Cadence | None = None
    every: str | None = None
    cron: str | tuple[str, ...] | None = None
    rrule: str | None = None
    timezone: str = "UTC"
    start_at: datetime | None = None
    end_at: datetime | None = None
    max_runs: int | None = None
    dst_gap: DstGap = "run"
    dst_fold: DstFold = "once"
    jitter_seconds: int = 0
    business_days: BusinessDays | None = None
    on_closed_day: OnClosedDay = "skip"

    @property
    def pattern_field(self) -> str:
        """Which of `cadence`, `every`, `cron` and `rrule` is set."""
        return next(name for name in PATTERN_FIELDS if getattr(self, name))

    @property
    def pattern(self) -> Pattern:
        if self.cadence:
            return ElapsedStep(CADENCES[self.cadence])
        if self.every:
            return parse_every(self.every)
        return parse_crons(self.cron) if self.cron else parse_rrule(self.rrule or "")

    @property
    def clock(self) -> WallClock:
        return _clock(self.timezone, self.dst_gap, self.dst_fold)

    def timing_fields(self) -> dict[str, Any]:
        """Without those of a subclass, so that they can be copied from one timing to another."""
        names = (name for name in Timing.__struct_fields__ if name not in Value.__struct_fields__)
        return {name: getattr(self, name) for name in names}

    def anchor(self, now: int) -> int:
        """The time that steps and rules count from, for a schedule made at `now`."""
        return to_ms(self.start_at) if self.start_at else now

    def recurrence(self, anchor: int) -> Recurrence:
        pattern = self.pattern
        return _recurrence(pattern, self._context(pattern, anchor), self.start_at, self.end_at)

    def adjustments(self, anchor: int, after: int, through: int) -> Iterator[Adjustment]:
        """The occurrences that business days moved into this period, or dropped from it."""
        pattern, recurrence = self.pattern, self.recurrence(anchor)
        bounds = range(recurrence.start, recurrence.end + 1)
        return adjustments(pattern, self._context(pattern, anchor), bounds, after, through)

    def shortest_gap(self, anchor: int) -> int:
        """The least time between two occurrences by the wall clock, with a month as 30 days.

        Business days are left out of this, as they never add an occurrence.
        """
        pattern = self.pattern
        return pattern.shortest_gap(self._context(pattern, anchor))

    def counts_like(self, other: "Timing") -> bool:
        """Whether an edit from one to the other keeps the anchor."""
        return (self.pattern.rhythm, self.start_at) == (other.pattern.rhythm, other.start_at)

    def same_times_as(self, other: "Timing") -> bool:
        """Whether an edit from one to the other keeps the occurrences, apart from their end."""
        return self._decides_times == other._decides_times

    def describe(self, anchor: int) -> str:
        pattern, business = self.pattern, self.business_days
        text = _LONG_CADENCES.get(self.cadence) or pattern.describe(self._context(pattern, anchor))
        if pattern.uses_clock or business:
            text += f" ({describe_zone(self.timezone)})"
        clauses = (
            business and business.describe(self.on_closed_day),
            self.start_at and f"from {to_iso(to_ms(self.start_at))}",
            self.end_at and f"until {to_iso(to_ms(self.end_at))}",
            self.max_runs and how_often(self.max_runs),
            self.jitter_seconds and f"delayed by up to {self.jitter_seconds:,} s",
        )
        return ", ".join([text[0].upper() + text[1:], *(clause for clause in clauses if clause)])

    @property
    def _decides_times(self) -> object:
        pattern = self.pattern
        business = self.business_days and (self.business_days, self.on_closed_day)
        return pattern, self.start_at, business, (pattern.uses_clock or business) and self.clock

    def _context(self, pattern: Pattern, anchor: int) -> Context:
        """Without the anchor where it makes no difference, so that schedules share a recurrence."""
        anchor = anchor if pattern.uses_anchor else 0
        starts_at_anchor = self.anchor(START_OF_TIME) == anchor
        return Context(self.clock, anchor, starts_at_anchor, self.business_days, self.on_closed_day)


@lru_cache(maxsize=1024)
def _clock(zone: str, gap: DstGap, fold: DstFold) -> WallClock:
    return WallClock(load_zone(zone), run_in_gap=gap == "run", twice_in_fold=fold == "twice")


@lru_cache(maxsize=4096)
def _recurrence(
    pattern: Pattern, context: Context, start: datetime | None, end: datetime | None
) -> Recurrence:
    first, last = to_ms(start) if start else START_OF_TIME, to_ms(end) if end else END_OF_TIME
    return Recurrence(pattern.series(context), first, last)
