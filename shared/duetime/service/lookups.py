"""Finding the records that others refer to."""

from duetime.core.errors import Invalid, NotFound, shown
from duetime.core.records.accounts import Plan, Tenant
from duetime.core.records.actions import ECHO, Action, action_owner
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules.events import Account
from duetime.service.change import Change


def tenant_of(change: Change, tenant: str) -> Tenant:
    return change.require(Tenant, GLOBAL, tenant)


def is_deleted(change: Change, tenant: str) -> bool:
    """`default` can't be deleted, so an installation with one tenant reads nothing for this."""
    found = None if tenant == DEFAULT_TENANT else change.get(Tenant, GLOBAL, tenant)
    return bool(found and found.deleted_at)


def live_tenant(change: Change, tenant: str) -> Tenant:
    if is_deleted(change, tenant):
        raise deleted_tenant(tenant)
    return tenant_of(change, tenant)


def deleted_tenant(tenant: str) -> NotFound:
    return NotFound(f"the tenant {tenant} was deleted; only its usage can still be read")


def plan_of(change: Change, tenant: str) -> Plan | None:
    code = tenant_of(change, tenant).plan
    return change.require(Plan, GLOBAL, code) if code else None


def account_of(change: Change, tenant: str) -> Account | None:
    plan = plan_of(change, tenant)
    return Account(tenant_of(change, tenant), plan) if plan else None


def find_action(change: Change, tenant: str, name: str, shared: bool = False) -> Action | None:
    """The tenant's own action or, if shared, the one that the operator shares."""
    if name == ECHO.id:
        return ECHO
    action = change.get(Action, action_owner(tenant, shared), name)
    return action if action and (action.spec.shared or not shared) else None


def own_action(change: Change, tenant: str, name: str, field: str = "action") -> Action:
    if action := find_action(change, tenant, name):
        return action
    if find_action(change, tenant, name, shared=True):
        problem = "is shared for works alone; use it in a work"
    else:
        problem = f"is not registered; register it with PUT /actions/{name}, or try {ECHO.id}"
    raise Invalid(f"{field}: {shown(name)} {problem}", field=field, code="UNKNOWN_ACTION")


def schedule_of(change: Change, job: Job) -> Schedule | None:
    """The schedule that made the job, and not a later one with the same id."""
    if not job.incarnation or not job.schedule_id:
        return None
    schedule = change.get(Schedule, job.tenant, job.schedule_id)
    return schedule if schedule and schedule.incarnation == job.incarnation else None
