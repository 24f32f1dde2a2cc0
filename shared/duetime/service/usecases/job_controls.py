"""Cancelling and retrying a job, whether a request names it or a bulk pass finds it."""

from msgspec.structs import replace

from duetime.core.choices import JobStatus
from duetime.core.errors import Conflict
from duetime.core.records.jobs import Job
from duetime.core.rules import attempts, moves, plans
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.engine.apply import write_job
from duetime.service.engine.transitions import update_job
from duetime.service.lookups import find_action, plan_of, schedule_of
from duetime.service.usecases import runs


def require_status(job: Job, status: JobStatus, verb: str) -> None:
    if job.status != status:
        raise Conflict(f"the job {job.id} is {job.status}; only a {status} job can be {verb}")


def cancel(change: Change, job: Job) -> Job:
    if job.status == "cancelled":
        return job
    require_status(job, "pending", "cancelled")
    return update_job(change, attempts.close(job, "cancelled", "cancelled", change.now))


def can_retry(job: Job) -> bool:
    return job.status in ("failed", "cancelled") or (job.status == "pending" and job.has_started)


def retry_cents(change: Change, job: Job) -> int:
    """What the job will cost if it is run again and succeeds."""
    schedule, plan = schedule_of(change, job), plan_of(change, job.tenant)
    return plans.charge(plan, schedule.spec).cents if plan and schedule else 0


def retry(change: Change, job: Job) -> Job:
    if not can_retry(job):
        raise Conflict(
            f"the job {job.id} is {job.status}; only a failed job, a cancelled one "
            "or one that awaits a retry can be retried"
        )
    if not job.incarnation and not find_action(change, job.tenant, job.action):
        raise Conflict(f"the action {job.action} no longer exists; register it, and then retry")
    return _run_again(change, job) if job.finished else _hasten(change, job)


def _hasten(change: Change, job: Job) -> Job:
    if job.hold:
        raise Conflict(f"the job {job.id} waits for its schedule; resume that, or let it catch up")
    if job.run_at <= change.now:
        return job
    if schedule := schedule_of(change, job):
        runs.spend_retry(change, schedule)
    return update_job(change, moves.retry_now(job, change.now))


def _run_again(change: Change, job: Job) -> Job:
    job = moves.run_again(job, change.now)
    if not job.incarnation:
        documents.cancel_cleanup(change, job.tenant, job.payload)
        return write_job(change, job)
    if (schedule := schedule_of(change, job)) and not schedule.ended:
        return runs.run_again(change, schedule, job)
    kept = documents.is_kept(change, job.tenant, job.payload)
    if job.uses_shared_action or not kept or plan_of(change, job.tenant):
        raise Conflict(f"the schedule of {job.id} is gone; run a schedule that exists instead")
    # Its schedule has gone, so it goes on alone, with a payload of its own.
    payload = documents.keep(change, job.tenant, documents.text_of(change, job.tenant, job.payload))
    return write_job(change, replace(job, incarnation=None, payload=payload))
