"""A schedule's occurrences. Previews, firing, catch-up and backfill all read them from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from heapq import merge
from itertools import count, islice

from duetime.core.calendar.cron import Cron
from duetime.core.calendar.steps import Step
from duetime.core.calendar.zones import WallClock

# Counting a calendar's occurrences means walking them, so the count stops here.
MAX_COUNT = 1000


@dataclass(frozen=True, slots=True)
class Recurrence:
    """Every look-up costs the same however far it is from the anchor."""

    pattern: Cron | Step
    clock: WallClock
    anchor: int
    start: int
    end: int

    def after(self, instant: int) -> Iterator[int]:
        """The occurrences strictly after `instant`, earliest first."""
        return self._walk(max(instant + 1, self.start), self.end, 1)

    def following(self, instant: int) -> int | None:
        return _following(self, instant)

    def between(self, first: int, last: int, limit: int) -> list[int]:
        """The latest `limit` occurrences from `first` to `last` inclusive, earliest first."""
        backwards = self._walk(min(last, self.end), max(first, self.start), -1)
        return list(islice(backwards, limit))[::-1]

    def count(self, first: int, last: int) -> tuple[int, bool]:
        """How many lie from the occurrence `first` to `last`, and whether that count is exact."""
        if isinstance(self.pattern, Step) and self.pattern.ms:
            return max(0, (min(last, self.end) - first) // self.pattern.ms + 1), True
        found = len(self.between(first, last, MAX_COUNT + 1))
        return min(found, MAX_COUNT), found <= MAX_COUNT

    def _walk(self, first: int, last: int, direction: int) -> Iterator[int]:
        for instant in self._candidates(first, last, direction):
            if (instant - last) * direction > 0:
                return
            # Candidates start a little behind, and a gap's end may be a match in its own right.
            if (instant - first) * direction >= 0:
                yield instant
                first = instant + direction

    def _candidates(self, near: int, last: int, direction: int) -> Iterator[int]:
        pattern, clock = self.pattern, self.clock
        if isinstance(pattern, Step) and pattern.ms:
            return count(near - (near - self.anchor) % pattern.ms, pattern.ms * direction)
        # One millisecond back: a gap that ends at `near` has its wall times before it.
        near -= direction > 0
        if isinstance(pattern, Cron):
            return clock.instants(pattern.walls, near, last, direction)
        origin = clock.wall(self.anchor)
        instants = clock.instants(partial(pattern.walls, origin), near, last, direction)
        if clock.twice_in_fold and self.anchor == self.start:
            return instants
        # In a fold the anchor has a twin, which is not a step away from it.
        steps = (instant for instant in instants if clock.wall(instant) != origin)
        return merge(steps, [self.anchor], reverse=direction < 0)


@lru_cache(maxsize=256)
def _following(recurrence: Recurrence, instant: int) -> int | None:
    """A firing asks this twice: to tell if it is alone, and to set the next."""
    return next(recurrence.after(instant), None)
