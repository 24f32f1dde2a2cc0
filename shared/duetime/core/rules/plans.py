"""What a plan allows, and what a run costs."""

from msgspec.structs import replace

from duetime.core.calendar.cron import Cron
from duetime.core.calendar.steps import CADENCES
from duetime.core.errors import Invalid
from duetime.core.limits import DAY
from duetime.core.models.schedules import ScheduleTerms
from duetime.core.records.accounts import Plan, Tenant
from duetime.core.records.jobs import Charge
from duetime.core.records.schedules import Schedule
from duetime.core.times import to_iso

_SHORTEST_MONTH = 28 * DAY
_PAY_PER_USE = 'or set "billingMode": "usage"'


def over_limit(message: str) -> Invalid:
    return Invalid(message, code="PLAN_LIMIT_EXCEEDED")


def count_breach(plan: Plan, active: int) -> Invalid | None:
    if active <= plan.max_works:
        return None
    allowed = f"{plan.max_works} active schedule{'' if plan.max_works == 1 else 's'}"
    return over_limit(f"the {plan.id} plan allows {allowed}; pause another, or change the plan")


def cadence_breach(plan: Plan, terms: ScheduleTerms) -> Invalid | None:
    if terms.billing_mode == "usage" or _within_cadences(plan, terms):
        return None
    field = "cadence" if terms.cadence else "cron" if terms.cron else "every"
    return Invalid(
        f"the {plan.id} plan doesn't allow {getattr(terms, field)!r} (its cadences: "
        f"{', '.join(plan.cadences) or 'none'}); run less often, {_PAY_PER_USE}",
        field=field,
        code="CADENCE_NOT_ALLOWED",
    )


def _within_cadences(plan: Plan, terms: ScheduleTerms) -> bool:
    if terms.cadence or not plan.fastest:
        return terms.cadence in plan.cadences
    pattern, period = terms.pattern, CADENCES[plan.fastest]
    if isinstance(pattern, Cron):
        return pattern.shortest_gap >= min(period, _SHORTEST_MONTH)
    return pattern.length >= period


def breach(plan: Plan, tenant: Tenant, schedule: Schedule) -> Invalid | None:
    """The check before each run, which is how a downgrade takes effect."""
    if schedule.terms.billing_mode == "usage":
        return None
    active = tenant.active_schedules if schedule.status == "active" else 0
    return cadence_breach(plan, schedule.terms) or count_breach(plan, active)


def charge(plan: Plan, terms: ScheduleTerms) -> Charge:
    mode = terms.billing_mode
    return Charge(mode, plan.usage_price_cents if mode == "usage" else 0)


def spend_first_run(plan: Plan, tenant: Tenant, at: int) -> Tenant | None:
    """Without this allowance, moving `startAt` or making a schedule anew would run it at will."""
    until = _spend(plan, tenant.first_runs_until, at)
    return None if until is None else replace(tenant, first_runs_until=until)


def spend_manual_run(plan: Plan, tenant: Tenant, schedule: Schedule, now: int) -> Tenant:
    """One per schedule and fastest cadence. The tenant's share outlives a deleted schedule."""
    period = CADENCES[plan.fastest or "monthly"]
    own_turn = (schedule.last_manual_at or -period) + period
    until = _spend(plan, tenant.manual_runs_until, now)
    if until is None or now < own_turn:
        when = f"until {to_iso(own_turn)}" if now < own_turn else "for the next period"
        raise over_limit(
            f"the {plan.id} plan allows one manual run or retry for each schedule and "
            f"{plan.fastest} period; wait {when}, {_PAY_PER_USE}"
        )
    return replace(tenant, manual_runs_until=until)


def _spend(plan: Plan, used_until: int, now: int) -> int | None:
    """A bucket of `maxWorks` runs that refills once per fastest cadence."""
    # A little under the cadence, for a February or a day that daylight saving cut short.
    period = CADENCES[plan.fastest or "monthly"] * 9 // 10
    # What was used under a slower plan doesn't count for longer than this one's period.
    used_until = now if used_until > now + period else max(used_until, now)
    until = used_until + period // max(plan.max_works, 1)
    return until if until <= now + period else None
