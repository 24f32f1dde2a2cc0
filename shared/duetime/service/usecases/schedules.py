"""Creating, reading, editing, pausing and deleting schedules."""

import heapq

from msgspec.structs import replace

from duetime.core.bodies import payload_for
from duetime.core.errors import Conflict, Unreadable
from duetime.core.etags import require_match
from duetime.core.limits import FOREVER
from duetime.core.models.base import Deleted, Page, PageQuery
from duetime.core.models.conversion import to_reply, to_stored
from duetime.core.models.patching import patched
from duetime.core.models.schedules import (
    SchedulePatch,
    ScheduleQuery,
    ScheduleRequest,
    ScheduleView,
)
from duetime.core.models.timing import superseded_by
from duetime.core.records import lanes
from duetime.core.records.base import Index, Record
from duetime.core.records.schedules import Schedule, ScheduleSpec, work_of
from duetime.core.rules import events
from duetime.core.times import optional_datetime, to_datetime
from duetime.core.values import known_fields
from duetime.service import documents
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine.transitions import update_schedule
from duetime.service.lookups import own_action, tenant_of
from duetime.service.paging import Source, page
from duetime.service.ports import IndexEntry, Listing
from duetime.service.usecases import schedule_filters, scheduling

_UPCOMING_SCAN = 200


@needs("editor")
def put_schedule(caller: Caller, schedule_id: str, body: ScheduleRequest) -> ScheduleView:
    """Create a schedule, or replace its spec."""
    scheduling.require_enabled(caller.runtime.settings)
    refuse_if_of_work(schedule_id)
    spec = to_stored(ScheduleSpec, body, "payload", "enabled")

    def decide(change: Change) -> ScheduleView:
        _require_match(caller, change, schedule_id)
        action = own_action(change, caller.tenant, spec.action)
        payload = payload_for(action.spec.target, body.payload)
        return _save(change, caller.tenant, schedule_id, spec, payload, body.enabled)

    return scheduling.edit(caller, schedule_id, decide)


@needs("editor")
def patch_schedule(caller: Caller, schedule_id: str, body: SchedulePatch) -> ScheduleView:
    """Change only the fields that are given. Null resets one, and a payload is replaced whole."""
    tenant = caller.tenant
    changes = {name: value for name, value in body.root.items() if name != "payload"}

    def decide(change: Change) -> ScheduleView:
        before = changeable(caller, change, schedule_id)
        spec, request = patched(ScheduleRequest, before.spec, changes, superseded_by(changes))
        payload = None
        if "payload" in body.root:
            target = own_action(change, tenant, spec.action).spec.target
            payload = payload_for(target, body.root["payload"])
        elif spec.action != before.spec.action:
            target = own_action(change, tenant, spec.action).spec.target
            payload_for(target, documents.value_of(change, tenant, before.payload))
        return _save(change, tenant, schedule_id, spec, payload, request.enabled)

    return scheduling.edit(caller, schedule_id, decide)


@needs("viewer")
def get_schedule(caller: Caller, schedule_id: str) -> ScheduleView:
    """Read a schedule."""
    change = caller.runtime.read()
    return _view(change, scheduling.existing(change, caller.tenant, schedule_id))


@needs("viewer")
def list_schedules(caller: Caller, query: ScheduleQuery) -> Page[ScheduleView]:
    """List schedules by id."""
    scheduling.require_enabled(caller.runtime.settings)

    def view(change: Change, listed: Record) -> ScheduleView | None:
        schedule = change.read(schedule_filters.schedule_key(listed))
        if isinstance(schedule, Schedule) and schedule_filters.matches(schedule, query):
            return _view(change, schedule)
        return None

    def related(listed: Record) -> list[str]:
        if not isinstance(listed, Schedule):
            return [schedule_filters.schedule_key(listed)]
        return _blobs(listed) if schedule_filters.matches(listed, query) else []

    kind, listing = schedule_filters.narrowest_listing(caller, query)
    return page(caller.runtime, kind, Source(listing), query, view, related)


@needs("viewer")
def upcoming_schedules(caller: Caller, limit: int) -> list[ScheduleView]:
    """The schedules that fire next, from the head of each lane of the due index."""
    store, own = caller.runtime.store, Schedule.key_of(caller.tenant, "")
    names = store.lanes(f"{lanes.SCHEDULES}/{caller.tenant}/")
    heads = (entry for lane in names for entry in store.due(lane, FOREVER, None, _UPCOMING_SCAN))
    entries = heapq.nsmallest(limit, (entry for entry in heads if entry.key.startswith(own)))

    def view(change: Change, schedule: Schedule) -> ScheduleView | None:
        return _view(change, schedule) if schedule.status == "active" else None

    source = Source(Listing(Index.BY_OWNER, []), entries)
    return page(caller.runtime, Schedule, source, PageQuery(limit=limit), view, _blobs).items


@needs("editor")
def pause_schedule(caller: Caller, schedule_id: str) -> ScheduleView:
    """Stop firing, and hold the jobs that are waiting."""
    return _switch(caller, schedule_id, events.Paused())


@needs("editor")
def resume_schedule(caller: Caller, schedule_id: str) -> ScheduleView:
    """Fire again from the next occurrence, and release the jobs that were held."""
    return _switch(caller, schedule_id, events.Resumed())


@needs("editor")
def delete_schedule(caller: Caller, schedule_id: str) -> Deleted:
    """Delete a schedule, and cancel the jobs that are waiting."""

    def decide(change: Change) -> Deleted:
        scheduling.require_enabled(change.settings)
        refuse_if_of_work(schedule_id)
        if caller.if_match:
            changeable(caller, change, schedule_id)
        if not delete(caller, change, schedule_id):
            raise Schedule.not_found(schedule_id)
        return Deleted()

    return scheduling.end(caller, schedule_id, decide)


def delete(caller: Caller, change: Change, schedule_id: str) -> bool:
    """Deletes the schedule even if it is damaged. False if there is none."""
    try:
        schedule = change.get(Schedule, caller.tenant, schedule_id)
    except Unreadable:
        _delete_damaged(caller, change, Schedule.key_of(caller.tenant, schedule_id))
        return True
    if not schedule or schedule.ended == "deleted":
        return False
    schedule_filters.retag(change, caller.tenant, schedule_id, schedule.spec.tags, ())
    update_schedule(change, schedule, events.Ended("deleted"))
    return True


def _delete_damaged(caller: Caller, change: Change, key: str) -> None:
    """Only its listing can tell whether it took one of the plan's places."""
    active = Listing(Index.BY_OWNER, [Schedule.listing(caller.tenant, "active")])
    just_before = IndexEntry(0, key[:-1] + chr(ord(key[-1]) - 1) + "~")
    if IndexEntry(0, key) in caller.runtime.store.list(active, just_before, 1):
        tenant = tenant_of(change, caller.tenant)
        change.put(replace(tenant, active_schedules=tenant.active_schedules - 1))
    change.delete(key)


def changeable(caller: Caller, change: Change, schedule_id: str) -> Schedule:
    """The schedule, if it is no work's and is the version that the caller expects."""
    schedule = scheduling.existing(change, caller.tenant, schedule_id)
    refuse_if_of_work(schedule_id)
    _require_match(caller, change, schedule_id)
    return schedule


def refuse_if_of_work(schedule_id: str) -> None:
    if work := work_of(schedule_id):
        raise Conflict(f"{schedule_id} belongs to a work; change it at /works/{work}/schedule")


def _require_match(caller: Caller, change: Change, schedule_id: str) -> None:
    schedule = change.get(Schedule, caller.tenant, schedule_id)
    etag = schedule.etag if schedule and schedule.ended != "deleted" else None
    require_match(caller.if_match, etag, f"the schedule {schedule_id}")


def _save(
    change: Change,
    tenant: str,
    id: str,
    spec: ScheduleSpec,
    payload: bytes | None,
    enabled: bool | None,
) -> ScheduleView:
    before = change.get(Schedule, tenant, id)
    schedule_filters.retag(change, tenant, id, before.spec.tags if before else (), spec.tags)
    return _view(change, scheduling.save(change, tenant, id, spec, payload, enabled))


def _switch(caller: Caller, schedule_id: str, event: events.Event) -> ScheduleView:
    def decide(change: Change) -> ScheduleView:
        schedule = changeable(caller, change, schedule_id)
        return _view(change, scheduling.update(change, schedule, event))

    return scheduling.change_schedule(caller, schedule_id, decide)


def _blobs(schedule: Schedule) -> list[str]:
    return documents.blob_keys(schedule.tenant, schedule.payload)


def _view(change: Change, schedule: Schedule) -> ScheduleView:
    spec = schedule.spec
    grace = change.settings.grace_seconds if spec.grace_seconds is None else spec.grace_seconds
    return to_reply(
        ScheduleView,
        spec,
        etag=schedule.etag,
        grace_seconds=grace,
        spec=known_fields(spec),
        anchor=to_datetime(schedule.anchor),
        payload=documents.value_of(change, schedule.tenant, schedule.payload),
        enabled=not (schedule.paused or schedule.ended),
        schedule_id=schedule.id,
        work_id=schedule.work_id,
        status=schedule.status,
        status_reason=scheduling.status_reason(change, schedule),
        description=spec.describe(schedule.anchor),
        next_run_at=optional_datetime(schedule.next_run_at),
        last_run_at=optional_datetime(schedule.last_run_at),
        last_run_status=schedule.last_run_status,
        failure_count=schedule.failure_count,
        run_count=schedule.run_count,
        created_at=to_datetime(schedule.created_at),
        default_grace_seconds=change.settings.grace_seconds,
    )
