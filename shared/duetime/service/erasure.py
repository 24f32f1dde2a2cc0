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
from duetime.core.records.jobs import Job
from duetime.core.records.reports import Notification
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.engine import labels
from duetime.service.paging import MAX_SCAN, everything
from duetime.service.ports import Listing
from duetime.service.runtime import Runtime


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
    if job.status == "failed" or job.attempt_offset:
        _unquote(change, job)
    if errors := {attempt.error for attempt in job.attempts if attempt.error}:
        gate = change.read_if_sound(Gate.key_of(job.action_owner, job.action))
        if isinstance(gate, Gate) and gate.last_error in errors:
            change.put(replace(gate, last_error="the error of a job that has been erased"))


def _unquote(change: Change, job: Job) -> None:
    """The notification of a failure quotes the error, and a target's error can hold anything."""
    ends = {job.finished_at, *(attempt.finished_at for attempt in job.attempts)}
    hours = {at // HOUR for at in ends if at}
    subject = job.schedule_id or job.action
    ids = [derived_id(f"job_failed.{hour}", subject) for hour in hours]
    ids += (derived_id("job_failed", hour) for hour in hours)
    change.snapshot.fetch(Notification.key_of(job.tenant, id) for id in ids)
    for id in ids:
        notification = change.read_if_sound(Notification.key_of(job.tenant, id))
        if isinstance(notification, Notification) and notification.job_id == job.id:
            message = f"Job {job.id} ({job.action}) failed, and has since been erased"
            change.put(replace(notification, message=message))
            # Its delivery, whose payload is the notification. A late answer to it finds no job.
            if change.exists(key := Job.key_of(job.tenant, job_id("notification", job.tenant, id))):
                change.delete(key)
