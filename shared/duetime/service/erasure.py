"""Erasing a job, with everything that holds its payload or what its target answered."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from duetime.core.errors import Conflict
from duetime.core.ids import derived_id, job_id
from duetime.core.limits import HOUR
from duetime.core.records.base import Index
from duetime.core.records.documents import BlobTombstone, Document
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Attempt, Job
from duetime.core.records.reports import Notification
from duetime.core.records.schedules import Schedule
from duetime.core.rules import events, health, pauses
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.engine import labels
from duetime.service.engine.transitions import update_schedule
from duetime.service.paging import MAX_SCAN, everything
from duetime.service.ports import Listing
from duetime.service.runtime import Runtime

_ERASED = "the error was erased with its job"


def obstacle(job: Job) -> str | None:
    """Why the job can't be erased, if it can't."""
    if job.status == "running":
        return f"the job {job.id} is running; abort it first"
    if job.incarnation and not job.finished:
        return f"the job {job.id} is a schedule's, and unfinished; cancel it first"
    return None


def erase_job(change: Change, key: str) -> Job | None:
    """Returns the job as it was. A damaged one goes too, though its belongings can't be found."""
    job = change.read_if_sound(key)
    if isinstance(job, Job):
        if reason := obstacle(job):
            raise Conflict(reason)
        _erase_belongings(change, job)
    change.delete(key)
    return job if isinstance(job, Job) else None


def erase_unshared_payloads(runtime: Runtime, erased: Iterable[Job]) -> None:
    """Erases each payload of these jobs that their schedule has dropped and no other job shows."""
    dropped, change = defaultdict[tuple[str, str], set[str]](set), runtime.read()
    for job in erased:
        blob = job.payload.blob if job.incarnation and job.payload else None
        if blob and change.exists(BlobTombstone.key_of(job.tenant, blob)):
            dropped[job.tenant, job.schedule_id or ""].add(blob)
    for (tenant, schedule_id), blobs in dropped.items():
        unshown = _shown_by_none(runtime, Job.listing(tenant, "of", schedule_id), blobs)
        runtime.changes(
            [partial(documents.erase, tenant=tenant, document=Document(blob=b)) for b in unshown]
        )


def _shown_by_none(runtime: Runtime, listing: str, blobs: set[str]) -> set[str]:
    """Of a schedule with too many jobs to read, the payloads are left to their tombstones."""
    for read, job in enumerate(everything(runtime, Job, Listing(Index.BY_PARENT, [listing]))):
        if not (blobs := blobs - {job.payload and job.payload.blob}) or read == MAX_SCAN:
            return set()
    return blobs


def _erase_belongings(change: Change, job: Job) -> None:
    labels.remove(change, job)
    documents.erase(change, job.tenant, job.result)
    if not job.incarnation:  # A schedule's jobs share their schedule's payload.
        documents.erase(change, job.tenant, job.payload)
    # A target's error can hold anything that the payload did.
    if job.status == "failed" or job.attempt_offset:
        _unquote_failure(change, job)
    if failures := [attempt for attempt in job.attempts if attempt.error]:
        _unquote_errors(change, job, failures)
        if job.schedule_id:
            _unquote_pause(change, job, job.schedule_id, failures)


def _unquote_failure(change: Change, job: Job) -> None:
    """A notification of failures quotes the first of its hour, under an id derived from that."""
    hours = {at // HOUR for at in _end_times(job)}
    ids = [derived_id(f"job_failed.{hour}", job.schedule_id or job.action) for hour in hours]
    ids += (derived_id("job_failed", hour) for hour in hours)
    for notification in _notifications(change, job.tenant, ids):
        if notification.job_id == job.id:
            _reword(change, notification, f"Job {job.id} ({job.action}) failed: {_ERASED}")


def _unquote_errors(change: Change, job: Job, failures: list[Attempt]) -> None:
    """An action's status quotes its last error, and so does the notification that it is failing."""
    gate = change.read_if_sound(Gate.key_of(job.action_owner, job.action))
    if isinstance(gate, Gate) and any(gate.last_error == each.error for each in failures):
        change.put(replace(gate, last_error=_ERASED))
    ids = [
        health.notification_id(job.action, each.error, (each.finished_at or 0) + shift)
        for each in failures
        for shift in (-health.NOTIFY_AFTER, 0, health.NOTIFY_AFTER)
    ]
    for notification in _notifications(change, job.tenant, ids):
        _reword(change, notification, f"Action {job.action} was failing: {_ERASED}")


def _unquote_pause(change: Change, job: Job, schedule_id: str, failures: list[Attempt]) -> None:
    """A schedule that failures have paused quotes the last one, and so does the notification."""

    def unquoted(text: str) -> str:
        for each in failures:
            before, quoted, _ = f"{text};".partition(f": {each.error};")
            text = f"{before}: {_ERASED}" if quoted else text
        return text

    schedule = change.read_if_sound(Schedule.key_of(job.tenant, schedule_id))
    reason = schedule.reason if isinstance(schedule, Schedule) else None
    if isinstance(schedule, Schedule) and reason and unquoted(reason) != reason:
        update_schedule(change, schedule, events.ErrorErased(unquoted(reason)))
    ids = [pauses.notification_id(schedule_id, at) for at in _end_times(job)]
    for notification in _notifications(change, job.tenant, ids):
        _reword(change, notification, unquoted(notification.message))


def _end_times(job: Job) -> set[int]:
    return {at for at in (job.finished_at, *(each.finished_at for each in job.attempts)) if at}


def _notifications(change: Change, tenant: str, ids: list[str]) -> list[Notification]:
    keys = {Notification.key_of(tenant, id) for id in ids}
    change.snapshot.fetch(keys)
    return [each for each in map(change.read_if_sound, keys) if isinstance(each, Notification)]


def _reword(change: Change, notification: Notification, message: str) -> None:
    """The job that delivers it goes, since its payload is the notification as it was."""
    if notification.message != message:
        change.put(replace(notification, message=message))
        tenant, id = notification.tenant, notification.id
        if change.exists(key := Job.key_of(tenant, job_id("notification", tenant, id))):
            change.delete(key)
