"""The stored entries of a schedule's backlog."""

from collections.abc import Iterator

from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Backlog, BacklogEntry, Run, Schedule
from duetime.service.change import Change

_MOST_AT_ONCE = 100


def entries(change: Change, schedule: Schedule, backlog: Backlog, step: int = 1) -> Iterator[Run]:
    """From the front. They are fetched `step` at a time, and more at a time across a gap."""
    end = min(backlog.tail, schedule.unwritten[0].position) if schedule.unwritten else backlog.tail
    start = backlog.head
    while start < end:
        ids = [BacklogEntry.id_of(schedule, n) for n in range(start, min(start + step, end))]
        change.snapshot.fetch(BacklogEntry.key_of(schedule.tenant, id) for id in ids)
        found = (change.get(BacklogEntry, schedule.tenant, id) for id in ids)
        yield from (entry.run for entry in found if entry)
        start, step = start + step, min(step * 10, _MOST_AT_ONCE)


def entry_of(change: Change, schedule: Schedule, job: Job) -> Run:
    """For a job that waits in the backlog."""
    if job.position is None:
        return next(run for run in schedule.unwritten if run.job_id == job.id)
    id = BacklogEntry.id_of(schedule, job.position)
    return change.require(BacklogEntry, schedule.tenant, id).run


def all_waiting(change: Change, schedule: Schedule) -> list[Run]:
    parts = (part for part in (schedule.held, schedule.backlog) if part)
    written = (run for part in parts for run in entries(change, schedule, part, _MOST_AT_ONCE))
    return [*written, *schedule.unwritten]


def remove_orphaned_entry(change: Change, job: Job) -> None:
    """A schedule that was deleted because it was damaged has left its entries behind."""
    if job.position is not None:
        change.delete(BacklogEntry.key_of(job.tenant, f"{job.incarnation}.{job.position}"))
