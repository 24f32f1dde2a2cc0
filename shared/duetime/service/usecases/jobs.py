"""Reading, cancelling, retrying and aborting jobs."""

from collections.abc import Callable
from typing import get_args

from msgspec.structs import replace

from duetime.core.errors import Conflict
from duetime.core.limits import CLOCK_TOLERANCE
from duetime.core.models.base import Page
from duetime.core.models.jobs import AttemptView, JobQuery, JobStatus, JobView
from duetime.core.records.base import Index
from duetime.core.records.jobs import Attempt, Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules import attempts
from duetime.core.times import optional_datetime, to_datetime
from duetime.service import documents
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine import backlogs
from duetime.service.engine.apply import write_job
from duetime.service.engine.transitions import update_job
from duetime.service.lookups import plan_of, schedule_of
from duetime.service.paging import Source, page
from duetime.service.ports import IndexEntry, Listing
from duetime.service.usecases import flow, runs


@needs("viewer")
def get_job(caller: Caller, job_id: str) -> JobView:
    """Read a job with its attempts."""
    change = caller.runtime.read()
    return _view(caller, change, change.require(Job, caller.tenant, job_id))


@needs("viewer")
def list_jobs(caller: Caller, query: JobQuery) -> Page[JobView]:
    """List jobs: pending ones soonest first, others newest first."""
    change, schedule_id = caller.runtime.read(), query.schedule_id
    schedule = change.get(Schedule, caller.tenant, schedule_id) if schedule_id else None

    def view(change: Change, job: Job) -> JobView | None:
        # A schedule doesn't show the jobs of a deleted one that had its id.
        own = not schedule or job.incarnation == schedule.incarnation
        wanted = query.status in (None, job.status) and schedule_id in (None, job.schedule_id)
        return _view(caller, change, job) if own and wanted else None

    def blobs(job: Job) -> list[str]:
        return documents.blob_keys(job.tenant, job.payload, job.result)

    return page(
        caller.runtime, Job, _source(change, caller.tenant, query, schedule), query, view, blobs
    )


@needs("editor")
def cancel_job(caller: Caller, job_id: str) -> JobView:
    """Cancel a pending job."""

    def cancel(change: Change, job: Job) -> Job:
        return update_job(change, attempts.close(job, "cancelled", "cancelled", change.now))

    return _alter(caller, job_id, "pending", "cancelled", cancel)


@needs("manager")
def abort_job(caller: Caller, job_id: str) -> JobView:
    """Give up on a running job. Its late result is refused and not billed."""

    def abort(change: Change, job: Job) -> Job:
        if job.uses_shared_action:
            caller.require("operator", "aborting the job of a shared action")
        return update_job(change, attempts.close(job, "cancelled", "aborted", change.now))

    return _alter(caller, job_id, "running", "aborted", abort)


@needs("editor")
def retry_job(caller: Caller, job_id: str) -> JobView:
    """Run a failed job again, with a full set of attempts."""
    return _alter(caller, job_id, "failed", "retried", _retry)


def _retry(change: Change, job: Job) -> Job:
    job = attempts.revive(job, change.now)
    if not job.schedule_id or not job.incarnation:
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


def _alter(
    caller: Caller, job_id: str, status: JobStatus, deed: str, alter: Callable[[Change, Job], Job]
) -> JobView:
    def decide(change: Change) -> JobView:
        job = change.require(Job, caller.tenant, job_id)
        if job.status != status:
            raise Conflict(f"the job {job.id} is {job.status}; only a {status} job can be {deed}")
        return _view(caller, change, alter(change, job))

    return caller.runtime.change(decide)


def _source(change: Change, tenant: str, query: JobQuery, schedule: Schedule | None) -> Source:
    status, schedule_id = query.status, query.schedule_id
    if status == "pending" and not schedule_id:
        return Source(Listing(Index.EXTRA, [Job.listing(tenant, "soonest")]))
    if status == "running" or not schedule_id:
        groups = [status] if status else [*get_args(JobStatus), "retrying"]
        names = [Job.listing(tenant, group) for group in groups]
        return Source(Listing(Index.BY_OWNER, names, descending=True))
    if status == "pending" and schedule and schedule.alongside == schedule.running_alongside:
        runs = [*filter(None, [schedule.current]), *backlogs.all_waiting(change, schedule)]
        entries = [IndexEntry(run.at, Job.key_of(tenant, run.job_id)) for run in runs]
        return Source(Listing(Index.BY_PARENT, []), entries)
    since = (schedule.created_at - CLOCK_TOLERANCE) * 1000 if schedule else 0
    name = Job.listing(tenant, "of", schedule_id)
    if status in ("failed", "cancelled", "skipped"):
        return Source(Listing(Index.EXTRA, [f"{name}/{status}"], descending=True, least=since))
    return Source(Listing(Index.BY_PARENT, [name], descending=True, least=since))


def _view(caller: Caller, change: Change, job: Job) -> JobView:
    action, payload, hold = job.action, job.payload, job.hold
    if job.status == "pending" and (schedule := schedule_of(change, job)):
        action, payload = schedule.spec.action, schedule.payload
        held = job.position is None or job.position < schedule.held.tail
        hold = hold and ("paused" if schedule.held and held else "queued")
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
        waiting_for=flow.waiting_for(change, job),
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
