"""Finding the running jobs that the indexes don't list as such yet, and writing them in full."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from duetime.core.errors import NotFound
from duetime.core.records import lanes
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.service.change import Change
from duetime.service.runtime import Runtime

T = TypeVar("T")

# In a longer backlog, the rest are listed after the next tick.
_MOST_IN_A_LANE = 250


def file_packed_job(key: str, change: Change) -> Job | None:
    """The schedule's running job, if it was packed."""
    change.read_if_sound(key)
    job_key = change.snapshot.packed_with.get(key)
    job = change.read(job_key) if job_key else None
    return change.put(job) if isinstance(job, Job) else None


def unlisted_jobs(runtime: Runtime, tenant: str, schedule_id: str | None) -> list[Job]:
    """The tenant's running jobs, or one schedule's, that a listing may lack."""
    if not runtime.defers_indexing:
        return []
    if schedule_id:
        return _file(runtime, [Schedule.key_of(tenant, schedule_id)])
    keys = list(_overdue(runtime, lanes.JOBS, Job.key_of(tenant, ""), _MOST_IN_A_LANE))
    records = map(runtime.read(keys).read_if_sound, keys)
    one_shots = [job for job in records if isinstance(job, Job) and job.status == "running"]
    schedules = _overdue(runtime, lanes.SCHEDULES, Schedule.key_of(tenant, ""), _MOST_IN_A_LANE)
    return [*one_shots, *_file(runtime, list(schedules))]


def even_if_packed(runtime: Runtime, tenant: str, job_id: str, use: Callable[[], T]) -> T:
    """Calls `use`, which needs the job. If it finds none, the job is looked for in its schedule."""
    try:
        return use()
    except NotFound:
        if not runtime.defers_indexing:
            raise
    overdue = _overdue(runtime, lanes.SCHEDULES, Schedule.key_of(tenant, ""), 100_000)
    _file(runtime, [key for key in overdue if job_id.startswith(Schedule.job_id_prefix(key))])
    return use()


def _overdue(runtime: Runtime, pool: str, prefix: str, most: int) -> Iterator[str]:
    store, now = runtime.store, runtime.clock.now()
    for lane in store.lanes(pool):
        entries = store.due(lane, now, None, most)
        yield from (entry.key for entry in entries if entry.key.startswith(prefix))


def _file(runtime: Runtime, keys: list[str]) -> list[Job]:
    results = runtime.changes([partial(file_packed_job, key) for key in keys], keys)
    return [job for job in results if isinstance(job, Job)]
