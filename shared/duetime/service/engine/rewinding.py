"""After the clock has been set back: what was timed by the wrong clock is timed again."""

from functools import partial

from msgspec.structs import replace

from duetime.core.limits import CLOCK_TOLERANCE
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules.events import ClockWentBack
from duetime.service.change import Change
from duetime.service.engine import backlogs
from duetime.service.engine.transitions import update_job, update_schedule
from duetime.service.runtime import Runtime


def rewind(runtime: Runtime, wrong_from: int) -> None:
    """Looks at every record that is due after `wrong_from`, the first time that may be wrong."""
    for keys in runtime.due_keys("", wrong_from):
        results = runtime.changes([partial(_rewind, key) for key in keys], keys)
        waiting = [key for more in results if isinstance(more, list) for key in more]
        runtime.changes([partial(_rewind, key) for key in waiting], waiting)


def _rewind(key: str, change: Change) -> list[str]:
    """For a schedule, returns the jobs in its backlog, which are not in the due index."""
    match record := change.read(key):
        case Schedule():
            update_schedule(change, record, ClockWentBack())
            waiting = backlogs.all_waiting(change, record)
            return [Job.key_of(record.tenant, run.job_id) for run in waiting]
        case Job() if (job := _retimed(record, change.now)) != record:
            update_job(change, job)
        case Gate():
            soon = {name: change.now for name in Gate.TIMERS if getattr(record, name)}
            past = dict.fromkeys(
                ("held_until", "last_start", "parked_at", "released_at"), change.now
            )
            change.put(replace(record, **soon, **past))
    return []


def _retimed(job: Job, now: int) -> Job:
    """A job that a user gave a time keeps it."""
    last, wrong = job.attempts[-1] if job.attempts else None, now + CLOCK_TOLERANCE
    if last and last.accepted and job.deadline:
        return replace(job, deadline=min(job.deadline, now + (last.heartbeat_timeout or 0)))
    if job.status != "pending" or job.run_at <= now:
        return job
    if last and last.finished_at and last.finished_at > wrong:
        return replace(job, run_at=now + max(job.run_at - last.finished_at, 0))
    asked_at = job.retried_at or job.created_at
    at_once = job.schedule_id or job.run_at == asked_at
    return replace(job, run_at=now) if asked_at > wrong and at_once else job
