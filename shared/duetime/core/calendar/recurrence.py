"""A schedule's occurrences. Previews, firing, catch-up and backfill all read them from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from duetime.core.calendar.series import Elapsed, Series

# Counting a calendar's occurrences means walking them, so the count stops here.
MAX_COUNT = 1000


@dataclass(frozen=True, slots=True, eq=False)
class Recurrence:
    """A series between two bounds. A look-up costs the same however far it is from the anchor."""

    series: Series
    start: int
    end: int

    def after(self, instant: int) -> Iterator[int]:
        """The occurrences strictly after `instant`, earliest first."""
        return self._walk(instant + 1, self.end, 1)

    def following(self, instant: int) -> int | None:
        return _following(self, instant)

    def between(self, first: int, last: int, limit: int) -> list[int]:
        """The latest `limit` occurrences from `first` to `last` inclusive, earliest first."""
        return list(islice(self._walk(first, last, -1), limit))[::-1]

    def count(self, first: int, last: int) -> tuple[int, bool]:
        """How many lie from the occurrence `first` to `last`, and whether that count is exact."""
        if isinstance(self.series, Elapsed):
            return len(self.series.range(first, min(last, self.end), 1)), True
        found = len(self.between(first, last, MAX_COUNT + 1))
        return min(found, MAX_COUNT), found <= MAX_COUNT

    def _walk(self, first: int, last: int, direction: int) -> Iterator[int]:
        first, last = max(first, self.start), min(last, self.end)
        if first > last:
            return iter(())
        start, stop = (first, last)[::direction]
        return self.series.instants(start, stop, direction)


@lru_cache(maxsize=256)
def _following(recurrence: Recurrence, instant: int) -> int | None:
    """A firing asks this twice, and schedules with the same cron ask it together."""
    return next(recurrence.after(instant), None)
