"""What a plan allows, and what a run costs."""

from msgspec.structs import replace

from duetime.core.calendar.steps import CADENCES
from duetime.core.errors import Invalid, shown
from duetime.core.limits import MINUTE
from duetime.core.records.accounts import Plan, Tenant
from duetime.core.records.jobs import Charge
from duetime.core.records.schedules import Schedule, ScheduleSpec
from duetime.core.times import to_iso

_PAY_PER_USE = 'or set "billingMode": "usage"'


def over_limit(message: str) -> Invalid:
    return Invalid(message, code="PLAN_LIMIT_EXCEEDED")


def count_breach(plan: Plan, active: int) -> Invalid | None:
    if active <= plan.max_works:
        return None
    allowed = f"{plan.max_works} active schedule{'' if plan.max_works == 1 else 's'}"
    return over_limit(f"the {plan.id} plan allows {allowed}; pause another, or change the plan")


def cadence_breach(plan: Plan, spec: ScheduleSpec, anchor: int) -> Invalid | None:
    if spec.billing_mode == "usage" or _within_cadences(plan, spec, spec.anchor(anchor)):
        return None
    field = spec.pattern_field
    return Invalid(
        f"the {plan.id} plan doesn't allow {shown(getattr(spec, field))} (its cadences: "
        f"{', '.join(plan.cadences) or 'none'}); run less often, {_PAY_PER_USE}",
        field=field,
        code="CADENCE_NOT_ALLOWED",
    )


def _within_cadences(plan: Plan, spec: ScheduleSpec, anchor: int) -> bool:
    if spec.cadence or not plan.fastest:
        return spec.cadence in plan.cadences
    return spec.shortest_gap(anchor) >= CADENCES[plan.fastest]


def breach(plan: Plan, tenant: Tenant, schedule: Schedule) -> Invalid | None:
    """The check before each run, which is how a downgrade takes effect."""
    if schedule.spec.billing_mode == "usage":
        return None
    active = tenant.active_schedules if schedule.status == "active" else 0
    return cadence_breach(plan, schedule.spec, schedule.anchor) or count_breach(plan, active)


def charge(plan: Plan, spec: ScheduleSpec) -> Charge:
    mode = spec.billing_mode
    return Charge(mode, plan.usage_price_cents if mode == "usage" else 0)


def needs_first_run(schedule: Schedule) -> bool:
    return not schedule.established and schedule.spec.billing_mode == "subscription"


def spend_first_run(plan: Plan, tenant: Tenant, at: int) -> Tenant | None:
    """Without this allowance, moving `startAt` or making a schedule anew would run it at will.

    Two periods' worth can be saved up: people try a schedule out, and then set its real time.
    """
    available_at, until = _spend(plan, tenant.first_runs_until, at, saved_periods=2)
    return replace(tenant, first_runs_until=until) if available_at <= at else None


def no_first_run(plan: Plan) -> str:
    return (
        f"the {plan.id} plan's allowance for first runs of new, resumed or retimed schedules "
        "was used up; later occurrences run as usual"
    )


def spend_manual_run(plan: Plan, tenant: Tenant, schedule: Schedule, now: int) -> Tenant:
    """A schedule gets one in each period of the plan's fastest cadence.

    The tenant has an allowance too, so that deleting a schedule and making it again gains nothing.
    """
    available_at, until = _spend(plan, tenant.manual_runs_until, now, saved_periods=1)
    if schedule.last_manual_at:
        available_at = max(available_at, schedule.last_manual_at + _period(plan))
    if available_at > now:
        raise over_limit(
            f"the {plan.id} plan allows one manual run or retry for each schedule and "
            f"{plan.fastest} period; wait until {to_iso(available_at)}, {_PAY_PER_USE}"
        )
    return replace(tenant, manual_runs_until=until)


def spend_on_leaving_usage(plan: Plan, tenant: Tenant, schedule: Schedule, now: int) -> Tenant:
    """A job that usage billing let in would now start for nothing, so it counts as a manual run."""
    started = schedule.current is not None and schedule.current.state != "ready"
    unpriced = schedule.unfinished - schedule.running_alongside - started
    available_at, until = _spend(plan, tenant.manual_runs_until, now, saved_periods=1)
    if unpriced > 1 or (unpriced and available_at > now):
        raise over_limit(
            f"usage billing allowed jobs that are still waiting ({unpriced:,}); "
            "let them run or cancel them, and then change billingMode"
        )
    return replace(tenant, manual_runs_until=until) if unpriced else tenant


def with_plan(tenant: Tenant, code: str | None) -> Tenant:
    """A new plan brings its allowances whole, so that an upgrade can be used at once."""
    if code == tenant.plan:
        return tenant
    return replace(tenant, plan=code, first_runs_until=0, manual_runs_until=0)


def _period(plan: Plan) -> int:
    return CADENCES[plan.fastest or "monthly"]


def _spend(plan: Plan, used_until: int, now: int, saved_periods: int) -> tuple[int, int]:
    """Takes one run from a bucket that gains `maxWorks` of them per fastest cadence.

    Gives the earliest time at which it has one, and up to when it is used after that.
    """
    # A little under the cadence, for a February or a day that daylight saving cut short.
    period = _period(plan) * 9 // 10
    depth = period * saved_periods
    # Used far beyond its depth: the plan has been made faster since. Clocks differ by less.
    used_until = now if used_until > now + depth + MINUTE else max(used_until, now)
    until = used_until + period // max(plan.max_works, 1)
    return until - depth, until
