"""Finding schedules by a filter, and keeping the index of their tags."""

from collections.abc import Collection
from typing import get_args

from duetime.core.choices import ScheduleStatus
from duetime.core.limits import FOREVER
from duetime.core.models.schedules import ScheduleQuery
from duetime.core.records.actions import users_of
from duetime.core.records.base import Index, Record
from duetime.core.records.schedules import Schedule, ScheduleTag, Work
from duetime.core.times import to_ms
from duetime.service.access import Caller
from duetime.service.change import Change
from duetime.service.lookups import find_action
from duetime.service.ports import Listing


def retag(change: Change, tenant: str, id: str, old: Collection[str], new: Collection[str]) -> None:
    marks = {tag: ScheduleTag.of(tenant, id, tag) for tag in set(old) ^ set(new)}
    change.snapshot.fetch(mark.key for mark in marks.values())
    for tag, mark in marks.items():
        if tag not in new:
            change.delete(mark.key)
        elif not change.exists(mark.key):  # Deleting a damaged schedule leaves its tags behind.
            change.put(mark)


def narrowest_listing(caller: Caller, query: ScheduleQuery) -> tuple[type[Record], Listing]:
    tenant, action = caller.tenant, query.action
    if query.tag:
        return ScheduleTag, Listing(Index.BY_PARENT, [ScheduleTag.listing_of(tenant, query.tag)])
    # The users of a shared action are listed for all tenants together.
    if action and not find_action(caller.runtime.read(), tenant, action, shared=True):
        return Record, Listing(Index.BY_PARENT, [users_of(tenant, action).name])
    statuses = [query.status] if query.status else get_args(ScheduleStatus)
    return Schedule, Listing(Index.BY_OWNER, [Schedule.listing(tenant, s) for s in statuses])


def schedule_key(listed: Record) -> str:
    if isinstance(listed, ScheduleTag | Work):
        return Schedule.key_of(listed.tenant, listed.schedule_id)
    return listed.key


def matches(schedule: Schedule, query: ScheduleQuery) -> bool:
    spec, text = schedule.spec, (query.search or "").strip().casefold()
    return (
        schedule.ended != "deleted"
        and query.status in (None, schedule.status)
        and query.action in (None, spec.action)
        and query.tag in (None, *spec.tags)
        and (not query.due_before or (schedule.next_run_at or FOREVER) < to_ms(query.due_before))
        and (text in schedule.id.casefold() or text in (spec.note or "").casefold())
    )
