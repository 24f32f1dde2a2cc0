"""The operator's registers: tenants, plans and providers."""

from collections.abc import Callable

from msgspec.structs import replace

from duetime.core.calendar.steps import CADENCES
from duetime.core.errors import Conflict, Invalid, shown
from duetime.core.etags import etag_of, require_match
from duetime.core.models.accounts import (
    PlanRequest,
    PlanView,
    ProvidersRequest,
    ProvidersView,
    TenantRequest,
    TenantView,
)
from duetime.core.models.base import Deleted, Page, PageQuery
from duetime.core.records.accounts import SHIPPED, Erasure, Plan, Providers, Tenant
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL, Index, R
from duetime.core.rules import plans
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.lookups import live_tenant, own_action
from duetime.service.paging import Source, V, page
from duetime.service.ports import IndexEntry, Listing


@needs("owner")
def put_tenant(caller: Caller, tenant_id: str, body: TenantRequest) -> TenantView:
    """Create or change a tenant. Its owner may set only `notifyAction`."""
    _own(caller, tenant_id)
    if "plan" in body.model_fields_set:
        caller.require("operator", "setting a plan")

    def decide(change: Change) -> tuple[Tenant, bool]:
        before = change.get(Tenant, GLOBAL, tenant_id)
        if before and before.deleted_at:
            raise Conflict(f"the tenant {tenant_id} was deleted, and its id can't be used again")
        etag = plan_etag(before.plan) if before else None
        require_match(caller.if_match, etag, f"the tenant {tenant_id}")
        if body.plan and not change.get(Plan, GLOBAL, body.plan):
            raise Invalid(
                f"plan: there is no plan {shown(body.plan)}; GET /plans lists them", field="plan"
            )
        # A new tenant can have no actions yet, so its notifyAction is taken on trust.
        if before and body.notify_action and body.notify_action != before.notify_action:
            own_action(change, tenant_id, body.notify_action, "notifyAction")
        tenant = before or Tenant(tenant=GLOBAL, id=tenant_id)
        if "plan" in body.model_fields_set:
            tenant = plans.with_plan(tenant, body.plan)
        if "notify_action" in body.model_fields_set:
            tenant = replace(tenant, notify_action=body.notify_action)
        return change.put(tenant), before is not None and before.plan != tenant.plan

    tenant, changed_plan = caller.runtime.change(decide)
    if changed_plan:
        caller.runtime.wait_for_readers()
    return _tenant_view(tenant)


@needs("owner")
def get_tenant(caller: Caller, tenant_id: str) -> TenantView:
    """Read a tenant."""
    _own(caller, tenant_id)
    return _tenant_view(live_tenant(caller.runtime.read(), tenant_id))


@needs("operator")
def delete_tenant(caller: Caller, tenant_id: str) -> Deleted:
    """Stop all of a tenant's work, and erase its records in the background. Its ledger stays."""
    if tenant_id == DEFAULT_TENANT:
        raise Conflict(f"the tenant {DEFAULT_TENANT} is the operator's own, and can't be deleted")

    def decide(change: Change) -> None:
        tenant = live_tenant(change, tenant_id)
        change.put(replace(tenant, deleted_at=change.now, notify_action=None))
        change.put(Erasure(tenant=tenant_id, id="all", at=change.now))

    caller.runtime.change(decide)
    caller.runtime.wait_for_readers()
    return Deleted()


@needs("operator")
def list_tenants(caller: Caller, query: PageQuery) -> Page[TenantView]:
    """List tenants by id."""
    return _list(caller, Tenant, query, _tenant_view)


@needs("operator")
def put_plan(caller: Caller, code: str, body: PlanRequest) -> PlanView:
    """Create or replace a plan. Schedules are checked against it at their next run."""
    plan = Plan(
        tenant=GLOBAL,
        id=code,
        max_works=body.max_works,
        cadences=tuple(cadence for cadence in CADENCES if cadence in body.cadences),
        usage_price_cents=body.usage_price_cents,
        max_jobs_per_day=body.max_jobs_per_day,
    )
    _replace(caller, plan)
    caller.runtime.wait_for_readers()
    return _plan_view(plan)


@needs("operator")
def get_plan(caller: Caller, code: str) -> PlanView:
    """Read a plan."""
    return _plan_view(caller.runtime.read().require(Plan, GLOBAL, code))


@needs("operator")
def list_plans(caller: Caller, query: PageQuery) -> Page[PlanView]:
    """List plans by code."""
    return _list(caller, Plan, query, _plan_view)


@needs("operator")
def put_providers(caller: Caller, capability: str, body: ProvidersRequest) -> ProvidersView:
    """Set the providers that works may choose for a capability."""
    providers = Providers(tenant=GLOBAL, id=capability, names=tuple(dict.fromkeys(body.providers)))
    return _providers_view(_replace(caller, providers))


@needs("operator")
def get_providers(caller: Caller, capability: str) -> ProvidersView:
    """Read a capability's providers."""
    return _providers_view(caller.runtime.read().require(Providers, GLOBAL, capability))


@needs("operator")
def list_providers(caller: Caller, query: PageQuery) -> Page[ProvidersView]:
    """List capabilities with their providers."""
    return _list(caller, Providers, query, _providers_view)


def plan_etag(plan: str | None) -> str:
    """For the console's form, which changes a tenant's plan and nothing else."""
    return etag_of(plan)


def _own(caller: Caller, tenant_id: str) -> None:
    if tenant_id != caller.tenant and not caller.can("operator"):
        raise Tenant.not_found(tenant_id)


def _replace(caller: Caller, record: R) -> R:
    def decide(change: Change) -> R:
        change.read(record.key)
        return change.put(record)

    return caller.runtime.change(decide)


def _list(caller: Caller, kind: type[R], query: PageQuery, view: Callable[[R], V]) -> Page[V]:
    shipped = [IndexEntry(0, key) for key, record in SHIPPED.items() if isinstance(record, kind)]
    source = Source(Listing(Index.BY_OWNER, [kind.listing(GLOBAL)]), shipped)
    return page(caller.runtime, kind, source, query, lambda _, record: view(record))


def _tenant_view(tenant: Tenant) -> TenantView:
    return TenantView(
        tenant_id=tenant.id,
        plan=tenant.plan,
        notify_action=tenant.notify_action,
        active_schedules=tenant.active_schedules,
    )


def _plan_view(plan: Plan) -> PlanView:
    return PlanView(
        code=plan.id,
        max_works=plan.max_works,
        cadences=list(plan.cadences),
        usage_price_cents=plan.usage_price_cents,
        max_jobs_per_day=plan.max_jobs_per_day,
    )


def _providers_view(providers: Providers) -> ProvidersView:
    return ProvidersView(capability=providers.id, providers=list(providers.names))
