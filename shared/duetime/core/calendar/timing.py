"""A schedule's timing as it is stored: what the user set, and the occurrences that follow."""

from datetime import datetime
from typing import Literal

from duetime.core.calendar.cron import Cron, parse_cron
from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.steps import CADENCES, Cadence, Step, parse_every
from duetime.core.calendar.zones import WallClock, load_zone
from duetime.core.times import END_OF_TIME, START_OF_TIME, to_iso, to_ms
from duetime.core.values import Value

DstGap = Literal["run", "skip"]
DstFold = Literal["once", "twice"]

_LONG_CADENCES: dict[str | None, str] = {"weekly": "Every 7 days", "monthly": "Every 30 days"}


class Timing(Value, frozen=True, kw_only=True):
    cadence: Cadence | None = None
    every: str | None = None
    cron: str | None = None
    timezone: str = "UTC"
    start_at: datetime | None = None
    end_at: datetime | None = None
    max_runs: int | None = None
    dst_gap: DstGap = "run"
    dst_fold: DstFold = "once"
    jitter_seconds: int = 0

    @property
    def pattern(self) -> Cron | Step:
        if self.cadence:
            return Step(ms=CADENCES[self.cadence])
        return parse_every(self.every) if self.every else parse_cron(self.cron or "")

    def anchor(self, now: int) -> int:
        """The time that steps count from, for a schedule made at `now`."""
        return to_ms(self.start_at) if self.start_at else now

    def recurrence(self, anchor: int) -> Recurrence:
        end = to_ms(self.end_at) if self.end_at else END_OF_TIME
        return Recurrence(self.pattern, self._clock, anchor, self.anchor(START_OF_TIME), end)

    def counts_like(self, other: "Timing") -> bool:
        """Whether an edit from one to the other keeps the anchor."""
        return (self.pattern, self.start_at) == (other.pattern, other.start_at)

    def same_times_as(self, other: "Timing") -> bool:
        """Whether an edit from one to the other keeps the occurrences, apart from their end."""
        elapsed = isinstance(self.pattern, Step) and self.pattern.ms > 0
        return self.counts_like(other) and (elapsed or self._clock == other._clock)

    def describe(self, anchor: int) -> str:
        pattern = self.pattern
        if isinstance(pattern, Cron):
            text = pattern.description
        else:
            text = pattern.describe(self._clock.wall(anchor))
        if isinstance(pattern, Cron) or not pattern.ms:
            text += f" ({self.timezone})"
        bounds = (
            self.start_at and f"from {to_iso(to_ms(self.start_at))}",
            self.end_at and f"until {to_iso(to_ms(self.end_at))}",
            self.max_runs and ("once" if self.max_runs == 1 else f"{self.max_runs:,} times"),
            self.jitter_seconds and f"delayed by up to {self.jitter_seconds:,} s",
        )
        return ", ".join(
            [_LONG_CADENCES.get(self.cadence, text), *(bound for bound in bounds if bound)]
        )

    @property
    def _clock(self) -> WallClock:
        pattern = self.pattern
        real_clock = isinstance(pattern, Cron) and pattern.follows_real_clock
        return WallClock(
            load_zone(self.timezone),
            run_in_gap=self.dst_gap == "run" and not real_clock,
            twice_in_fold=self.dst_fold == "twice" or real_clock,
        )
