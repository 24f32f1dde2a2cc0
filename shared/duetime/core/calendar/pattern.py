"""What every kind of timing provides, and the context in which it is read."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from duetime.core.calendar.business_days import BusinessDays, OnClosedDay
from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.closed_days import Adjuster
from duetime.core.calendar.days import Days
from duetime.core.calendar.series import Series, WallTimes
from duetime.core.times import MILLISECOND


class Context(NamedTuple):
    """A schedule's other settings, as far as its pattern depends on them."""

    clock: WallClock
    # The instant that steps and rules count from, and 0 for a pattern that doesn't count.
    anchor: int
    # Whether the anchor is `startAt`, which is an occurrence, or the creation, which is not.
    starts_at_anchor: bool
    business_days: BusinessDays | None
    on_closed_day: OnClosedDay

    @property
    def origin(self) -> datetime:
        return self.clock.wall(self.anchor)

    @property
    def begins_after(self) -> datetime:
        return self.origin - self.starts_at_anchor * MILLISECOND

    def adjuster(self, business: BusinessDays, days: Days) -> Adjuster:
        begins_after = self.begins_after if self.anchor else None
        return Adjuster(business, self.on_closed_day, days, begins_after)

    def wall_times(self, days: Days, clock: WallClock | None = None) -> Series:
        """The instants of these days' times, once business days are applied."""
        if self.business_days:
            days = self.adjuster(self.business_days, days).open_days
        return WallTimes(days, clock or self.clock)


class Pattern(Hashable, Protocol):
    """Crons, a step or a rule."""

    @property
    def zone(self) -> str | None:
        """The time zone that its own text names."""

    @property
    def rhythm(self) -> object:
        """What it counts from the anchor. An edit that keeps this keeps the anchor."""

    @property
    def uses_anchor(self) -> bool: ...

    @property
    def uses_clock(self) -> bool: ...

    def days(self, context: Context) -> Sequence[Days]:
        """The days of each of its parts, before business days are applied."""

    def series(self, context: Context) -> Series: ...

    def shortest_gap(self, context: Context) -> int:
        """The least time between two occurrences by the wall clock. A month counts as 30 days."""

    def describe(self, context: Context) -> str: ...
