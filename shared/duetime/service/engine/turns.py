"""Moves a schedule's jobs along: writes, releases and cancels them as the overlap rules say."""

from msgspec.structs import replace

from duetime.core.models.jobs import JobStatus
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Run, Schedule
from duetime.core.rules import overlap, schedules
from duetime.service.change import Change
from duetime.service.engine import saving
from duetime.service.lookups import schedule_of
from duetime.service.ports import MAX_WRITES

# Leaves room in the commit for the last move's consequences, and for starting a job.
_MOST_WRITES = MAX_WRITES // 2

_ENDINGS: dict[overlap.Move, tuple[JobStatus, str]] = {
    "give way": ("failed", "it gave way to a newer run while it awaited a retry"),
    "superseded": ("skipped", "a newer run took its place in the line (overlap: wait)"),
    "replaced": ("cancelled", "a newer run replaced it (overlap: replace)"),
}


def settle(change: Change, job: Job) -> Job:
    """Saves the job, and lets its schedule act on the news."""
    schedule = schedule_of(change, job)
    if job.incarnation and not schedule and job.status == "pending":
        return saving.end_job(change, job, "cancelled", "its schedule was deleted")
    job = saving.save_job(change, job)
    if not schedule:
        return job
    advance(change, schedule)
    return change.require(Job, job.tenant, job.id)


def advance(change: Change, schedule: Schedule) -> bool:
    """Makes as many moves as the commit has room for. True if some are left for the next."""
    schedule = saving.current(change, schedule)
    while moves := overlap.next_moves(schedule):
        stored = (id for id, _ in moves[:_MOST_WRITES] if _may_be_stored(schedule.runs[id]))
        change.snapshot.fetch(
            key for id in stored if (key := Job.key_of(schedule.tenant, id)) not in change.written
        )
        for job_id, move in moves:
            if len(change.written) >= _MOST_WRITES:
                change.put(replace(schedule, unsettled_at=schedule.unsettled_at or change.now))
                return True
            _make(change, schedule, job_id, move)
            schedule = saving.current(change, schedule)
    if schedule.ended == "deleted":
        change.delete(schedule.key)
    elif schedule.unsettled_at:
        change.put(replace(schedule, unsettled_at=None))
    return False


def _may_be_stored(run: Run) -> bool:
    """A backfill's key can bring back the id of an expired job that is yet to be removed."""
    return run.state != "unwritten" or run.origin == "backfill"


def _make(change: Change, schedule: Schedule, job_id: str, move: overlap.Move) -> None:
    run = schedule.runs[job_id]
    stored = change.get(Job, schedule.tenant, job_id) if _may_be_stored(run) else None
    job = stored or schedules.new_job(schedule, job_id, run, change.serial())
    if move == "write":
        saving.save_job(change, job)
    elif move == "hold":
        saving.save_job(change, replace(job, hold="queued"))
    elif move == "release":
        saving.save_job(change, replace(job, hold=None))
    elif move == "cancel":
        saving.end_job(change, job, "cancelled", f"its schedule was {schedule.ended}")
    else:
        status, reason = _ENDINGS[move]
        saving.end_job(change, job, status, f"{job.error}; {reason}" if job.error else reason)
