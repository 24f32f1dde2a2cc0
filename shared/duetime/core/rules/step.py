"""The one step by which a schedule changes: from a schedule and an event, to effects.

Each helper returns the changed schedule, and appends to `effects` what else has to be written.
"""

from msgspec.structs import replace

from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Run, Schedule
from duetime.core.rules import backlog, events, missed, next_run, overlap, pauses, plans
from duetime.core.rules.effects import (
    DiscardPayload,
    Effects,
    End,
    Enqueue,
    Release,
    Skip,
    SpendAllowance,
)
from duetime.core.times import to_iso

_SKIPS_WORTH_NOTIFYING = 3
_GAVE_WAY = "it gave way to a newer run while it awaited a retry"


def step(schedule: Schedule, event: events.Event, now: int) -> tuple[Schedule, Effects]:
    effects: Effects = []
    match event:
        case events.JobChanged():
            schedule = _job_changed(schedule, event, now, effects)
        case events.CameDue():
            schedule = _came_due(schedule, event, now, effects)
        case events.JobCameDue():
            schedule = _job_came_due(schedule, event, now, effects)
        case events.ReachedFront():
            schedule = _reached_front(schedule, event, now, effects)
        case events.RoomToWrite(count):
            effects += map(Enqueue, schedule.unwritten[:count])
            schedule = replace(schedule, unwritten=schedule.unwritten[count:])
        case events.RunsRequested(runs):
            schedule = overlap.admit(schedule, runs, effects)
        case events.Edited():
            schedule = _edited(schedule, event, now, effects)
        case events.Paused():
            schedule = pauses.pause(schedule, "paused", now, effects)
        case events.Resumed():
            schedule = pauses.resume(schedule, now)
        case events.Ended():
            schedule = _ended(schedule, event, now, effects)
        case events.ClockWentBack(left_at):
            schedule = next_run.after_clock_went_back(schedule, left_at, now)
        case events.CurrentJobErased():
            schedule = replace(schedule, current=None)
        case events.Recounted(running):
            schedule = overlap.recount(schedule, running)
        case events.ErrorErased(reason):
            schedule = replace(schedule, reason=reason)
    waiting = schedule.backlog.counts
    if ("live" in waiting or "catch-up" in waiting) and overlap.must_give_way(schedule):
        schedule = _give_way(schedule, now, effects)
    return schedule, effects


def front_can_move(schedule: Schedule) -> bool:
    """Whether the first run of the backlog is now to get the turn, or to be dismissed."""
    return bool(schedule.backlog.counts and (schedule.dismissal or overlap.turn_is_free(schedule)))


# An occurrence comes due


def _came_due(schedule: Schedule, event: events.CameDue, now: int, effects: Effects) -> Schedule:
    schedule = next_run.after_clock_returned(schedule, now)
    if schedule.next_at is None or schedule.next_at > now:
        return schedule
    runs, latest, through, anchor = missed.apply_missed_policy(
        schedule, schedule.next_at, event.default_grace_seconds, now, effects
    )
    schedule = replace(schedule, last_occurrence=latest)
    if runs := [run for run in runs if run.at not in event.already_fired]:
        schedule = _fire(schedule, runs, event.account, now, effects)
    if anchor != schedule.anchor:
        schedule = replace(schedule, anchor=anchor, claim=None)
    return next_run.set_next_run(schedule, through)


def _fire(
    schedule: Schedule, runs: list[Run], account: events.Account | None, now: int, effects: Effects
) -> Schedule:
    """The runs are admitted unless the plan, the overlap policy or a pause has them skipped."""
    first, latest = runs[0], runs[-1]
    if breach := pauses.plan_breach(schedule, account):
        effects.append(Skip(first.at, len(runs), breach))
        return pauses.pause_automatically(schedule, breach, now, effects)

    if account and plans.needs_first_run(schedule):
        if not (tenant := plans.spend_first_run(account.plan, account.tenant, latest.at)):
            reason = plans.no_first_run(account.plan)
            message = f"Schedule {schedule.id} skipped a run: {reason}"
            effects.append(Skip(first.at, len(runs), reason, ("occurrences_missed", message)))
            return schedule
        effects.append(SpendAllowance(tenant))

    if refusal := overlap.refusal(schedule, first):
        skips = schedule.skips_in_a_row + 1
        message = f"Schedule {schedule.id} skipped {skips} runs in a row, up to {to_iso(latest.at)}"
        skip = Skip(first.at, len(runs), refusal, ("overlap_skipped", f"{message}: {refusal}"))
        effects.append(skip if skips >= _SKIPS_WORTH_NOTIFYING else replace(skip, notify=None))
        return replace(schedule, skips_in_a_row=skips, established=True)

    if not first.ordered and overlap.must_give_way(schedule):
        was_paused = schedule.paused
        schedule = _give_way(schedule, now, effects)
        if schedule.paused and not was_paused:
            effects.append(Skip(first.at, 1, "the schedule was paused when its last job failed"))
            return schedule

    schedule = overlap.admit(schedule, runs, effects)
    count = schedule.run_count + len(runs)
    return replace(schedule, run_count=count, skips_in_a_row=0, established=True)


def _give_way(schedule: Schedule, now: int, effects: Effects) -> Schedule:
    assert schedule.current
    run, schedule = schedule.current, replace(schedule, current=None, last_run_status="failed")
    effects.append(End(run, "failed", _GAVE_WAY))
    if schedule.work_id:
        return schedule  # A work has counted the failed attempt already.
    error = f"{run.error}; {_GAVE_WAY}" if run.error else _GAVE_WAY
    return pauses.count_failure(schedule, error, now, effects)


# A job starts, and ends


def _job_came_due(
    schedule: Schedule, event: events.JobCameDue, now: int, effects: Effects
) -> Schedule:
    """Checks the pause and the plan again just before an attempt, so that a change takes effect."""
    if not schedule.paused and (breach := pauses.plan_breach(schedule, event.account)):
        had_turn = schedule.current and schedule.current.job_id == event.job.id
        schedule = pauses.pause_automatically(schedule, breach, now, effects)
        if had_turn and not schedule.current:
            return schedule  # The pause holds it.
    return _end_or_hold(schedule, event.job, effects)


def _end_or_hold(schedule: Schedule, job: Job, effects: Effects) -> Schedule:
    """Ends or holds a pending job that has the turn, if it may not start."""
    held = pauses.holds(schedule, job)
    if not schedule.ended and not held and overlap.may_start(schedule, job):
        return schedule
    run = overlap.run_of(job)
    schedule = overlap.take_turn_from(schedule, run)
    if schedule.ended:
        effects.append(End(run, "cancelled", f"its schedule was {schedule.ended}"))
        return schedule
    return backlog.put_back(schedule, run, effects, held)


def _job_changed(
    schedule: Schedule, event: events.JobChanged, now: int, effects: Effects
) -> Schedule:
    before, job = overlap.run_of(event.before), event.job
    if job.id == schedule.leftover_job:
        return _leftover_changed(schedule, job, effects)
    # The run leaves its old position. If it is unfinished and not waiting, it has the turn again.
    if not event.entry:
        schedule = overlap.take_turn_from(schedule, before)
    elif not job.hold:
        schedule = backlog.remove(schedule, event.entry, effects)
    if not job.finished and not job.hold:
        schedule = overlap.give_turn(schedule, overlap.run_of(job))
        if job.status == "pending":
            schedule = _end_or_hold(schedule, job, effects)

    if job.status == "running":
        used = schedule.payload_used or job.payload == schedule.payload
        started = job.attempts[-1].started_at
        return replace(schedule, last_run_at=started, last_run_status="running", payload_used=used)
    if job.status == "succeeded":
        return replace(schedule, last_run_status="succeeded", failure_count=0)
    if before.state == "running" or job.status == "failed":
        schedule = replace(schedule, last_run_status="failed" if job.awaits_retry else job.status)
    # A work counts failed attempts, and any other schedule counts failed jobs.
    failed = job.status == "failed"
    if schedule.work_id:
        failed = before.state != "retry" and (failed or job.awaits_retry)
    return pauses.count_failure(schedule, job.error, now, effects) if failed else schedule


def _leftover_changed(schedule: Schedule, job: Job, effects: Effects) -> Schedule:
    """The job ran on through a cancel and a restart. It keeps the turn, but isn't retried."""
    if job.status == "running":
        return schedule
    if not job.finished:
        effects.append(End(overlap.run_of(job), "cancelled", "its schedule was cancelled"))
    return replace(schedule, current=None, leftover_job=None)


def _reached_front(
    schedule: Schedule, event: events.ReachedFront, now: int, effects: Effects
) -> Schedule:
    entry, dismissal = event.entry, schedule.dismissal
    if dismissal and entry.position >= dismissal.before:
        return replace(schedule, dismissal=None)
    schedule = replace(schedule, backlog=replace(schedule.backlog, head=entry.position + 1))
    schedule = backlog.remove(schedule, entry, effects)
    if not event.job:
        return schedule
    run = overlap.run_of(event.job)
    if not dismissal:
        effects.append(Release(run))
        return overlap.give_turn(schedule, run)
    effects.append(End(run, dismissal.status, dismissal.reason))
    if dismissal.status == "skipped" and run.origin == "occurrence":
        # A skipped occurrence doesn't use up `maxRuns`.
        schedule = replace(schedule, run_count=schedule.run_count - 1)
        return schedule if schedule.next_at else next_run.set_next_run(schedule, now)
    return schedule


# A user changes the schedule


def _edited(schedule: Schedule, event: events.Edited, now: int, effects: Effects) -> Schedule:
    before = schedule
    if schedule.ended:
        schedule = _restarted(schedule, event, now)
    elif event.payload != schedule.payload:
        effects.append(DiscardPayload(schedule.payload, schedule.payload_used))
        schedule = replace(schedule, payload=event.payload, payload_used=False)
    schedule = replace(schedule, uses_shared_action=event.uses_shared_action)

    overdue = schedule.next_at is not None and schedule.next_at <= now
    if overdue and next_run.with_spec(schedule, event.spec, now).next_at != schedule.next_at:
        schedule = missed.skip_overdue(schedule, "edited", now, effects)
    # Saving `enabled: false` again is not a further pause, which would hold a backfill.
    if event.enabled is False and not schedule.paused:
        schedule = pauses.pause(schedule, "paused", now, effects)
    schedule = next_run.with_spec(schedule, event.spec, now)
    if event.enabled:
        schedule = pauses.resume(schedule, now)

    current = schedule.current
    if current and current.state != "running" and before.spec.action != event.spec.action:
        effects.append(Release(current))  # It no longer waits for the old action.
    return schedule


def _restarted(old: Schedule, event: events.Edited, now: int) -> Schedule:
    """A cancelled schedule starts again. It still knows of its run under way, if it has one."""
    return replace(
        old,
        spec=event.spec,
        payload=event.payload,
        payload_used=False,
        anchor=event.spec.anchor(now),
        ended=None,
        leftover_job=old.current.job_id if old.current else None,
        run_count=0,
        failure_count=0,
        skips_in_a_row=0,
        last_run_at=None,
        last_run_status=None,
        last_manual_at=None,
    )


def _ended(schedule: Schedule, event: events.Ended, now: int, effects: Effects) -> Schedule:
    reason = f"its schedule was {event.how}"
    if not schedule.ended:
        effects.append(DiscardPayload(schedule.payload, schedule.payload_used))
    schedule = backlog.release_all(missed.skip_overdue(schedule, event.how, now, effects))
    if (current := schedule.current) and current.state != "running":
        effects.append(End(current, "cancelled", reason))
        schedule = replace(schedule, current=None)
    schedule = replace(schedule, ended=event.how, paused=False, next_at=None, reason=None)
    return backlog.dismiss_all(schedule, "cancelled", reason)
