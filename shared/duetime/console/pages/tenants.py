"""The operator's view over all tenants, and one tenant's settings."""

from dataclasses import replace

from duetime.api.requests import checked_path
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.pages.choices import new_id, saving
from duetime.console.pages.usage import month_of
from duetime.console.search import searched
from duetime.core.errors import Invalid
from duetime.core.limits import MAX_PAGE
from duetime.core.models.accounts import PlanView, TenantRequest
from duetime.core.models.base import PageQuery, parse
from duetime.core.models.reports import Usage, UsageQuery
from duetime.service.usecases import tenants, usage
from duetime.service.usecases.attention import SHORT_HEAD, attention, failing_elsewhere

_PAGE_SIZE = 25


def index(request: RequestContext) -> Page:
    found = searched(request, tenants.list_tenants, lambda each: each.tenant_id, _PAGE_SIZE)
    month = month_of(request)
    totals, problems = {}, {}
    for tenant in found.items:
        caller = replace(request.caller, tenant=tenant.tenant_id)
        ledger = usage.get_usage(caller, parse(UsageQuery, month.bounds | {"limit": 1}))
        assert isinstance(ledger, Usage)
        totals[tenant.tenant_id] = ledger.total_cents
        problems[tenant.tenant_id] = attention(caller, SHORT_HEAD).problems
    return Page(
        "tenants.html",
        found=found,
        month=month,
        totals=totals,
        problems=problems,
        titles={},
        elsewhere=failing_elsewhere(request.caller, _PAGE_SIZE),
        plans=_plans(request),
    )


def show(request: RequestContext, tenant_id: str) -> Page:
    plans, tenant = _plans(request), tenants.get_tenant(request.caller, tenant_id)
    problems = attention(replace(request.caller, tenant=tenant_id)).problems
    return Page(
        "tenant.html",
        tenant=tenant,
        etag=tenants.plan_etag(tenant.plan),
        plans=plans,
        problems=problems,
        titles={},
        values={"plan": tenant.plan or ""},
    )


def create(request: RequestContext) -> Redirect:
    """Switches to the new tenant, since its first key is what comes next."""
    request.caller.require("operator", "creating a tenant")
    id = new_id(request)
    with saving(request, is_new=True) as caller:
        tenants.put_tenant(caller, id, _chosen_plan(request))
    request.sessions.switch(request.caller, request.browser.token, id)
    return Redirect("/keys", "tenant-created")


def change_plan(request: RequestContext, tenant_id: str) -> Redirect:
    request.caller.require("operator", "setting a plan")
    tenants.put_tenant(request.caller, tenant_id, _chosen_plan(request))
    return Redirect(f"/tenants/{tenant_id}", "saved")


def delete(request: RequestContext, tenant_id: str) -> Redirect:
    request.caller.require("operator", "deleting a tenant")
    if request.form["confirmation"] != tenant_id:
        raise Invalid(f"nothing was deleted; to delete {tenant_id}, type its id")
    tenants.delete_tenant(request.caller, tenant_id)
    return Redirect("/tenants", "deleted")


def switch(request: RequestContext) -> Redirect:
    (tenant,) = checked_path({"tenant": request.form["tenant"]}).values()
    request.sessions.switch(request.caller, request.browser.token, tenant)
    return Redirect("")


def _plans(request: RequestContext) -> list[PlanView]:
    return tenants.list_plans(request.caller, PageQuery(limit=MAX_PAGE)).items


def _chosen_plan(request: RequestContext) -> TenantRequest:
    return parse(TenantRequest, {"plan": request.form["plan"] or None})
