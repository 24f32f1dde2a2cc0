"""What plain schedules and the schedules of works share: saving a change within the plan."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from duetime.core.calendar.never_fires import refuse_if_never_fires
from duetime.core.errors import TRANSIENT, Invalid, Unavailable, Unreadable
from duetime.core.ids import random_id
from duetime.core.records.base import Index
from duetime.core.records.documents import Document
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule, ScheduleSpec
from duetime.core.rules import events, next_run, plans
from duetime.core.settings import Settings
from duetime.service import documents
from duetime.service.access import Caller
from duetime.service.change import Change
from duetime.service.engine.apply import with_action_of
from duetime.service.engine.maintenance import damage
from duetime.service.engine.transitions import update_job, update_schedule
from duetime.service.lookups import account_of, plan_of, schedule_of, tenant_of
from duetime.service.paging import MAX_SCAN
from duetime.service.ports import Listing

T = TypeVar("T")


def require_enabled(settings: Settings) -> None:
    if not settings.schedules_enabled:
        raise Invalid(
            "schedules are turned off here; the operator can set SCHEDULED_UPDATES_ENABLED=true",
            code="SCHEDULES_DISABLED",
        )


def existing(change: Change, tenant: str, schedule_id: str) -> Schedule:
    require_enabled(change.settings)
    schedule = change.get(Schedule, tenant, schedule_id)
    if not schedule or schedule.ended == "deleted":
        raise Schedule.not_found(schedule_id)
    return schedule


def change_schedule(caller: Caller, schedule_id: str, decide: Callable[[Change], T]) -> T:
    """Commits the change, and then whatever work on the backlog didn't fit in with it."""

    def unfinished(change: Change) -> Schedule | None:
        with suppress(Unreadable):  # It can still be deleted.
            schedule = change.get(Schedule, caller.tenant, schedule_id)
            if schedule and schedule.continue_at and schedule.continue_at <= change.now:
                return schedule
        return None

    def carry_on(change: Change) -> bool:
        if schedule := unfinished(change):
            update_schedule(change, schedule, None)
        return unfinished(change) is not None

    def attempt(change: Change) -> tuple[list[T], bool]:
        # An ended schedule must be rid of its jobs before another takes its id.
        if (schedule := unfinished(change)) and schedule.ended:
            return [], carry_on(change)
        return [decide(change)], unfinished(change) is not None

    done: list[T] = []
    more = False
    while not done:
        done, more = caller.runtime.change(attempt)
    # If this fails, the change is made and the schedule is due, so the engine does the rest.
    with suppress(*TRANSIENT):
        while more:
            more = caller.runtime.change(carry_on)
    return done[0]


def save(
    change: Change,
    tenant: str,
    id: str,
    spec: ScheduleSpec,
    payload: bytes | None,
    enabled: bool | None,
    uses_shared_action: bool = False,
) -> Schedule:
    """Edits the schedule, or makes it if there is none. With no payload, it keeps its own."""
    schedule = change.get(Schedule, tenant, id)
    _check_timing(spec, schedule, change.now)
    if payload is None:
        document = change.require(Schedule, tenant, id).payload
    else:
        document = payload_document(change, tenant, schedule, payload)
    schedule = schedule or Schedule(
        tenant=tenant,
        id=id,
        incarnation=random_id(),
        created_at=change.now,
        spec=spec,
        payload=document,
        anchor=spec.anchor(change.now),
    )
    return update(change, schedule, events.Edited(spec, document, uses_shared_action, enabled))


def payload_document(
    change: Change, tenant: str, schedule: Schedule | None, payload: bytes
) -> Document:
    """The one that the schedule has, if that holds the same text."""
    if schedule and not schedule.ended:
        with suppress(Unreadable):
            if documents.text_of(change, tenant, schedule.payload) == payload:
                return schedule.payload
    return documents.keep(change, tenant, payload)


def update(change: Change, schedule: Schedule, event: events.Event) -> Schedule:
    """Takes a user's step, which is refused if the plan doesn't allow where it leads."""
    before = change.get(Schedule, schedule.tenant, schedule.id)
    account = account_of(change, schedule.tenant)
    schedule = update_schedule(change, schedule, event)
    if account and not schedule.ended:
        _check_plan(change, account, before, schedule)
    return schedule


def end(caller: Caller, schedule_id: str, decide: Callable[[Change], T]) -> T:
    """For a change that cancels or deletes the schedule."""
    try:
        schedule = caller.runtime.read().get(Schedule, caller.tenant, schedule_id)
        untracked = schedule is not None and schedule.alongside > schedule.running_alongside
    except Unreadable:
        untracked = True
    result = change_schedule(caller, schedule_id, decide)
    if (
        caller.runtime.change(partial(damage.drop_if_stuck, caller.tenant, schedule_id))
        or untracked
    ):
        _update_untracked_jobs(caller, schedule_id)
    return result


def edit(caller: Caller, schedule_id: str, decide: Callable[[Change], T]) -> T:
    """For a change that may give the schedule another action."""

    def attempt(change: Change) -> tuple[T, bool]:
        before = change.get(Schedule, caller.tenant, schedule_id)
        result, after = decide(change), change.require(Schedule, caller.tenant, schedule_id)
        redirected = before is not None and before.spec.action != after.spec.action
        return result, redirected and after.alongside > after.running_alongside

    result, untracked = change_schedule(caller, schedule_id, attempt)
    if untracked:
        _update_untracked_jobs(caller, schedule_id)
    return result


def status_reason(change: Change, schedule: Schedule) -> str | None:
    if schedule.status == "completed":
        spent = next_run.reached_max_runs(schedule)
        return "it has reached maxRuns" if spent else "no occurrence is left"
    rationed = schedule.next_at and plans.needs_first_run(schedule)
    if not rationed or not (account := account_of(change, schedule.tenant)):
        return schedule.reason
    if plans.spend_first_run(account.plan, account.tenant, schedule.next_at or 0):
        return None
    return f"the next occurrence will be skipped: {plans.no_first_run(account.plan)}"


def check_count(change: Change, tenant: str, before: Schedule | None) -> None:
    """For a schedule that is to be active, ahead of the other checks."""
    plan = plan_of(change, tenant)
    active = tenant_of(change, tenant).active_schedules + 1
    already_counted = before is not None and before.status == "active"
    if plan and not already_counted and (breach := plans.count_breach(plan, active)):
        raise breach


def _check_timing(spec: ScheduleSpec, before: Schedule | None, now: int) -> None:
    """Refuses a timing that would never fire. Saving one again stays safe after its last time."""
    if not before or before.ended:
        refuse_if_never_fires(spec, spec.anchor(now), now)
    elif not before.spec.same_times_as(spec):
        refuse_if_never_fires(spec, next_run.anchor_after_edit(before, spec, now), now)


def _check_plan(
    change: Change, account: events.Account, before: Schedule | None, schedule: Schedule
) -> None:
    """Activating a schedule writes its tenant, so of two that race for one place, one loses."""
    plan, spec = account.plan, schedule.spec
    old = before.spec if before and not before.ended else None
    activated = schedule.status == "active" and not (before and before.status == "active")
    if activated and (breach := plans.count_breach(plan, account.tenant.active_schedules + 1)):
        raise breach
    retimed = not old or old.pattern != spec.pattern
    if (schedule.status == "active" or retimed) and (
        breach := plans.cadence_breach(plan, spec, schedule.anchor)
    ):
        raise breach
    if old and (old.billing_mode, spec.billing_mode) == ("usage", "subscription"):
        tenant = tenant_of(change, schedule.tenant)
        change.put(plans.spend_on_leaving_usage(plan, tenant, schedule, change.now))


def _update_untracked_jobs(caller: Caller, schedule_id: str) -> None:
    """Jobs that the schedule only counted learn of its end or its new action when they are next
    looked at. That can be long for those that wait at a gate, so this does it sooner."""

    def update_one(key: str, change: Change) -> None:
        job = change.read(key)
        if not isinstance(job, Job) or job.status != "pending":
            return
        if not (schedule := schedule_of(change, job)) or schedule.ended:
            update_job(change, job)  # This cancels it.
        elif not job.hold and (moved := with_action_of(schedule, job)) is not job:
            update_job(change, replace(moved, parked=False))

    name = Job.listing(caller.tenant, "of", schedule_id)
    with suppress(Unavailable):
        entries = caller.runtime.store.list(Listing(Index.BY_PARENT, [name], True), None, MAX_SCAN)
        keys = [entry.key for entry in entries]
        caller.runtime.changes([partial(update_one, key) for key in keys], keys)
