"""Writes a job or schedule together with all that follows from it, in the same commit."""

from msgspec.structs import replace

from duetime.core.ids import job_id, stable_number
from duetime.core.limits import DAY
from duetime.core.models.jobs import JobStatus
from duetime.core.records.jobs import Charge, Job
from duetime.core.records.reports import LedgerEntry, Subtotal
from duetime.core.records.schedules import Run, Schedule
from duetime.core.rules import attempts, missed, schedules
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.engine.notifying import notify
from duetime.service.lookups import schedule_of, tenant_of

_SUBTOTALS_A_DAY = 16


def save_job(change: Change, job: Job) -> Job:
    if job.finished:
        job = replace(job, expires_at=change.now + change.settings.retention, claim=None)
        _wind_up(change, job)
    elif job.claim:
        job = replace(job, claim=None)
    schedule = schedule_of(change, job)
    if job.incarnation and (not schedule or schedule.ended or schedule.payload != job.payload):
        documents.prolong(change, job.tenant, job.payload)
    if schedule:
        tracked = change.put(schedules.track(schedule, job))
        if tracked.failure_count > schedule.failure_count and schedules.failed_too_often(tracked):
            count = tracked.failure_count
            cause = f"{count} failures in a row; the last" if count > 1 else "a failure"
            pause_automatically(change, tracked, f"{cause}: {job.error}")
    return change.put(job)


def end_job(change: Change, job: Job, status: JobStatus, reason: str) -> Job:
    return save_job(change, attempts.close(job, status, reason, change.now))


def skip(change: Change, schedule: Schedule, at: int, reason: str, number: int) -> Job:
    """One record for `number` occurrences from `at` on."""
    id = job_id(schedule.incarnation, at)
    job = schedules.new_job(schedule, id, Run(at, "occurrence"), change.serial())
    return end_job(change, replace(job, run_at=at, skipped_count=number), "skipped", reason)


def skip_overdue(change: Change, schedule: Schedule, deed: str) -> Schedule:
    """Leaves a record of the occurrences that a pause, edit or delete has overtaken."""
    if (first := schedule.next_at) is None or not schedule.last_occurrence < first <= change.now:
        return schedule
    dropped = missed.Dropped(first, *schedule.recurrence.count(first, change.now))
    skip(change, schedule, first, f"{dropped.describe()} (the schedule was {deed})", dropped.number)
    return replace(schedule, last_occurrence=change.now)


def current(change: Change, schedule: Schedule) -> Schedule:
    return change.require(Schedule, schedule.tenant, schedule.id)


def save_schedule(change: Change, schedule: Schedule) -> Schedule:
    before = change.get(Schedule, schedule.tenant, schedule.id)
    if difference := (schedule.status == "active") - bool(before and before.status == "active"):
        tenant = tenant_of(change, schedule.tenant)
        change.put(replace(tenant, active_schedules=tenant.active_schedules + difference))
    return change.put(schedule)


def pause_automatically(change: Change, schedule: Schedule, reason: str) -> None:
    if schedule.status in ("active", "completed") and (schedule.next_at or schedule.runs):
        save_schedule(change, schedules.pause(skip_overdue(change, schedule, "paused"), reason))
        notify(change, "schedule_paused", schedule, f"Schedule {schedule.id} was paused: {reason}")


def _wind_up(change: Change, job: Job) -> None:
    if not job.incarnation:
        documents.discard(change, job.tenant, job.payload)
    documents.discard(change, job.tenant, job.result)
    if job.status == "succeeded" and job.charge:
        _bill(change, job, job.charge)
    elif job.status == "failed" and job.origin != "notification":
        notify(change, "job_failed", job, f"Job {job.id} ({job.action}) failed: {job.error}")


def _bill(change: Change, job: Job, charge: Charge) -> None:
    change.put(
        LedgerEntry(
            tenant=job.tenant,
            id=f"{job.id}.{job.serial}",
            schedule_id=job.schedule_id or "",
            history_id=job.history_id,
            charge=charge,
            billed_at=change.now,
        )
    )
    if charge.cents:
        day = change.now - change.now % DAY
        part = f"{day}.{stable_number(_SUBTOTALS_A_DAY, job.schedule_id)}"
        so_far = change.get(Subtotal, job.tenant, part)
        cents = charge.cents + (so_far.cents if so_far else 0)
        change.put(Subtotal(tenant=job.tenant, id=part, day=day, cents=cents))
