"""Keeps the records of a job's key and tags in step with the job, in the same commit."""

from duetime.core.records.jobs import Job
from duetime.core.records.labels import KeyHolder, TagEntry
from duetime.service.change import Change


def update(change: Change, job: Job) -> None:
    """For a job that is about to be written."""
    before = _as_last_seen(change, job.key)
    if (job.tags or (before and before.tags)) and not (before and _same_entries(before, job)):
        _replace_entries(change, _entries(before), _entries(job))
    if not job.user_key:
        return
    if job.finished:
        _release_key(change, job)
    elif (not before or before.finished) and not waiting_job(change, job.tenant, job.user_key):
        holder = KeyHolder.of(job)
        change.delete(holder.key)  # So that it can take the place of a damaged one.
        change.put(holder)


def remove(change: Change, job: Job) -> None:
    _replace_entries(change, _entries(job), {})
    _release_key(change, job)


def keys_of(job: Job) -> list[str]:
    """The records that a change of the job may read, for a batch to fetch together."""
    holder = [KeyHolder.key_for(job.tenant, job.user_key)] if job.user_key else []
    return [*_entries(job), *holder]


def holder_of(change: Change, tenant: str, user_key: str) -> Job | None:
    """The latest unfinished job with this key. A damaged one will never start, so it is none."""
    holder = change.read_if_sound(KeyHolder.key_for(tenant, user_key))
    job = change.read_if_sound(holder.job_key) if isinstance(holder, KeyHolder) else None
    return job if isinstance(job, Job) and job.user_key == user_key else None


def waiting_job(change: Change, tenant: str, user_key: str) -> Job | None:
    """The job with this key that has yet to start."""
    job = holder_of(change, tenant, user_key)
    return job if job and job.status == "pending" and not job.attempts else None


def _as_last_seen(change: Change, key: str) -> Job | None:
    """A job that exists is always read before it is written, so this needs no store."""
    record = change.written.get(key) or change.snapshot.known.get(key, (None, None))[1]
    return record if isinstance(record, Job) else None


def _same_entries(before: Job, job: Job) -> bool:
    """A quick answer for the commonest write, which begins an attempt."""
    unmoved = before.tags == job.tags and before.scheduled_for == job.scheduled_for
    return unmoved and before.serial == job.serial and not before.finished and not job.finished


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
    holder = job.user_key and change.read_if_sound(KeyHolder.key_for(job.tenant, job.user_key))
    if isinstance(holder, KeyHolder) and holder.job_key == job.key:
        change.delete(holder.key)
