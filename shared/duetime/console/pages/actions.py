"""Actions: the list, one action with a test to send, and the form that registers one."""

from contextlib import suppress

from duetime.console import forms
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Reader
from duetime.console.pages.schedules import to_job
from duetime.core.errors import Conflict, NotFound, shown
from duetime.core.models.actions import ActionRequest, ActionView
from duetime.core.models.base import ActionName, PageQuery, Request, parse
from duetime.core.models.jobs import JobRequest
from duetime.core.models.targets import HttpTarget, PythonTarget
from duetime.service.usecases import actions, submissions

_FIELDS: dict[str, Reader] = {
    **dict.fromkeys(("target.type", "completion", "managedBy"), str),
    **forms.RETRY,
    "timeoutSeconds": forms.number,
    "shared": lambda text: text == "True",
}
_HTTP: dict[str, Reader] = {"target.url": str, "target.method": str, "target.headers": forms.pairs}


class _Naming(Request):
    name: ActionName


def index(request: RequestContext) -> Page:
    return Page(
        "actions.html", found=actions.list_actions(request.caller, request.listed(PageQuery))
    )


def show(request: RequestContext, service: str, action: str) -> Page:
    found = actions.get_action(request.caller, service, action)
    return Page("action.html", action=found, values={"payload": '{"test": true}'})


def form(request: RequestContext, service: str = "", action: str = "") -> Page:
    request.caller.require("manager", "changing an action")
    if not service:
        return Page("action_form.html", name=None)
    found = actions.get_action(request.caller, service, action)
    if found.shared:
        request.caller.require("operator", "changing a shared action")
    if isinstance(found.target, PythonTarget):
        raise Conflict(f"{found.name} is bound by `duetime serve --handler`; change it there")
    return Page("action_form.html", name=found.name, values=_values(found))


def save(request: RequestContext, service: str = "", action: str = "") -> Redirect:
    if not service:
        service, action = _free_name(request)
    http = request.form.required("target.type") == "http"
    fields = request.form.read(_FIELDS | (_HTTP if http else {"target.arn": str}))
    saved = actions.put_action(request.caller, service, action, parse(ActionRequest, fields))
    return Redirect(f"/actions/{saved.name}", "saved")


def send_test(request: RequestContext, service: str, action: str) -> Redirect:
    """One attempt, so that a failure shows at once and isn't retried for hours."""
    fields = {"action": f"{service}/{action}", "retry": {"maxAttempts": 1}}
    body = parse(JobRequest, fields | request.form.read({"payload": forms.json}))
    return to_job(submissions.create_job(request.caller, body))


def delete(request: RequestContext, service: str, action: str) -> Redirect:
    actions.delete_action(request.caller, service, action)
    return Redirect("/actions", "deleted")


def _free_name(request: RequestContext) -> tuple[str, str]:
    name = parse(_Naming, request.form.read({"name": str})).name
    service, _, action = name.partition("/")
    with suppress(NotFound):
        # One with no target is the operator's, and a tenant may have its own of that name.
        if actions.get_action(request.caller, service, action).target:
            taken = f"name: {shown(name)} is taken; choose another, or edit that one"
            raise Conflict(taken, field="name")
    return service, action


def _values(action: ActionView) -> dict[str, str]:
    values = forms.typed(action) | forms.typed(action.retry, "retry.")
    values |= forms.typed(action.target, "target.")
    # Left blank, the time-out goes on following the kind of completion.
    if "timeoutSeconds" not in action.spec:
        values.pop("timeoutSeconds", None)
    if isinstance(action.target, HttpTarget):
        values["target.headers"] = forms.as_pairs(action.target.headers)
    return values
