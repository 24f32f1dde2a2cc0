"""Reading, cancelling, retrying and aborting jobs."""

from collections.abc import Callable
from typing import get_args

from msgspec.structs import replace

from duetime.core.errors import Conflict
from duetime.core.models.base import Page
from duetime.core.models.jobs import AttemptView, JobQuery, JobStatus, JobView
from duetime.core.records.jobs import Attempt, Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules import attempts
from duetime.core.times import optional_datetime, to_datetime
from duetime.service import documents
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine import turns
from duetime.service.lookups import plan_of, schedule_of
from duetime.service.paging import Source, page
from duetime.service.ports import Hit, Listing
from duetime.service.usecases import runs


@needs("viewer")
def get_job(caller: Caller, job_id: str) -> JobView:
    """Read a job with its attempts."""
    change = caller.runtime.read()
    return _view(caller, change, change.require(Job, caller.tenant, job_id))


@needs("viewer")
def list_jobs(caller: Caller, query: JobQuery) -> Page[JobView]:
    """List jobs: pending ones soonest first, others newest first."""

    def view(change: Change, job: Job) -> JobView | None:
        return _view(caller, change, job) if query.status in (None, job.status) else None

    def blobs(job: Job) -> list[str]:
        return documents.blob_keys(job.tenant, job.payload, job.result)

    return page(caller.runtime, Job, _source(caller, query), query, view, blobs)


@needs("editor")
def cancel_job(caller: Caller, job_id: str) -> JobView:
    """Cancel a pending job."""

    def cancel(change: Change, job: Job) -> Job:
        return turns.settle(change, attempts.close(job, "cancelled", "cancelled", change.now))

    return _alter(caller, job_id, "pending", "cancelled", cancel)


@needs("manager")
def abort_job(caller: Caller, job_id: str) -> JobView:
    """Give up on a running job. Its late result is refused and not billed."""

    def abort(change: Change, job: Job) -> Job:
        if job.uses_shared_action:
            caller.require("operator", "aborting the job of a shared action")
        return turns.settle(change, attempts.close(job, "cancelled", "aborted", change.now))

    return _alter(caller, job_id, "running", "aborted", abort)


@needs("editor")
def retry_job(caller: Caller, job_id: str) -> JobView:
    """Run a failed job again, with a full set of attempts."""
    return _alter(caller, job_id, "failed", "retried", _retry)


def _retry(change: Change, job: Job) -> Job:
    job = attempts.revive(job, change.now)
    if not job.schedule_id or not job.incarnation:
        documents.rescue(change, job.tenant, job.payload)
        return change.put(job)
    if (schedule := schedule_of(change, job)) and not schedule.ended:
        return runs.run_again(change, schedule, job)
    kept = documents.is_kept(change, job.tenant, job.payload)
    if job.uses_shared_action or not kept or plan_of(change, job.tenant):
        raise Conflict(f"the schedule of {job.id} is gone; run a schedule that exists instead")
    # Its schedule has gone, so it goes on alone, with a payload of its own.
    payload = documents.keep(change, job.tenant, documents.text_of(change, job.tenant, job.payload))
    return change.put(replace(job, incarnation=None, payload=payload))


def _alter(
    caller: Caller, job_id: str, status: JobStatus, deed: str, alter: Callable[[Change, Job], Job]
) -> JobView:
    def rule(change: Change) -> JobView:
        job = change.require(Job, caller.tenant, job_id)
        if job.status != status:
            raise Conflict(f"the job {job.id} is {job.status}; only a {status} job can be {deed}")
        return _view(caller, change, alter(change, job))

    return caller.runtime.change(rule)


def _source(caller: Caller, query: JobQuery) -> Source:
    tenant, status, schedule_id = caller.tenant, query.status, query.schedule_id
    if not schedule_id:
        if status == "pending":
            return Source(Listing(2, [Job.listing(tenant, "soonest")]))
        names = [
            Job.listing(tenant, each) for each in ([status] if status else get_args(JobStatus))
        ]
        return Source(Listing(0, names, descending=True))
    if status in (None, "succeeded"):
        return Source(Listing(1, [Job.listing(tenant, "of", schedule_id)], descending=True))
    if status in ("failed", "cancelled", "skipped"):
        return Source(Listing(2, [Job.listing(tenant, "of", schedule_id, status)], descending=True))
    # A schedule knows its unfinished jobs itself.
    schedule = caller.runtime.read().get(Schedule, tenant, schedule_id)
    unfinished = schedule.runs.items() if schedule else ()
    hits = [Hit(run.at, Job.key_of(tenant, id)) for id, run in unfinished]
    return Source(Listing(0, [], descending=status == "running"), hits)


def _view(caller: Caller, change: Change, job: Job) -> JobView:
    action, payload, hold = job.action, job.payload, job.hold
    if job.status == "pending" and (schedule := schedule_of(change, job)):
        action, payload = schedule.spec.action, schedule.payload
        # A resume doesn't rewrite the jobs that have yet to get their turn.
        hold = hold if schedule.paused else hold and "queued"
    # What the operator's own generator answers is not for its customers.
    privy = not job.uses_shared_action or caller.can("operator")
    return JobView(
        job_id=job.id,
        action=action,
        payload=documents.value_of(change, job.tenant, payload),
        status=job.status,
        error=job.error,
        run_at_ms=job.run_at,
        run_at=to_datetime(job.run_at),
        scheduled_for=to_datetime(job.scheduled_for),
        created_at=to_datetime(job.created_at),
        finished_at=optional_datetime(job.finished_at),
        origin=job.origin,
        hold=hold,
        schedule_id=job.schedule_id,
        skipped_count=job.skipped_count,
        history_id=job.history_id,
        result=documents.value_of(change, job.tenant, job.result),
        attempts=[_attempt_view(attempt, privy) for attempt in job.attempts],
    )


def _attempt_view(attempt: Attempt, privy: bool) -> AttemptView:
    return AttemptView(
        attempt=attempt.number,
        outcome=attempt.outcome,
        due_at=to_datetime(attempt.due_at),
        started_at=to_datetime(attempt.started_at),
        finished_at=optional_datetime(attempt.finished_at),
        http_status=attempt.http_status,
        response=attempt.response if privy else None,
        error=attempt.error,
    )
