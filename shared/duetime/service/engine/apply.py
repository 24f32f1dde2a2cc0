"""The one place that writes jobs: the effects of a step, and what follows from a job's end."""

from msgspec.structs import replace

from duetime.core.ids import job_id
from duetime.core.records.jobs import ExpiryTimer, Job
from duetime.core.records.schedules import BacklogEntry, Run, Schedule
from duetime.core.rules import attempts, effects, expiry, next_run, pauses
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.engine import billing, labels
from duetime.service.engine.flow import gates
from duetime.service.engine.notifications import notify, notify_about_job


def apply(change: Change, schedule: Schedule, effect: effects.Effect) -> None:
    match effect:
        case effects.Release(run):
            job = with_action_of(schedule, _job_of(change, schedule, run))
            job = replace(job, hold=None, parked=False, pause_count=schedule.pause_count)
            write_job(change, job, schedule)
        case effects.Enqueue(run):
            job = _job_of(change, schedule, run)
            job = replace(job, hold="queued", parked=False, position=run.position)
            write_job(change, job, schedule)
            id = BacklogEntry.id_of(schedule, run.position)
            change.put(BacklogEntry(tenant=schedule.tenant, id=id, run=run))
        case effects.Dequeue(run):
            id = BacklogEntry.id_of(schedule, run.position)
            change.delete(BacklogEntry.key_of(schedule.tenant, id))
        case effects.End(run, status, reason):
            job = _job_of(change, schedule, run)
            reason = f"{job.error}; {reason}" if job.error and status == "failed" else reason
            write_job(change, attempts.close(job, status, reason, change.now), schedule)
        case effects.Skip(at, count, reason, notification):
            job = new_job(change, schedule, Run(job_id(), at, "occurrence"))
            job = replace(job, run_at=at, skipped_count=count)
            write_job(change, attempts.close(job, "skipped", reason, change.now), schedule)
            if notification:
                notify_about_job(change, job, *notification)
        case effects.NotifyPaused(reason):
            message = f"Schedule {schedule.id} was paused: {reason}"
            id = pauses.notification_id(schedule.id, change.now)
            notify(change, schedule.tenant, id, "schedule_paused", message, schedule.id)
        case effects.SpendAllowance(tenant):
            change.put(tenant)
        case effects.DiscardPayload(payload, used):
            documents.discard_schedule_payload(change, schedule.tenant, payload, used)


def write_job(change: Change, job: Job, schedule: Schedule | None = None) -> Job:
    """A job that has ended also gets its retention, and is billed or has its failure notified."""
    if job.claim or (job.position is not None and not job.hold):
        job = replace(job, claim=None, position=job.position if job.hold else None)
    # A payload that the schedule has dropped is kept for as long as one of its jobs shows it.
    if job.incarnation and (not schedule or schedule.ended or schedule.payload != job.payload):
        documents.extend_retention(change, job.tenant, job.payload)
    if job.attempts and job.attempts[-1].heartbeat_timeout:
        job = gates.follow_long_work(change, job)
    if job.finished_at is not None:
        job = replace(job, expires_at=change.now + change.settings.retention)
        _after_its_end(change, job)
    labels.update(change, job)
    set_expiry_timer(change, job)
    return change.put(job)


def set_expiry_timer(change: Change, job: Job) -> None:
    if (limit := expiry.start_by(job)) and expiry.may_go_unnoticed(job, limit):
        timer = ExpiryTimer(tenant=job.tenant, id=job.id, at=limit + 1)
        earlier = change.get(ExpiryTimer, job.tenant, job.id)
        if not earlier or earlier.at != timer.at:
            change.put(timer)


def _after_its_end(change: Change, job: Job) -> None:
    if not job.incarnation:
        documents.discard(change, job.tenant, job.payload)
    documents.discard(change, job.tenant, job.result)
    if job.status == "succeeded" and job.charge:
        billing.bill(change, job, job.charge)
    elif job.status == "failed" and job.origin != "notification":
        message = f"Job {job.id} ({job.action}) failed: {job.error}"
        notify_about_job(change, job, "job_failed", message)


def new_job(change: Change, schedule: Schedule, run: Run) -> Job:
    delay = next_run.jitter(schedule, run.at) if run.origin == "occurrence" else 0
    return Job(
        tenant=schedule.tenant,
        id=run.job_id,
        action=schedule.spec.action,
        serial=change.serial(),
        scheduled_for=run.at,
        run_at=run.at + delay,
        tags=schedule.spec.tags,
        # Jitter is a wait that the user asked for, so it uses up none of this.
        expire_after=schedule.spec.expire_after and schedule.spec.expire_after + delay,
        origin=run.origin,
        schedule_id=schedule.id,
        incarnation=schedule.incarnation,
        uses_shared_action=schedule.uses_shared_action,
    )


def with_action_of(schedule: Schedule, job: Job) -> Job:
    """A schedule's job uses the action that the schedule has now."""
    shared = schedule.uses_shared_action
    if job.action == schedule.spec.action and job.uses_shared_action == shared:
        return job
    if job.uses_shared_action and not shared:
        # What the operator's generator answered must not show once the job is the tenant's own.
        job = replace(job, attempts=tuple(replace(each, response=None) for each in job.attempts))
    return replace(job, action=schedule.spec.action, uses_shared_action=shared)


def may_be_stored(run: Run) -> bool:
    """A new run has no job, unless a backfill was repeated and its earlier job has expired."""
    return run.state != "new" or run.origin == "backfill"


def _job_of(change: Change, schedule: Schedule, run: Run) -> Job:
    stored = change.get(Job, schedule.tenant, run.job_id) if may_be_stored(run) else None
    return stored or new_job(change, schedule, run)
