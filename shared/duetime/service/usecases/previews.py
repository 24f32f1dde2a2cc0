"""When a timing would fire from now on, and what the next change of the clocks does to it."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

from msgspec.structs import asdict, replace

from duetime.core.calendar.cron import Cron
from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.timing import Timing
from duetime.core.errors import Invalid, shown
from duetime.core.limits import DAY, FOREVER, SECOND
from duetime.core.models.timing import Preview, PreviewRequest
from duetime.core.records.schedules import Schedule
from duetime.core.rules import schedules
from duetime.core.times import MILLISECOND, to_datetime, to_ms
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
class Outlook:
    description: str
    zone: ZoneInfo
    times: list[int]
    clock_change: ClockChange | None


@needs("viewer")
def preview(caller: Caller, body: PreviewRequest) -> Preview:
    """The times after `after` at which a schedule with this timing would fire."""
    scheduling.require_enabled(caller.runtime.settings)
    timing, now = body.stored(), caller.runtime.clock.now()
    after = to_ms(body.after) if body.after else now
    _refuse_if_never_again(timing, min(after, now))
    anchor = timing.anchor(after)
    recurrence, runs_left = timing.recurrence(anchor), body.max_runs or FOREVER
    if body.start_at and (first := next(recurrence.after(min(after, now) - 1), None)):
        runs_left = max(runs_left - recurrence.count(first, after)[0], 0)
    times = islice(recurrence.after(after), min(body.count, runs_left))
    return Preview(description=timing.describe(anchor), times=list(map(to_datetime, times)))


@needs("viewer")
def outlook(caller: Caller, timing: Timing, schedule_id: str | None = None) -> Outlook:
    """For a new schedule, or for this one once edited: an edit may keep the anchor and count."""
    change = caller.runtime.read()
    scheduling.require_enabled(change.settings)
    anchor, after, made = timing.anchor(change.now), change.now, 0
    if schedule_id:
        edited = _edited(scheduling.existing(change, caller.tenant, schedule_id), timing, after)
        anchor, after, made = edited.anchor, (edited.next_at or FOREVER) - 1, edited.run_count
    recurrence = timing.recurrence(anchor)
    left = max(timing.max_runs - made, 0) if timing.max_runs else FOREVER
    ahead = recurrence.after(after) if after < recurrence.end else ()
    times = list(islice(ahead, min(_COUNT, left)))
    clock_change = _clock_change(recurrence, change.now, times, left) if times else None
    return Outlook(timing.describe(anchor), recurrence.clock.zone, times, clock_change)


def check_timing(timing: Timing, before: Timing | None, now: int) -> None:
    """Saving a schedule again stays safe after its last year has passed."""
    if not before or (before.cron, before.timezone) != (timing.cron, timing.timezone):
        _refuse_if_never_again(timing, now)


def _refuse_if_never_again(timing: Timing, now: int) -> None:
    """A cron can match dates and still never fire, whatever its bounds."""
    unbounded = replace(timing, start_at=None, end_at=None).recurrence(now)
    if not isinstance(cron := unbounded.pattern, Cron) or next(unbounded.after(now), None):
        return
    if cron.years and not next(cron.walls(unbounded.clock.wall(now), 1), None):
        cause = "its times are past; change the year field"
    else:
        cause = f"the clocks in {timing.timezone} skip all its times; change the hour field"
    raise Invalid(f"cron: {shown(timing.cron)} never fires, as {cause}", field="cron")


def _edited(schedule: Schedule, timing: Timing, now: int) -> Schedule:
    spec = replace(schedule.spec, **asdict(timing))
    return schedules.edit(replace(schedule, paused=False), spec, now)


def _clock_change(
    recurrence: Recurrence, now: int, times: list[int], left: int
) -> ClockChange | None:
    """The first within a year that the schedule lives to see."""

    def offset(instant: int) -> int:
        shift = to_datetime(instant).astimezone(recurrence.clock.zone).utcoffset()
        return shift // MILLISECOND if shift else 0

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
    return ClockChange(at, offset(at) - before, earlier + later) if later else None
