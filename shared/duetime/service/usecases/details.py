"""What the console shows beside a record, and the API's reply for it doesn't hold."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from duetime.core.errors import Unreadable
from duetime.core.limits import MAX_BACKFILL, MAX_PAGE
from duetime.core.models.schedules import BackfillRequest
from duetime.core.records.actions import ECHO, SHARED_ACTIONS, Action
from duetime.core.records.base import Index, R, Record, split_key
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule, Work, work_of
from duetime.core.times import to_ms
from duetime.service.access import Caller, needs
from duetime.service.lookups import plan_of
from duetime.service.ports import Listing
from duetime.service.usecases import job_controls


class Pricing(NamedTuple):
    plan: str
    # What each successful run costs under usage billing.
    cents: int


@needs("viewer")
def pricing(caller: Caller) -> Pricing | None:
    """None for a tenant with no plan, which is never charged."""
    plan = plan_of(caller.runtime.read(), caller.tenant)
    return Pricing(plan.id, plan.usage_price_cents) if plan else None


@needs("viewer")
def retry_cents(caller: Caller, job_id: str) -> int:
    change = caller.runtime.read()
    return job_controls.retry_cents(change, change.require(Job, caller.tenant, job_id))


@needs("viewer")
def backfill_times(caller: Caller, schedule_id: str, period: BackfillRequest) -> list[int]:
    """The occurrences that a backfill of this period would run."""
    change = caller.runtime.read()
    recurrence = change.require(Schedule, caller.tenant, schedule_id).recurrence
    return recurrence.between(to_ms(period.start), min(to_ms(period.to), change.now), MAX_BACKFILL)


@needs("viewer")
def backfill_left(caller: Caller, schedule_id: str) -> int:
    """How many of the schedule's waiting jobs are a backfill's, or were retried by hand."""
    schedule = caller.runtime.read().require(Schedule, caller.tenant, schedule_id)
    current = schedule.current
    has_turn = current and current.origin == "backfill" and current.state != "running"
    return sum(each.counts.get("backfill", 0) for each in (schedule.backlog, schedule.held)) + bool(
        has_turn
    )


@needs("viewer")
def retrying_job(caller: Caller, schedule_id: str) -> str | None:
    """The id of the job that has the schedule's turn, if it has failed and awaits a retry."""
    schedule = caller.runtime.read().get(Schedule, caller.tenant, schedule_id)
    current = schedule.current if schedule else None
    return current.job_id if current and current.state == "retry" else None


@needs("viewer")
def action_names(caller: Caller, with_shared: bool = False) -> list[str]:
    """The actions to choose from, read from the index alone. Only works may use a shared one."""
    listings = [Listing(Index.BY_OWNER, [Action.listing(caller.tenant)])]
    listings += [Listing(Index.BY_PARENT, [SHARED_ACTIONS])] if with_shared else []
    entries = (
        entry for each in listings for entry in caller.runtime.store.list(each, None, MAX_PAGE)
    )
    return [*dict.fromkeys(split_key(entry.key).id for entry in entries), ECHO.id]


@needs("viewer")
def stored(caller: Caller, kind: type[Record], ids: Iterable[str | None]) -> set[str]:
    """Those of these ids whose records have neither expired nor been deleted."""
    return set(read_many(caller, kind, ids))


@needs("viewer")
def schedule_titles(caller: Caller, schedule_ids: Iterable[str | None]) -> dict[str, str]:
    """What to call each of these schedules that still exists. A work's goes by the work's name."""
    ids = set(schedule_ids)
    works = read_many(caller, Work, map(work_of, ids))
    schedules = read_many(caller, Schedule, (id for id in ids if not work_of(id)))
    titles = {id: id for id, schedule in schedules.items() if schedule.ended != "deleted"}
    return titles | {work.schedule_id: work.name or work.id for work in works.values()}


def read_many(caller: Caller, kind: type[R], ids: Iterable[str | None]) -> dict[str, R]:
    """The tenant's records with these ids."""
    return {record.id: record for record in _read(caller, kind, [], ids)}


def read_head(
    caller: Caller, kind: type[R], listing: Listing, limit: int, more_ids: Iterable[str | None] = ()
) -> list[R]:
    """The first records of a listing, and those with these ids. Any may have left it since."""
    entries = caller.runtime.store.list(listing, None, limit)
    return _read(caller, kind, [entry.key for entry in entries], more_ids)


def _read(caller: Caller, kind: type[R], keys: list[str], ids: Iterable[str | None]) -> list[R]:
    wanted = dict.fromkeys([*keys, *(kind.key_of(caller.tenant, id) for id in ids if id)])
    change, records = caller.runtime.read(wanted), []
    for key in wanted:
        with suppress(Unreadable):  # One damaged record must not hide the rest.
            records.append(change.read(key))
    return [record for record in records if isinstance(record, kind)]
