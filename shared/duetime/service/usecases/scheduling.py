"""The steps that change a schedule, shared by plain schedules and the schedules of works."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from duetime.core.errors import Contended, Invalid, Unavailable
from duetime.core.ids import random_id
from duetime.core.records.schedules import Schedule, ScheduleSpec
from duetime.core.rules import plans, schedules
from duetime.core.settings import Settings
from duetime.service import documents
from duetime.service.access import Caller
from duetime.service.change import Change
from duetime.service.engine import saving, turns
from duetime.service.lookups import plan_of, tenant_of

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


def change_schedule(caller: Caller, schedule_id: str, rule: Callable[[Change], T]) -> T:
    """Commits the rule, and then whatever moves on the schedule's jobs didn't fit with it."""

    def unsettled(change: Change) -> Schedule | None:
        schedule = change.get(Schedule, caller.tenant, schedule_id)
        return schedule if schedule and schedule.unsettled_at else None

    def carry_on(change: Change) -> bool:
        return (schedule := unsettled(change)) is not None and turns.advance(change, schedule)

    def attempt(change: Change) -> tuple[list[T], bool]:
        # An ended schedule must be rid of its jobs before another takes its id.
        if (schedule := unsettled(change)) and schedule.ended:
            return [], carry_on(change)
        return [rule(change)], unsettled(change) is not None

    done: list[T] = []
    more = False
    while not done:
        done, more = caller.runtime.change(attempt)
    try:
        while more:
            more = caller.runtime.change(carry_on)
    except (Unavailable, Contended):
        pass  # The change is made, and the schedule is due: the engine does the rest.
    return done[0]


def revised(
    change: Change, tenant: str, id: str, spec: ScheduleSpec, payload: bytes, enabled: bool | None
) -> Schedule:
    """The schedule with this spec, made if there is none. It is not saved yet."""
    now, before = change.now, change.get(Schedule, tenant, id)
    if before and not before.ended:
        schedule = with_payload(change, schedules.edit(before, spec, now), payload)
    else:
        schedule = Schedule(
            tenant=tenant,
            id=id,
            incarnation=random_id(),
            created_at=now,
            spec=spec,
            payload=documents.keep(change, tenant, payload),
            anchor=spec.anchor(now),
        )
        schedule = schedules.start(schedule, now)
    # Saving `enabled: false` again is not a further pause, which would hold a backfill.
    unchanged = enabled is None or enabled != schedule.paused
    return schedule if unchanged else switched(schedule, bool(enabled), now)


def switched(schedule: Schedule, enabled: bool, now: int) -> Schedule:
    return schedules.resume(schedule, now) if enabled else schedules.pause(schedule, "paused")


def with_payload(change: Change, schedule: Schedule, payload: bytes) -> Schedule:
    if documents.text_of(change, schedule.tenant, schedule.payload) == payload:
        return schedule
    documents.discard(change, schedule.tenant, schedule.payload, shared=True)
    return replace(schedule, payload=documents.keep(change, schedule.tenant, payload))


def save(change: Change, schedule: Schedule) -> Schedule:
    """Saves a user's change if the plan allows it, and lets the waiting jobs move."""
    before = change.get(Schedule, schedule.tenant, schedule.id)
    _check_plan(change, before, schedule)
    if before and before.next_at != schedule.next_at:
        deed = schedule.ended or ("paused" if schedule.paused else "edited")
        used = saving.skip_overdue(change, before, deed).last_occurrence
        if used != before.last_occurrence:
            schedule = schedules.aim(replace(schedule, last_occurrence=used), change.now)
    turns.advance(change, saving.save_schedule(change, schedule))
    return change.get(Schedule, schedule.tenant, schedule.id) or schedule


def end(change: Change, schedule: Schedule, deleted: bool) -> Schedule:
    if not schedule.ended:
        documents.discard(change, schedule.tenant, schedule.payload, shared=True)
    ended = "deleted" if deleted else "cancelled"
    return save(change, replace(schedule, ended=ended, next_at=None, reason=None))


def status_reason(change: Change, schedule: Schedule) -> str | None:
    if schedule.status == "completed":
        return "it has reached maxRuns" if schedules.spent(schedule) else "no occurrence is left"
    rationed = not schedule.established and schedule.spec.billing_mode == "subscription"
    if not schedule.next_at or not rationed or not (plan := plan_of(change, schedule.tenant)):
        return schedule.reason
    if plans.spend_first_run(plan, tenant_of(change, schedule.tenant), schedule.next_at):
        return None
    return f"the next occurrence will be skipped: {plans.no_first_run(plan)}"


def check_count(change: Change, tenant: str, before: Schedule | None) -> None:
    """For a schedule that is to be active. Saving it writes the tenant, which settles any race."""
    plan = plan_of(change, tenant)
    active = tenant_of(change, tenant).active_schedules + 1
    already_counted = before is not None and before.status == "active"
    if plan and not already_counted and (breach := plans.count_breach(plan, active)):
        raise breach


def _check_plan(change: Change, before: Schedule | None, schedule: Schedule) -> None:
    if schedule.ended or not (plan := plan_of(change, schedule.tenant)):
        return
    spec, old = schedule.spec, before.spec if before and not before.ended else None
    if schedule.status == "active":
        check_count(change, schedule.tenant, before)
    retimed = not old or old.pattern != spec.pattern
    if (schedule.status == "active" or retimed) and (breach := plans.cadence_breach(plan, spec)):
        raise breach
    if old and (old.billing_mode, spec.billing_mode) == ("usage", "subscription"):
        tenant = tenant_of(change, schedule.tenant)
        change.put(plans.spend_on_leaving_usage(plan, tenant, schedule, change.now))
