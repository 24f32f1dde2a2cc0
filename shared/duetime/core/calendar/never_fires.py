"""Refuses a timing that is well formed and has no occurrence left, and names the cause."""

from msgspec.structs import replace

from duetime.core.calendar.timing import Timing
from duetime.core.errors import Invalid, shown
from duetime.core.limits import DAY
from duetime.core.times import END_OF_TIME, START_OF_TIME, to_datetime

# Longer than the cycle of weekdays, and short of the end of the holiday data.
_SEARCH_FOR_OPEN_DAY = 30 * 366 * DAY


def refuse_if_never_fires(timing: Timing, anchor: int, now: int) -> None:
    """Its bounds are left out of this: a schedule that has passed `endAt` is just completed."""
    start_at = timing.start_at if timing.pattern.uses_anchor else None
    timing = replace(timing, start_at=start_at, end_at=None)
    plain = replace(timing, business_days=None)
    if not (first := plain.recurrence(anchor).following(now - 1)):
        if timing.cron or timing.rrule:
            field = timing.pattern_field
            message = (
                f"{shown(getattr(timing, field))} never fires, as {_cause(plain, anchor, now)}"
            )
            raise Invalid(f"{field}: {message}", field=field)
    elif timing.business_days and timing.on_closed_day == "skip":
        end_at = to_datetime(min(first + _SEARCH_FOR_OPEN_DAY, END_OF_TIME))
        if not replace(timing, end_at=end_at).recurrence(anchor).following(now - 1):
            raise Invalid(
                "businessDays: the schedule never fires, as all its times are on closed days; "
                "change them, or set onClosedDay to next or previous",
                field="businessDays",
            )


def _cause(timing: Timing, anchor: int, now: int) -> str:
    in_utc = replace(timing, timezone="UTC")
    if timing.cron and in_utc.recurrence(anchor).following(now + DAY):
        return f"the clocks in {timing.timezone} skip all its times; change the hour field"
    if timing.cron:
        return "its times are past; change the year field"
    if replace(timing, dst_gap="run").recurrence(anchor).following(now - 1):
        return f"the clocks in {timing.timezone} skip all its times; change its hour, or dstGap"
    if timing.recurrence(anchor).between(START_OF_TIME, now, 1):
        return "its times are past; change DTSTART, UNTIL or COUNT"
    return "no time from now on matches all its parts; check them, and its start and end"
