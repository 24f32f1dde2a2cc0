"""Pausing a schedule: by hand, after failures, or because its plan no longer allows it."""

from msgspec.structs import replace

from duetime.core.ids import derived_id
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules import backlog, missed, plans
from duetime.core.rules.effects import Effects, NotifyPaused
from duetime.core.rules.events import Account
from duetime.core.rules.next_run import count_from_now


def pause(schedule: Schedule, reason: str, now: int, effects: Effects) -> Schedule:
    """Pausing again keeps the first reason, and holds the runs that were asked for since."""
    if schedule.ended:
        return schedule
    schedule = replace(
        backlog.hold_all(missed.skip_overdue(schedule, "paused", now, effects)),
        paused=True,
        pause_count=schedule.pause_count + 1,
        reason=schedule.reason or reason,
        next_at=None,
    )
    if (current := schedule.current) and current.state != "running":
        return backlog.put_back(replace(schedule, current=None), current, effects, held=True)
    return schedule


def resume(schedule: Schedule, now: int) -> Schedule:
    if not schedule.paused:
        return schedule
    resumed = replace(schedule, paused=False, reason=None, failure_count=0)
    return count_from_now(backlog.reset_if_empty(backlog.release_all(resumed)), now)


def holds(schedule: Schedule, job: Job) -> bool:
    """A pause holds the jobs that got their turn before it, and not those asked for since."""
    return schedule.paused and job.pause_count != schedule.pause_count


def pause_automatically(schedule: Schedule, reason: str, now: int, effects: Effects) -> Schedule:
    if schedule.paused or schedule.ended or not (schedule.next_at or schedule.unfinished):
        return schedule
    effects.append(NotifyPaused(reason))
    return pause(schedule, reason, now, effects)


def notification_id(schedule_id: str, paused_at: int) -> str:
    return derived_id("schedule_paused", schedule_id, paused_at)


def count_failure(schedule: Schedule, error: str | None, now: int, effects: Effects) -> Schedule:
    count = schedule.failure_count + 1
    if is_last_failure(schedule):
        cause = f"{count} failures in a row; the last" if count > 1 else "a failure"
        schedule = pause_automatically(schedule, f"{cause}: {error}", now, effects)
    return replace(schedule, failure_count=count)


def is_last_failure(schedule: Schedule) -> bool:
    """Whether one more failure pauses it."""
    threshold = schedule.spec.max_failure_before_pause
    return threshold is not None and schedule.failure_count + 1 >= threshold


def plan_breach(schedule: Schedule, account: Account | None) -> str | None:
    breach = plans.breach(account.plan, account.tenant, schedule) if account else None
    return breach.message if breach else None
