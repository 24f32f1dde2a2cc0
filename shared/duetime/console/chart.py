"""The overview's chart: recent runs, counted by outcome in equal steps of time."""

from collections import Counter
from dataclasses import dataclass

from duetime.core.limits import DAY, HOUR, MINUTE, SECOND
from duetime.service.usecases.overview import RecentRuns

# Each period that the chart can show, and the time that one of its bars stands for.
_STEPS = {
    "minute": (MINUTE, SECOND),
    "2 minutes": (2 * MINUTE, 2 * SECOND),
    "5 minutes": (5 * MINUTE, 5 * SECOND),
    "15 minutes": (15 * MINUTE, 15 * SECOND),
    "hour": (HOUR, MINUTE),
    "6 hours": (6 * HOUR, 6 * MINUTE),
    "24 hours": (DAY, 30 * MINUTE),
    "3 days": (3 * DAY, HOUR),
    "7 days": (7 * DAY, 3 * HOUR),
    "30 days": (30 * DAY, 12 * HOUR),
}


@dataclass(frozen=True)
class Chart:
    period: str
    step: int
    # The counts of each step, under the time at which it starts.
    bars: dict[int, Counter[str]]
    # Whether the period holds more runs than were read.
    partial: bool

    @property
    def totals(self) -> Counter[str]:
        return sum(self.bars.values(), Counter())

    @property
    def tallest(self) -> int:
        return max(bar.total() for bar in self.bars.values())


def chart(runs: RecentRuns, now: int) -> Chart:
    period = _period(runs, now)
    length, step = _STEPS[period]
    last = now - now % step
    bars = {start: Counter[str]() for start in range(last - length + step, last + step, step)}
    for result in runs.results:
        if (start := result.finished_at - result.finished_at % step) in bars:
            bars[start][result.status] += 1
    return Chart(period, step, bars, partial=(runs.cut_at or 0) > now - length)


def _period(runs: RecentRuns, now: int) -> str:
    """The shortest that shows every run or, if not all were read, the longest that lacks none."""
    if runs.cut_at:
        whole = [name for name, (length, _) in _STEPS.items() if length <= now - runs.cut_at]
        return whole[-1] if whole else "minute"
    age = now - min((result.finished_at for result in runs.results), default=now)
    return next(
        (name for name, (length, step) in _STEPS.items() if length - step >= age), "30 days"
    )
