"""A schedule comes due: its occurrences become jobs, or records of why they didn't."""

from msgspec.structs import replace

from duetime.core.ids import job_id
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Run, Schedule
from duetime.core.rules import missed, overlap, plans, schedules
from duetime.core.times import to_iso
from duetime.service.change import Change
from duetime.service.delivery import Delivery
from duetime.service.engine import saving, starting, turns
from duetime.service.engine.notifying import notify
from duetime.service.lookups import plan_of, tenant_of

_SKIPS_WORTH_TELLING = 3


def look(change: Change, schedule: Schedule) -> Delivery | None:
    """A job that can start at once starts in the commit that makes it."""
    if schedule.next_at is not None and schedule.next_at <= change.now:
        _fire(change, schedule, schedule.next_at)
    turns.advance(change, schedule)
    _skip_if_now_paused(change, schedule)
    for job in list(change.written.values()):
        if isinstance(job, Job) and job.incarnation and job.due and job.due[1] <= change.now:
            return starting.start(change, job)
    return None


def _fire(change: Change, schedule: Schedule, first: int) -> None:
    verdict = missed.judge(schedule, first, change.now, change.settings.grace_seconds)
    schedule = change.put(replace(schedule, last_occurrence=verdict.latest))
    if dropped := verdict.dropped:
        reason = f"{dropped.describe()} (missed: {schedule.spec.missed})"
        job = saving.skip(change, schedule, dropped.first, reason, dropped.number)
        notify(change, "occurrences_missed", job, f"Schedule {schedule.id}: {reason}")
    if verdict.run and (bar := _barred_by_plan(change, schedule, verdict.latest)):
        job = saving.skip(change, schedule, verdict.run[0], bar, len(verdict.run))
        schedule = saving.current(change, schedule)
        if not schedule.paused:  # A pause has its own notification.
            told = f"Schedule {schedule.id} skipped a run: {bar}"
            notify(change, "occurrences_missed", job, told)
    elif verdict.run:
        schedule = _admit(change, schedule, verdict)
    claim = schedule.claim if verdict.anchor == schedule.anchor else None
    schedule = replace(schedule, anchor=verdict.anchor, claim=claim)
    saving.save_schedule(change, schedules.aim(schedule, verdict.through))


def _skip_if_now_paused(change: Change, before: Schedule) -> None:
    """The job that gave way to an occurrence can be the failure that pauses the schedule."""
    schedule = change.get(Schedule, before.tenant, before.id)
    if not schedule or not schedule.paused or before.paused:
        return
    for id in schedule.runs.keys() - before.runs.keys():
        if (job := change.get(Job, schedule.tenant, id)) and job.origin == "occurrence":
            change.put(replace(schedule, run_count=schedule.run_count - 1))
            reason = f"the schedule was paused: {schedule.reason}"
            saving.end_job(change, replace(job, skipped_count=1), "skipped", reason)


def _barred_by_plan(change: Change, schedule: Schedule, occurrence: int) -> str | None:
    if not (plan := plan_of(change, schedule.tenant)):
        return None
    if breach := starting.pause_if_over_plan(change, schedule):
        return breach
    if schedule.established or schedule.spec.billing_mode == "usage":
        return None
    if tenant := plans.spend_first_run(plan, tenant_of(change, schedule.tenant), occurrence):
        change.put(tenant)
        return None
    return plans.no_first_run(plan)


def _admit(change: Change, schedule: Schedule, verdict: missed.Verdict) -> Schedule:
    runs = {
        job_id(schedule.incarnation, at): Run(at, "catch-up" if verdict.catch_up else "occurrence")
        for at in verdict.run
    }
    if reason := overlap.refusal(schedule, next(iter(runs.values()))):
        job = saving.skip(change, schedule, verdict.run[0], reason, len(runs))
        if (skips := schedule.skips_in_a_row + 1) >= _SKIPS_WORTH_TELLING:
            told = f"Schedule {schedule.id} skipped {skips} runs in a row, up to "
            notify(change, "overlap_skipped", job, f"{told}{to_iso(verdict.latest)}: {reason}")
        return replace(schedule, skips_in_a_row=skips, established=True)
    admitted = overlap.admit(schedule, runs)
    # An occurrence that loses its place in the line is skipped, so it doesn't use up `maxRuns`.
    more = overlap.occurrences_to_run(admitted) - overlap.occurrences_to_run(schedule)
    run_count = schedule.run_count + more
    return replace(admitted, run_count=run_count, skips_in_a_row=0, established=True)
