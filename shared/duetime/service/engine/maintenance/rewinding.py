"""After the clock has been set back: what was timed by the wrong clock is timed again."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from duetime.core.limits import CLOCK_TOLERANCE
from duetime.core.records.accounts import Tenant
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL, Index
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules.events import ClockWentBack
from duetime.service.change import Change
from duetime.service.engine import backlogs
from duetime.service.engine.transitions import update_job, update_schedule
from duetime.service.paging import everything
from duetime.service.ports import Listing
from duetime.service.runtime import Runtime


class SetBack(NamedTuple):
    # What the clock showed just before it went back.
    left_at: int
    # The first time that may have come from the wrong clock. Now, unless a known jump was undone.
    wrong_from: int


def rewind(runtime: Runtime, set_back: SetBack) -> None:
    batches = runtime.due_keys("", set_back.wrong_from)
    # The clock may be wrong now, and that must not revive a schedule that is rightly completed.
    if set_back.wrong_from > runtime.clock.now():
        batches = chain(batches, _stopped_schedules(runtime))
    event = ClockWentBack(set_back.left_at)
    for keys in batches:
        while keys:
            results = runtime.changes([partial(_rewind, key, event) for key in keys], keys)
            keys = [key for more in results if isinstance(more, list) for key in more]


def _stopped_schedules(runtime: Runtime) -> Iterator[list[str]]:
    """Paused and completed schedules are not in the due index."""
    tenants = everything(runtime, Tenant, Listing(Index.BY_OWNER, [Tenant.listing(GLOBAL)]))
    for tenant in {DEFAULT_TENANT, *(each.id for each in tenants)}:
        names = [Schedule.listing(tenant, status) for status in ("paused", "completed")]
        yield [each.key for each in everything(runtime, Schedule, Listing(Index.BY_OWNER, names))]


def _rewind(key: str, event: ClockWentBack, change: Change) -> list[str]:
    """Returns the keys to look at next: a schedule's jobs, which the scan can miss."""
    match record := change.read(key):
        case Schedule():
            if (schedule := update_schedule(change, record, event)).unwritten:
                return [] if schedule.unwritten == record.unwritten else [key]
            runs = [schedule.current, *backlogs.all_waiting(change, schedule)]
            return [Job.key_of(schedule.tenant, run.job_id) for run in runs if run]
        case Job() if (job := _retimed(record, change.now)) != record:
            update_job(change, job)
        case Gate():
            timers = [name for name in Gate.TIMERS if getattr(record, name)]
            times = [*timers, "held_until", "last_start", "parked_at", "released_at"]
            leases = dict.fromkeys(record.places, change.now)
            change.put(replace(record, places=leases, **dict.fromkeys(times, change.now)))
    return []


def _retimed(job: Job, now: int) -> Job:
    """A time-out or a retry keeps its length, and a job that was due at once is due now.

    A job that a user gave a time or a delay keeps its time.
    """
    last, wrong = job.attempts[-1] if job.attempts else None, now + CLOCK_TOLERANCE
    if last and last.accepted and job.deadline:
        return replace(job, deadline=min(job.deadline, now + (last.heartbeat_timeout or 0)))
    if job.status != "pending" or job.run_at <= now:
        return job
    job = replace(job, parked=False)  # It may not be due any more.
    if last and last.finished_at and last.finished_at > wrong and job.has_started:
        return replace(job, run_at=now + max(job.run_at - last.finished_at, 0))
    asked_at = job.retried_at or job.created_at
    at_once = job.schedule_id or job.run_at <= asked_at
    made_by_wrong_clock = asked_at > wrong or (job.incarnation and job.scheduled_for > wrong)
    return replace(job, run_at=now) if made_by_wrong_clock and at_once else job
