"""Erasing a job, with everything that holds its payload or what its target answered."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from msgspec.structs import replace

from duetime.core.errors import Conflict, Unreadable
from duetime.core.ids import derived_id, job_id
from duetime.core.limits import HOUR
from duetime.core.records.base import Index
from duetime.core.records.documents import BlobTombstone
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
    job = None
    with suppress(Unreadable):
        if isinstance(record := change.read(key), Job):
            if reason := obstacle(job := record):
                raise Conflict(reason)
            _erase_belongings(change, job)
    change.delete(key)
    return job


def erase_unshared_payloads(runtime: Runtime, erased: Iterable[Job]) -> None:
    """Erases each payload of these jobs that their schedule has dropped and no other job shows."""
    shared = {job.payload.blob: job for job in erased if job.incarnation and job.payload}
    for blob, job in shared.items():
        if not blob or not runtime.read().exists(BlobTombstone.key_of(job.tenant, blob)):
            continue
        name = Job.listing(job.tenant, "of", job.schedule_id or "")
        # The jobs that share a payload ran one after another, so the nearest are enough.
        older = Listing(Index.BY_PARENT, [name], descending=True, most=job.serial)
        newer = Listing(Index.BY_PARENT, [name], least=job.serial)
        neighbours = (islice(everything(runtime, Job, side), MAX_SCAN) for side in (older, newer))
        if all(other.payload != job.payload for other in chain(*neighbours)):
            runtime.change(partial(documents.erase, tenant=job.tenant, document=job.payload))


def _erase_belongings(change: Change, job: Job) -> None:
    labels.remove(change, job)
    documents.erase(change, job.tenant, job.result)
    if not job.incarnation:  # A schedule's jobs share their schedule's payload.
        documents.erase(change, job.tenant, job.payload)
    if job.status == "failed" or job.attempt_offset:
        _unquote(change, job)


def _unquote(change: Change, job: Job) -> None:
    """The notification of a failure quotes the error, and a target's error can hold anything."""
    ends = {job.finished_at, *(attempt.finished_at for attempt in job.attempts)}
    hours = {at // HOUR for at in ends if at}
    subject = job.schedule_id or job.action
    ids = [derived_id(f"job_failed.{hour}", subject) for hour in hours]
    ids += (derived_id("job_failed", hour) for hour in hours)
    change.snapshot.fetch(Notification.key_of(job.tenant, id) for id in ids)
    for id in ids:
        notification = change.get(Notification, job.tenant, id)
        if notification and notification.job_id == job.id:
            message = f"Job {job.id} ({job.action}) failed, and has since been erased"
            change.put(replace(notification, message=message))
            # Its delivery, whose payload is the notification. A late answer to it finds no job.
            if change.exists(key := Job.key_of(job.tenant, job_id("notification", job.tenant, id))):
                change.delete(key)
