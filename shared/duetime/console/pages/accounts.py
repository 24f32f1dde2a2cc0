"""A tenant's notifications and keys."""

from duetime.api.requests import checked_path
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.model_forms import ModelForm
from duetime.core.models.accounts import KeyRequest, NewKey
from duetime.core.models.base import PageQuery
from duetime.core.records.actions import Action
from duetime.core.records.jobs import Job
from duetime.service.usecases import details, keys, operations

_KEY_FORM = ModelForm(KeyRequest)


def notifications(request: RequestContext) -> Page:
    caller = request.caller
    found = operations.list_notifications(caller, request.page_query(PageQuery))
    return Page(
        "notifications.html",
        found=found,
        titles=details.schedule_titles(caller, (each.schedule_id for each in found.items)),
        stored_jobs=details.stored(caller, Job, (each.job_id for each in found.items)),
        stored_actions=details.stored(caller, Action, (each.action for each in found.items)),
    )


def list_keys(request: RequestContext, new: NewKey | None = None) -> Page:
    found = keys.list_keys(request.caller, request.page_query(PageQuery))
    return Page("keys.html", found=found, new=new)


def create_key(request: RequestContext) -> Page:
    """No redirect: the key is kept nowhere, so this reply is the one chance to show it."""
    new = keys.create_key(request.caller, _KEY_FORM.parse(request.form))
    request.form.clear()
    return list_keys(request, new)


def revoke_key(request: RequestContext) -> Redirect:
    keys.delete_key(request.caller, **checked_path({"key_id": request.form["keyId"]}))
    return Redirect("/keys", "revoked")
