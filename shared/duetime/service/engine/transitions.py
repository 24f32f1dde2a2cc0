"""Changing a job or a schedule: the rules take a step, and its effects are applied."""

import logging
from itertools import islice

from msgspec.structs import replace

from duetime.core.errors import Unreadable
from duetime.core.limits import FOREVER, MINUTE
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules import attempts, events
from duetime.core.rules.step import front_can_move, step
from duetime.service.change import Change
from duetime.service.engine import backlogs
from duetime.service.engine.apply import apply, may_be_stored, write_job
from duetime.service.lookups import schedule_of, tenant_of
from duetime.service.ports import MAX_WRITES

log = logging.getLogger("duetime")

# Leaves room in the commit for what follows from the last step, and for starting a job.
_MOST_WRITES = MAX_WRITES * 6 // 10
# Its job and its entry in the backlog. Each tag takes one more, and so does an expiry.
_WRITES_FOR_A_WAITING_RUN = 2


def update_job(change: Change, job: Job) -> Job:
    """Saves the job, then starts or cancels the runs that were waiting for it.

    Returns the job as it ends up: its schedule may hold it or end it in the same commit.
    """
    if not job.incarnation:
        return write_job(change, job)
    if not (schedule := schedule_of(change, job)):
        backlogs.remove_orphaned_entry(change, job)
        if job.status == "pending":
            job = attempts.close(job, "cancelled", "its schedule was deleted", change.now)
        return write_job(change, job)
    before = change.require(Job, job.tenant, job.id)
    entry = backlogs.entry_of(change, schedule, before) if before.hold else None
    write_job(change, job, schedule)
    update_schedule(change, schedule, events.JobChanged(before, job, entry))
    return change.require(Job, job.tenant, job.id)


def update_schedule(change: Change, schedule: Schedule, event: events.Event | None) -> Schedule:
    """Takes the step for the event, and then moves the backlog on as far as the commit has room.

    If more is left, the schedule is due at `continue_at`. With no event, it carries on from there.
    """
    before = change.get(Schedule, schedule.tenant, schedule.id)
    if event:
        schedule = _take_step(change, schedule, event)
    if schedule.backlog.counts or schedule.unwritten or schedule.continue_at:
        schedule = _move_backlog(change, schedule)
    if schedule is not before:
        _save(change, before, schedule)
    return schedule


def _take_step(change: Change, schedule: Schedule, event: events.Event) -> Schedule:
    schedule, effects = step(schedule, event, change.now)
    for effect in effects:
        apply(change, schedule, effect)
    return schedule


def _move_backlog(change: Change, schedule: Schedule) -> Schedule:
    writes = _WRITES_FOR_A_WAITING_RUN + len(schedule.spec.tags) + bool(schedule.spec.expire_after)
    while schedule.unwritten or front_can_move(schedule):
        room = (_MOST_WRITES - len(change.written)) // writes
        if room < 1:
            return replace(schedule, continue_at=min(schedule.continue_at or FOREVER, change.now))
        try:
            event = _next_event(change, schedule, room)
        except Unreadable as damage:
            log.error("the backlog of %s waits: %s", schedule.key, damage)
            return replace(schedule, continue_at=change.now + MINUTE)
        schedule = _take_step(change, schedule, event)
    return replace(schedule, continue_at=None) if schedule.continue_at else schedule


def _next_event(change: Change, schedule: Schedule, room: int) -> events.Event:
    tenant = schedule.tenant
    if schedule.unwritten:
        stored = filter(may_be_stored, schedule.unwritten[:room])
        change.snapshot.fetch(Job.key_of(tenant, run.job_id) for run in stored)
        return events.RoomToWrite(room)
    # Where many runs will leave the backlog in this commit, they are read together.
    ahead = room if schedule.dismissal or schedule.spec.overlap == "allow" else 1
    front = list(islice(backlogs.entries(change, schedule, schedule.backlog, ahead), ahead))
    change.snapshot.fetch(Job.key_of(tenant, run.job_id) for run in front)
    return events.ReachedFront(front[0], change.get(Job, tenant, front[0].job_id))


def _save(change: Change, before: Schedule | None, schedule: Schedule) -> None:
    if difference := (schedule.status == "active") - bool(before and before.status == "active"):
        tenant = tenant_of(change, schedule.tenant)
        change.put(replace(tenant, active_schedules=tenant.active_schedules + difference))
    if schedule.ended == "deleted" and not schedule.backlog:
        change.delete(schedule.key)
    else:
        change.put(schedule)
