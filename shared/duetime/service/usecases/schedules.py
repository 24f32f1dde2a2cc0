"""Creating, reading, pausing and deleting schedules, and previewing their times."""

import heapq
from itertools import islice
from typing import get_args

from duetime.core.calendar.cron import Cron
from duetime.core.errors import Conflict, Invalid, shown
from duetime.core.limits import FOREVER
from duetime.core.models.base import Deleted, Page, PageQuery
from duetime.core.models.schedules import (
    Preview,
    PreviewRequest,
    ScheduleQuery,
    ScheduleRequest,
    ScheduleStatus,
    ScheduleTerms,
    ScheduleView,
    Timing,
)
from duetime.core.models.targets import payload_limit
from duetime.core.payloads import encode_payload
from duetime.core.records.jobs import SCHEDULE_LANES
from duetime.core.records.schedules import Schedule, work_of
from duetime.core.times import optional_datetime, to_datetime, to_ms
from duetime.service import documents
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.lookups import own_action
from duetime.service.paging import Source, page
from duetime.service.ports import Listing
from duetime.service.usecases import scheduling

_UPCOMING_SCAN = 200


@needs("editor")
def put_schedule(caller: Caller, schedule_id: str, body: ScheduleRequest) -> ScheduleView:
    """Create a schedule, or replace its terms."""
    scheduling.require_enabled(caller.runtime.settings)
    refuse_if_of_work(schedule_id)
    given = body.model_fields_set - {"payload", "enabled"}
    terms = ScheduleTerms.model_validate({name: getattr(body, name) for name in given})

    def rule(change: Change) -> ScheduleView:
        action = own_action(change, caller.tenant, terms.action)
        payload = encode_payload(body.payload, limit=payload_limit(action.terms.target))
        before = change.get(Schedule, caller.tenant, schedule_id)
        # Saving a schedule again stays safe after its last year has passed.
        if not before or (before.terms.cron, before.terms.timezone) != (terms.cron, terms.timezone):
            _refuse_if_never_again(terms, change.now)
        new = scheduling.revised(change, caller.tenant, schedule_id, terms, payload, body.enabled)
        return _view(change, scheduling.save(change, new))

    return scheduling.change_schedule(caller, schedule_id, rule)


@needs("viewer")
def get_schedule(caller: Caller, schedule_id: str) -> ScheduleView:
    """Read a schedule."""
    change = caller.runtime.read()
    return _view(change, scheduling.existing(change, caller.tenant, schedule_id))


@needs("viewer")
def list_schedules(caller: Caller, query: ScheduleQuery) -> Page[ScheduleView]:
    """List schedules by id."""
    scheduling.require_enabled(caller.runtime.settings)
    statuses = [query.status] if query.status else get_args(ScheduleStatus)
    source = Source(Listing(0, [Schedule.listing(caller.tenant, status) for status in statuses]))
    before = query.due_before and to_ms(query.due_before)

    def view(change: Change, schedule: Schedule) -> ScheduleView | None:
        wanted = not before or (schedule.next_run_at or FOREVER) < before
        return _view(change, schedule) if wanted else None

    return page(caller.runtime, Schedule, source, query, view, _blobs)


@needs("viewer")
def upcoming_schedules(caller: Caller, limit: int) -> list[ScheduleView]:
    """The schedules that fire next, from the head of each lane of the due index."""
    store, own = caller.runtime.store, Schedule.key_of(caller.tenant, "")
    lanes = store.lanes(f"{SCHEDULE_LANES}/{caller.tenant}/")
    heads = (hit for lane in lanes for hit in store.due(lane, FOREVER, None, _UPCOMING_SCAN))
    hits = heapq.nsmallest(limit, (hit for hit in heads if hit.key.startswith(own)))

    def view(change: Change, schedule: Schedule) -> ScheduleView | None:
        return _view(change, schedule) if schedule.status == "active" else None

    source = Source(Listing(0, []), hits)
    return page(caller.runtime, Schedule, source, PageQuery(limit=limit), view, _blobs).items


@needs("editor")
def pause_schedule(caller: Caller, schedule_id: str) -> ScheduleView:
    """Stop firing, and hold the jobs that are waiting."""
    return _switch(caller, schedule_id, enabled=False)


@needs("editor")
def resume_schedule(caller: Caller, schedule_id: str) -> ScheduleView:
    """Fire again from the next occurrence, and release the jobs that were held."""
    return _switch(caller, schedule_id, enabled=True)


@needs("editor")
def delete_schedule(caller: Caller, schedule_id: str) -> Deleted:
    """Delete a schedule, and cancel the jobs that are waiting."""

    def rule(change: Change) -> Deleted:
        scheduling.end(change, changeable(change, caller.tenant, schedule_id), deleted=True)
        return Deleted()

    return scheduling.change_schedule(caller, schedule_id, rule)


@needs("viewer")
def preview(caller: Caller, body: PreviewRequest) -> Preview:
    """The times after `after` at which a schedule with this timing would fire."""
    scheduling.require_enabled(caller.runtime.settings)
    now = caller.runtime.clock.now()
    after = to_ms(body.after) if body.after else now
    _refuse_if_never_again(body, min(after, now))
    anchor = body.anchor(after)
    recurrence, runs_left = body.recurrence(anchor), body.max_runs or FOREVER
    if body.start_at and (first := next(recurrence.after(min(after, now) - 1), None)):
        runs_left = max(runs_left - recurrence.count(first, after)[0], 0)
    times = islice(recurrence.after(after), min(body.count, runs_left))
    return Preview(description=body.describe(anchor), times=list(map(to_datetime, times)))


def changeable(change: Change, tenant: str, schedule_id: str) -> Schedule:
    schedule = scheduling.existing(change, tenant, schedule_id)
    refuse_if_of_work(schedule_id)
    return schedule


def refuse_if_of_work(schedule_id: str) -> None:
    if work := work_of(schedule_id):
        raise Conflict(f"{schedule_id} belongs to a work; change it at /works/{work}/schedule")


def _refuse_if_never_again(timing: Timing, now: int) -> None:
    """A cron can match dates and still never fire, whatever its bounds."""
    unbounded = timing.model_copy(update={"start_at": None, "end_at": None}).recurrence(now)
    if not isinstance(cron := unbounded.pattern, Cron) or next(unbounded.after(now), None):
        return
    if cron.years and not next(cron.walls(unbounded.clock.wall(now), 1), None):
        cause = "its times are past; change the year field"
    else:
        cause = f"the clocks in {timing.timezone} skip all its times; change the hour field"
    raise Invalid(f"cron: {shown(timing.cron)} never fires, as {cause}", field="cron")


def _switch(caller: Caller, schedule_id: str, enabled: bool) -> ScheduleView:
    def rule(change: Change) -> ScheduleView:
        schedule = changeable(change, caller.tenant, schedule_id)
        switched = scheduling.switched(schedule, enabled, change.now)
        return _view(change, scheduling.save(change, switched))

    return scheduling.change_schedule(caller, schedule_id, rule)


def _blobs(schedule: Schedule) -> list[str]:
    return documents.blob_keys(schedule.tenant, schedule.payload)


def _view(change: Change, schedule: Schedule) -> ScheduleView:
    terms = schedule.terms
    grace = change.settings.grace_seconds if terms.grace_seconds is None else terms.grace_seconds
    return ScheduleView.model_construct(
        **{**vars(terms), "grace_seconds": grace},
        payload=documents.value_of(change, schedule.tenant, schedule.payload),
        enabled=not (schedule.paused or schedule.ended),
        schedule_id=schedule.id,
        work_id=schedule.work_id,
        status=schedule.status,
        status_reason=scheduling.status_reason(change, schedule),
        description=terms.describe(schedule.anchor),
        next_run_at=optional_datetime(schedule.next_run_at),
        last_run_at=optional_datetime(schedule.last_run_at),
        last_run_status=schedule.last_run_status,
        failure_count=schedule.failure_count,
        run_count=schedule.run_count,
        created_at=to_datetime(schedule.created_at),
        default_grace_seconds=change.settings.grace_seconds,
    )
