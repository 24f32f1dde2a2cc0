"""A timing's runs in one month, laid out by week and day."""

from calendar import Calendar
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice, takewhile

from duetime.console.months import Month
from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.timing import Timing
from duetime.core.limits import FOREVER, MAX_PREVIEW
from duetime.core.times import to_ms
from duetime.service.usecases.previews import DetailedPreview

# A day with more runs than this only says that it has more.
MAX_RUNS_A_DAY = 9


@dataclass(frozen=True)
class Day:
    date: date
    runs: list[int]
    # Why it is closed, if it is.
    closed: str | None


@dataclass(frozen=True)
class MonthView:
    month: Month
    # None stands for a day of another month.
    weeks: list[list[Day | None]]
    # Set where the limit on the number of runs is too far off to be worked out.
    ignores_max_runs: bool


def month_view(timing: Timing, preview: DetailedPreview, month: Month, runs_made: int) -> MonthView:
    """`preview` must have a first run. Earlier days are empty."""
    recurrence, first = timing.recurrence(preview.anchor), preview.times[0]
    runs_left = timing.max_runs - runs_made if timing.max_runs else None
    last = _last_run(recurrence, first, runs_left)

    def midnight(day: date) -> int:
        return to_ms(datetime.combine(day, time(), preview.zone))

    def day_of(day: date) -> Day:
        start, end = midnight(day), min(midnight(day + timedelta(days=1)) - 1, last)
        upcoming = takewhile(lambda at: at <= end, recurrence.after(max(start, first) - 1))
        runs = list(islice(upcoming, MAX_RUNS_A_DAY + 1)) if first <= end else []
        business = timing.business_days
        closed = business.why_closed(day) if business else None
        return Day(day, runs, closed)

    weeks = [
        [day_of(day) if day.month == month.number else None for day in week]
        for week in Calendar().monthdatescalendar(*month)
    ]
    return MonthView(month, weeks, ignores_max_runs=(runs_left or 0) > MAX_PREVIEW)


def _last_run(recurrence: Recurrence, first: int, runs_left: int | None) -> int:
    if runs_left is None or runs_left > MAX_PREVIEW:
        return FOREVER
    return max(islice(recurrence.after(first - 1), runs_left))
