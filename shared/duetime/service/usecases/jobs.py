"""Reading, changing and erasing jobs, one at a time."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import replace

from duetime.core.bodies import payload_for
from duetime.core.errors import Conflict, Unreadable
from duetime.core.etags import etag_of, require_match
from duetime.core.models.base import Deleted, Page
from duetime.core.models.jobs import AttemptView, JobPatch, JobQuery, JobView
from duetime.core.records.jobs import Attempt, Job
from duetime.core.rules import attempts, expiry, moves
from duetime.core.times import optional_datetime, to_datetime
from duetime.service import documents, erasure
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine import filing
from duetime.service.engine.maintenance import damage
from duetime.service.engine.transitions import update_job
from duetime.service.lookups import own_action, schedule_of
from duetime.service.paging import page
from duetime.service.usecases import flow, job_controls
from duetime.service.usecases.job_search import search

T = TypeVar("T")


@needs("viewer")
def get_job(caller: Caller, job_id: str) -> JobView:
    """Read a job with its attempts."""
    return _alter(caller, job_id, lambda _, job: job)


@needs("viewer")
def list_jobs(caller: Caller, query: JobQuery) -> Page[JobView]:
    """List jobs: pending ones soonest first, others newest first."""
    source, matches = search(caller.runtime, caller.tenant, query, soonest_first=True)

    def view(change: Change, job: Job) -> JobView | None:
        return _view(caller, change, job) if matches(job) else None

    def blobs(job: Job) -> list[str]:
        keys = documents.blob_keys(job.tenant, job.payload, job.result)
        return keys if keys and matches(job) else []

    return page(caller.runtime, Job, source, query, view, blobs)


@needs("editor")
def patch_job(caller: Caller, job_id: str, body: JobPatch) -> JobView:
    """Change a pending one-shot job's time, payload or tags."""

    def patch(change: Change, job: Job) -> Job:
        job_controls.require_status(job, "pending", "changed")
        _require_match(caller, change, job)
        if job.incarnation:
            raise Conflict(f"the job {job.id} is a schedule's; change the schedule instead")
        if body.is_timed:
            job = moves.move(job, body.instant(change.now))
        if "tags" in body.model_fields_set:
            job = replace(job, tags=tuple(body.tags or ()))
        if "payload" in body.model_fields_set:
            target = own_action(change, job.tenant, job.action).spec.target
            payload = documents.keep(change, job.tenant, payload_for(target, body.payload))
            documents.erase(change, job.tenant, job.payload)
            job = replace(job, payload=payload)
        return update_job(change, job)

    return _alter(caller, job_id, patch)


@needs("editor")
def cancel_job(caller: Caller, job_id: str) -> JobView:
    """Cancel a pending job."""
    return _alter(caller, job_id, job_controls.cancel)


@needs("manager")
def abort_job(caller: Caller, job_id: str) -> JobView:
    """Give up on a running job. Its late result is refused and not billed."""

    def abort(change: Change, job: Job) -> Job:
        job_controls.require_status(job, "running", "aborted")
        if job.uses_shared_action:
            caller.require("operator", "aborting the job of a shared action")
        return update_job(change, attempts.close(job, "cancelled", "aborted", change.now))

    return _alter(caller, job_id, abort)


@needs("editor")
def retry_job(caller: Caller, job_id: str) -> JobView:
    """Run a failed or cancelled job again, or make the retry that a job awaits now."""

    def retry(change: Change, job: Job) -> Job:
        _require_match(caller, change, job)
        return job_controls.retry(change, job)

    return _alter(caller, job_id, retry)


@needs("manager")
def delete_job(caller: Caller, job_id: str) -> Deleted:
    """Erase a job, with its payload and responses."""
    key = Job.key_of(caller.tenant, job_id)

    def erase(change: Change) -> Job | None:
        with suppress(Unreadable):
            change.require(Job, caller.tenant, job_id)
        return erasure.erase_job(change, key)

    if job := _change(caller, job_id, erase):
        erasure.erase_unshared_payloads(caller.runtime, [job])
    else:
        damage.free_turn_of(caller.runtime, caller.tenant, job_id)
    return Deleted()


def job_etag(job: JobView, retry_cents: int = 0) -> str:
    """For the console's forms: what an edit would overwrite, and what a retry would cost."""
    return etag_of(job.action, job.scheduled_for, job.payload, job.tags, retry_cents)


def _require_match(caller: Caller, change: Change, job: Job) -> None:
    if caller.if_match:
        etag = job_etag(_view(caller, change, job), job_controls.retry_cents(change, job))
        require_match(caller.if_match, etag, f"the job {job.id}")


def _alter(caller: Caller, job_id: str, alter: Callable[[Change, Job], Job]) -> JobView:
    def decide(change: Change) -> JobView:
        return _view(caller, change, alter(change, change.require(Job, caller.tenant, job_id)))

    return _change(caller, job_id, decide)


def _change(caller: Caller, job_id: str, decide: Callable[[Change], T]) -> T:
    runtime = caller.runtime
    return filing.even_if_packed(runtime, caller.tenant, job_id, lambda: runtime.change(decide))


def _view(caller: Caller, change: Change, job: Job) -> JobView:
    action, payload, hold = job.action, job.payload, job.hold
    if job.status == "pending" and (schedule := schedule_of(change, job)):
        action, payload = schedule.spec.action, schedule.payload
        held = job.position is None or job.position < schedule.held.tail
        hold = hold and ("paused" if schedule.held and held else "queued")
    accepted = job.status == "running" and job.attempts[-1].accepted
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
        key=job.user_key,
        tags=list(job.tags),
        retrying=job.awaits_retry,
        expire_after=job.expire_after,
        start_by=optional_datetime(expiry.start_by(job)),
        callback_deadline=optional_datetime(job.deadline if accepted else None),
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
