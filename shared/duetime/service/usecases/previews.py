"""When a timing would fire, and what closed days and the next change of the clocks do to it."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.never_fires import refuse_if_never_fires
from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.timing import Timing
from duetime.core.limits import DAY, FOREVER, MAX_PREVIEW, SECOND
from duetime.core.models.timing import Adjusted, Preview, PreviewRequest
from duetime.core.records.schedules import Schedule
from duetime.core.rules import next_run
from duetime.core.times import MILLISECOND, optional_datetime, to_datetime, to_ms
from duetime.service.access import Caller, needs
from duetime.service.usecases import scheduling

_COUNT = 5


@dataclass(frozen=True)
class ClockChange:
    at: int
    by: int
    # The occurrences on either side of it.
    around: list[int]


@dataclass(frozen=True)
class DetailedPreview:
    description: str
    zone: ZoneInfo
    anchor: int
    times: list[int]
    adjusted: list[Adjusted]
    clock_change: ClockChange | None


@needs("viewer")
def preview(caller: Caller, body: PreviewRequest) -> Preview:
    """The times after `after` at which a schedule with this timing would fire."""
    scheduling.require_enabled(caller.runtime.settings)
    timing, now = body.stored(), caller.runtime.clock.now()
    after = to_ms(body.after) if body.after else now
    anchor = timing.anchor(after)
    refuse_if_never_fires(timing, anchor, min(after, now))
    recurrence, runs_left = timing.recurrence(anchor), body.max_runs or FOREVER
    if body.start_at and (first := next(recurrence.after(min(after, now) - 1), None)):
        runs_left = max(runs_left - recurrence.count(first, after)[0], 0)
    wanted = min(body.count, runs_left)
    times = list(islice(recurrence.after(after), wanted))
    through = recurrence.end if body.end_at and len(times) < wanted else max([after, *times])
    return Preview(
        description=timing.describe(anchor),
        times=list(map(to_datetime, times)),
        timezone=timing.timezone,
        adjusted=_adjusted(timing, anchor, after, through),
    )


@needs("viewer")
def detailed_preview(
    caller: Caller, timing: Timing, schedule_id: str | None = None
) -> DetailedPreview:
    """For a new schedule, or for this one once edited: an edit may keep the anchor and count."""
    change = caller.runtime.read()
    scheduling.require_enabled(change.settings)
    anchor, after, made = timing.anchor(change.now), change.now, 0
    if schedule_id:
        edited = _edited(scheduling.existing(change, caller.tenant, schedule_id), timing, after)
        anchor, after, made = edited.anchor, (edited.next_at or FOREVER) - 1, edited.run_count
    recurrence = timing.recurrence(anchor)
    left = max(timing.max_runs - made, 0) if timing.max_runs else FOREVER
    times, clock = list(islice(recurrence.after(after), min(_COUNT, left))), timing.clock
    clock_change = _clock_change(recurrence, clock, change.now, times, left) if times else None
    adjusted = _adjusted(timing, anchor, change.now, times[-1]) if times else []
    return DetailedPreview(
        timing.describe(anchor), clock.zone, anchor, times, adjusted, clock_change
    )


def _adjusted(timing: Timing, anchor: int, after: int, through: int) -> list[Adjusted]:
    return [
        Adjusted.model_construct(
            original=to_datetime(each.original),
            to=optional_datetime(each.moved_to),
            reason=each.reason,
        )
        for each in islice(timing.adjustments(anchor, after, through), MAX_PREVIEW)
    ]


def _edited(schedule: Schedule, timing: Timing, now: int) -> Schedule:
    spec = replace(schedule.spec, **timing.timing_fields())
    return next_run.with_spec(replace(schedule, paused=False), spec, now)


def _clock_change(
    recurrence: Recurrence, clock: WallClock, now: int, times: list[int], left: int
) -> ClockChange | None:
    """The first within a year that the schedule lives to see."""
    offset = clock.offset
    start = max(now, times[0] - DAY) // SECOND * SECOND
    before = offset(start)
    day = next((d for d in range(start, start + 366 * DAY, DAY) if offset(d) != before), None)
    if day is None:
        return None
    seconds = range(day - DAY, day + SECOND, SECOND)
    at = seconds[bisect_left(seconds, True, key=lambda instant: offset(instant) != before)]
    earlier = recurrence.between(times[0], at - 1, 1)
    later = list(islice(recurrence.after(max(at, times[0]) - 1), 2))
    if left != FOREVER:
        later = [each for each in later if recurrence.count(times[0], each)[0] <= left]
    return ClockChange(at, (offset(at) - before) // MILLISECOND, earlier + later) if later else None
