"""Keeps the records of a job's key and tags in step with the job, in the same commit."""

from contextlib import suppress

from duetime.core.errors import Unreadable
from duetime.core.records.jobs import Job
from duetime.core.records.labels import KeyHolder, TagEntry
from duetime.service.change import Change


def update(change: Change, job: Job) -> None:
    """For a job that is about to be written."""
    before = _as_last_seen(change, job.key)
    if job.tags or (before and before.tags):
        _replace_entries(change, _entries(before), _entries(job))
    if not job.user_key:
        return
    if job.finished:
        _release_key(change, job)
    elif (not before or before.finished) and not waiting_job(change, job.tenant, job.user_key):
        holder = KeyHolder(tenant=job.tenant, id=KeyHolder.id_of(job.user_key), job_id=job.id)
        change.delete(holder.key)  # This reads the version of any earlier one.
        change.put(holder)


def remove(change: Change, job: Job) -> None:
    _replace_entries(change, _entries(job), {})
    _release_key(change, job)


def holder_of(change: Change, tenant: str, user_key: str) -> Job | None:
    """The latest unfinished job with this key. A damaged one will never start, so it is none."""
    with suppress(Unreadable):
        holder = change.get(KeyHolder, tenant, KeyHolder.id_of(user_key))
        job = change.get(Job, tenant, holder.job_id) if holder else None
        return job if job and job.user_key == user_key else None
    return None


def waiting_job(change: Change, tenant: str, user_key: str) -> Job | None:
    """The job with this key that has yet to start."""
    job = holder_of(change, tenant, user_key)
    return job if job and job.status == "pending" and not job.attempts else None


def _as_last_seen(change: Change, key: str) -> Job | None:
    """A job that exists is always read before it is written, so this needs no store."""
    record = change.written.get(key) or change.snapshot.known.get(key, (None, None))[1]
    return record if isinstance(record, Job) else None


def _entries(job: Job | None) -> dict[str, TagEntry]:
    entries = [TagEntry.of(job, tag) for tag in job.tags] if job else []
    return {entry.key: entry for entry in entries}


def _replace_entries(change: Change, old: dict[str, TagEntry], new: dict[str, TagEntry]) -> None:
    stale = [key for key, entry in old.items() if new.get(key) != entry]
    change.snapshot.fetch(key for key in stale if key not in change.written)
    for key in stale:
        change.delete(key)
    for key, entry in new.items():
        if old.get(key) != entry:
            change.put(entry)


def _release_key(change: Change, job: Job) -> None:
    if job.user_key:
        with suppress(Unreadable):
            holder = change.get(KeyHolder, job.tenant, KeyHolder.id_of(job.user_key))
            if holder and holder.job_id == job.id:
                change.delete(holder.key)
