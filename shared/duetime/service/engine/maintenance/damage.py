"""Freeing a schedule from the damaged records of its jobs and its backlog."""

from functools import partial
from typing import get_args

from duetime.core.choices import ScheduleStatus
from duetime.core.records.base import Index
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules.events import CurrentJobErased, Recounted
from duetime.service.change import Change
from duetime.service.engine.transitions import update_schedule
from duetime.service.paging import everything
from duetime.service.ports import Listing
from duetime.service.runtime import Runtime


def free_turn_of(runtime: Runtime, tenant: str, job_id: str) -> None:
    """A damaged job can't say whose it was, so each of the tenant's schedules is asked."""
    names = [Schedule.listing(tenant, status) for status in get_args(ScheduleStatus)]
    for schedule in everything(runtime, Schedule, Listing(Index.BY_OWNER, names)):
        if schedule.current and schedule.current.job_id == job_id:
            runtime.change(partial(_free_turn, schedule.key, job_id))
        elif schedule.running_alongside:
            runtime.change(partial(_recount, runtime, schedule.key))


def drop_if_stuck(tenant: str, schedule_id: str, change: Change) -> bool:
    """A deleted schedule whose backlog has met a damaged record goes without working it off."""
    schedule = change.read_if_sound(Schedule.key_of(tenant, schedule_id))
    if not isinstance(schedule, Schedule) or schedule.ended != "deleted":
        return False
    if stuck := (schedule.continue_at or 0) > change.now:
        change.delete(schedule.key)
    return stuck


def _free_turn(key: str, job_id: str, change: Change) -> None:
    schedule = change.read(key)
    if isinstance(schedule, Schedule) and schedule.current and schedule.current.job_id == job_id:
        update_schedule(change, schedule, CurrentJobErased())


def _recount(runtime: Runtime, key: str, change: Change) -> None:
    """A job that is counted as running for ever would block any `overlap` but `allow`."""
    if not isinstance(schedule := change.read(key), Schedule):
        return
    listing = Listing(Index.BY_OWNER, [Job.listing(schedule.tenant, "running")])
    jobs = everything(runtime, Job, listing)
    running = {job.id for job in jobs if job.incarnation == schedule.incarnation}
    count = len(running - {schedule.current and schedule.current.job_id})
    if count < schedule.running_alongside:
        update_schedule(change, schedule, Recounted(count))
