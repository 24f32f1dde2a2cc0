"""When a schedule's next occurrence is, and when the job for an occurrence is to run."""

from msgspec.structs import replace

from duetime.core.ids import stable_number
from duetime.core.limits import CLOCK_TOLERANCE, FOREVER, SECOND
from duetime.core.records.schedules import Schedule, ScheduleSpec


def set_next_run(schedule: Schedule, after: int) -> Schedule:
    """An occurrence that has been dealt with doesn't come again, even if the clock slips back."""
    if schedule.paused or schedule.ended or reached_max_runs(schedule):
        return replace(schedule, next_at=None)
    following = schedule.recurrence.following(max(after, schedule.last_occurrence))
    return replace(schedule, next_at=following)


def reached_max_runs(schedule: Schedule) -> bool:
    return schedule.run_count >= (schedule.spec.max_runs or FOREVER)


def count_from_now(schedule: Schedule, now: int) -> Schedule:
    """For a new, resumed or retimed schedule. If its `startAt` is now, it fires now."""
    after = now - 1 if schedule.spec.start_at and schedule.anchor == now else now
    return set_next_run(replace(_rewound(schedule, now), claim=None, established=False), after)


def with_spec(schedule: Schedule, spec: ScheduleSpec, now: int) -> Schedule:
    """An edit that leaves the timing alone keeps the next occurrence."""
    old = schedule.spec
    edited = replace(schedule, spec=spec, anchor=anchor_after_edit(schedule, spec, now))
    if old.counts_like(spec) and old.same_times_as(spec) and schedule.next_at is not None:
        return set_next_run(edited, schedule.next_at - 1)
    return count_from_now(edited, now)


def anchor_after_edit(schedule: Schedule, spec: ScheduleSpec, now: int) -> int:
    return schedule.anchor if schedule.spec.counts_like(spec) else spec.anchor(now)


def after_clock_went_back(schedule: Schedule, left_at: int, now: int) -> Schedule:
    """The schedule goes on from the new time. `revisit_until` notes how far it had got."""
    if schedule.next_at is None and schedule.last_occurrence <= now + CLOCK_TOLERANCE:
        return schedule
    if schedule.next_at is not None and schedule.next_at <= now:
        return schedule
    reached = min(left_at, schedule.next_at - 1) if schedule.next_at else 0
    schedule = replace(
        schedule,
        revisit_until=max(schedule.revisit_until, reached),
        created_at=min(schedule.created_at, now),
        last_manual_at=schedule.last_manual_at and min(schedule.last_manual_at, now),
    )
    return set_next_run(_rewound(schedule, now), now)


def after_clock_returned(schedule: Schedule, now: int) -> Schedule:
    """The clock has undone its jump back, so the occurrences in between were not missed."""
    reached = schedule.revisit_until
    if schedule.next_at and schedule.next_at + CLOCK_TOLERANCE < reached <= now:
        return set_next_run(replace(schedule, last_occurrence=reached), reached)
    return schedule


def jitter(schedule: Schedule, occurrence: int) -> int:
    most = schedule.spec.jitter_seconds * SECOND
    return most and stable_number(most + 1, schedule.tenant, schedule.id, occurrence)


def _rewound(schedule: Schedule, now: int) -> Schedule:
    """If it has fired for times that are far ahead, the clock was wrong: it goes on from now."""
    if schedule.last_occurrence <= now + CLOCK_TOLERANCE:
        return schedule
    fired = max(schedule.last_occurrence, schedule.revisit_until)
    return replace(schedule, last_occurrence=now, revisit_until=fired, claim=None)
