"""A cron expression as a series of wall times. cronsim never sees a time zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import pairwise, product, takewhile

from cronsim import CronSim, CronSimError

from duetime.core.calendar.cron_syntax import normalize
from duetime.core.calendar.cron_words import describe
from duetime.core.errors import shown
from duetime.core.limits import DAY, FIRST_YEAR, MAX_CRON_LENGTH, SECOND

_LONG_AGO = datetime(FIRST_YEAR, 1, 1)
_WEEKDAY_CYCLE_YEARS = 28


@dataclass(frozen=True)
class Cron:
    fields: tuple[str, ...]
    years: frozenset[int] | None

    @property
    def follows_real_clock(self) -> bool:
        return self.fields[1].startswith("*") or self.fields[2].startswith("*")

    def walls(self, start: datetime, direction: int) -> Iterator[datetime]:
        """The matching wall times from `start` on, forwards or backwards."""
        for wall in self._matches(start, direction):
            if self.years is None or wall.year in self.years:
                yield wall
                continue
            # Straight to the next chosen year, since those between may hold millions of matches.
            if ahead := [year for year in self.years if (year - wall.year) * direction > 0]:
                new_year = datetime(min(ahead), 1, 1)
                years_end = datetime(max(ahead), 12, 31, 23, 59, 59)
                yield from self.walls(new_year if direction > 0 else years_end, direction)
            return

    def _matches(self, start: datetime, direction: int) -> CronSim:
        behind = start.replace(microsecond=0) - timedelta(seconds=direction)
        return CronSim(" ".join(self.fields), behind, reverse=direction < 0)

    @cached_property
    def shortest_gap(self) -> int:
        """The least wall time between two firings."""
        sim = self._matches(_LONG_AGO, 1)
        clock = product(sorted(sim.hours), sorted(sim.minutes), sorted(sim.seconds))
        times = [(hour * 3600 + minute * 60 + second) * SECOND for hour, minute, second in clock]
        days = CronSim(" ".join(("0", "0", *self.fields[3:])), _LONG_AGO)
        cycle = takewhile(lambda day: day.year <= FIRST_YEAR + 2 * _WEEKDAY_CYCLE_YEARS, days)
        days_apart = 366
        for day, following in pairwise(cycle):
            if (days_apart := min(days_apart, (following - day).days)) == 1:
                break
        return min(b - a for a, b in pairwise([*times, times[0] + days_apart * DAY]))

    @cached_property
    def description(self) -> str:
        return describe(self._matches(_LONG_AGO, 1), self.years)


@lru_cache(maxsize=4096)
def parse_cron(text: str) -> Cron:
    if len(text) > MAX_CRON_LENGTH:
        raise ValueError(f"{len(text):,} characters is over the limit of {MAX_CRON_LENGTH:,}")
    fields, years = normalize(text)
    cron = Cron(tuple(fields), years)
    try:
        next(cron.walls(_LONG_AGO, 1))
    except (CronSimError, StopIteration):
        fields_at_fault = "month, day-of-week and year" if years else "month and day-of-week"
        raise ValueError(
            f"{shown(text)} never fires, as no date matches its day-of-month, {fields_at_fault}; "
            "for the last day of a month write L"
        ) from None
    return cron
