"""A tenant's notifications and keys, and the operator's list of tenants."""

from duetime.api.requests import checked_path
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.pages.choices import free_id
from duetime.core.models.accounts import KeyRequest, NewKey, TenantRequest
from duetime.core.models.base import PageQuery, parse
from duetime.service.usecases import keys, operations, tenants


def notifications(request: RequestContext) -> Page:
    found = operations.list_notifications(request.caller, request.listed(PageQuery))
    return Page("notifications.html", found=found)


def list_keys(request: RequestContext, new: NewKey | None = None) -> Page:
    return Page(
        "keys.html", found=keys.list_keys(request.caller, request.listed(PageQuery)), new=new
    )


def create_key(request: RequestContext) -> Page:
    """No redirect: the key is kept nowhere, so this reply is the one chance to show it."""
    body = parse(KeyRequest, request.form.read({"role": str, "name": str}))
    new = keys.create_key(request.caller, body)
    request.form.clear()
    return list_keys(request, new)


def revoke_key(request: RequestContext) -> Redirect:
    keys.delete_key(request.caller, **checked_path({"key_id": request.form["keyId"]}))
    return Redirect("/keys", "revoked")


def list_tenants(request: RequestContext) -> Page:
    found = tenants.list_tenants(request.caller, request.listed(PageQuery))
    plans = tenants.list_plans(request.caller, PageQuery()).items
    return Page("tenants.html", found=found, plans=plans)


def create_tenant(request: RequestContext) -> Redirect:
    request.caller.require("operator", "creating a tenant")
    id = free_id(request, tenants.get_tenant)
    tenants.put_tenant(request.caller, id, parse(TenantRequest, request.form.read({"plan": str})))
    return Redirect("/tenants", "saved")


def switch_tenant(request: RequestContext) -> Redirect:
    (tenant,) = checked_path({"tenant": request.form["tenant"]}).values()
    request.sessions.switch(request.caller, request.browser.token, tenant)
    return Redirect("")
