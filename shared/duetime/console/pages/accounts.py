"""A tenant's notifications and keys, and the operator's list of tenants."""

from duetime.api.requests import checked_path
from duetime.console.pages.choices import free_id
from duetime.console.visit import Page, Redirect, Visit
from duetime.core.models.accounts import KeyRequest, NewKey, TenantRequest
from duetime.core.models.base import PageQuery, parse
from duetime.service.usecases import keys, operations, tenants


def notifications(visit: Visit) -> Page:
    found = operations.list_notifications(visit.caller, visit.listed(PageQuery))
    return Page("notifications.html", found=found)


def list_keys(visit: Visit, new: NewKey | None = None) -> Page:
    return Page("keys.html", found=keys.list_keys(visit.caller, visit.listed(PageQuery)), new=new)


def create_key(visit: Visit) -> Page:
    """No redirect: the key is kept nowhere, so this reply is the one chance to show it."""
    body = parse(KeyRequest, visit.form.read({"role": str, "name": str}))
    new = keys.create_key(visit.caller, body)
    visit.form.clear()
    return list_keys(visit, new)


def revoke_key(visit: Visit) -> Redirect:
    keys.delete_key(visit.caller, **checked_path({"key_id": visit.form["keyId"]}))
    return Redirect("/keys", "revoked")


def list_tenants(visit: Visit) -> Page:
    found = tenants.list_tenants(visit.caller, visit.listed(PageQuery))
    plans = tenants.list_plans(visit.caller, PageQuery()).items
    return Page("tenants.html", found=found, plans=plans)


def create_tenant(visit: Visit) -> Redirect:
    visit.caller.require("operator", "creating a tenant")
    id = free_id(visit, tenants.get_tenant)
    tenants.put_tenant(visit.caller, id, parse(TenantRequest, visit.form.read({"plan": str})))
    return Redirect("/tenants", "saved")


def switch_tenant(visit: Visit) -> Redirect:
    (tenant,) = checked_path({"tenant": visit.form["tenant"]}).values()
    visit.sessions.switch(visit.caller, visit.browser.token, tenant)
    return Redirect("")
