"""Actions: the list, one action with a test to send, and the form that registers one."""

from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form
from duetime.console.model_forms import DURATION, Data, ModelForm
from duetime.console.pages.choices import saving
from duetime.console.pages.schedules import to_job
from duetime.console.search import searched
from duetime.core.errors import Conflict
from duetime.core.models.actions import ActionRequest, ActionView, RotateRequest
from duetime.core.models.base import ActionName, Request, parse
from duetime.core.models.jobs import JobRequest
from duetime.core.models.targets import AwsTarget, HttpTarget, PythonTarget
from duetime.service.usecases import actions, submissions

_FORM = ModelForm(ActionRequest)
_ROTATION_FORM = ModelForm(RotateRequest, {"overlap": DURATION})
_TEST_FORM = ModelForm(JobRequest)


class _Naming(Request):
    name: ActionName


def index(request: RequestContext) -> Page:
    found = searched(request, actions.list_actions, lambda a: f"{a.name} {a.status} {a.note or ''}")
    return Page("actions.html", found=found)


def show(request: RequestContext, service: str, action: str) -> Page:
    found = actions.get_action(request.caller, service, action)
    return Page("action.html", action=found, values={"payload": '{"test": true}', "overlap": "24h"})


def form(request: RequestContext, service: str = "", action: str = "") -> Page:
    request.caller.require("manager", "changing an action")
    if not service:
        return Page("action_form.html", name=None, etag=None, fields=_FORM.fields)
    found = _editable(request, service, action)
    values = _FORM.values(_settings(found))
    return Page(
        "action_form.html", name=found.name, etag=found.etag, fields=_FORM.fields, values=values
    )


def save(request: RequestContext, service: str = "", action: str = "") -> Redirect:
    request.caller.require("manager", "changing an action")
    stored = _settings(_editable(request, service, action)) if service else {}
    if is_new := not service:
        service, action = parse(_Naming, request.form.filled("name")).name.split("/")
    body = _FORM.parse(_without_other_targets(request.form), stored)
    with saving(request, is_new, "name") as caller:
        saved = actions.put_action(caller, service, action, body)
    return Redirect(f"/actions/{saved.name}", "saved")


def send_test(request: RequestContext, service: str, action: str) -> Redirect:
    """One attempt, so that a failure shows at once and isn't retried for hours."""
    body = _TEST_FORM.parse(request.form, action=f"{service}/{action}", retry={"maxAttempts": 1})
    return to_job(submissions.create_job(request.caller, body))


def rotate_secret(request: RequestContext, service: str, action: str) -> Redirect:
    actions.rotate_secret(request.caller, service, action, _ROTATION_FORM.parse(request.form))
    return Redirect(f"/actions/{service}/{action}", "rotated")


def pause(request: RequestContext, service: str, action: str) -> Redirect:
    actions.pause_action(request.caller, service, action)
    return Redirect(f"/actions/{service}/{action}", "paused")


def resume(request: RequestContext, service: str, action: str) -> Redirect:
    actions.resume_action(request.caller, service, action)
    return Redirect(f"/actions/{service}/{action}", "resumed")


def delete(request: RequestContext, service: str, action: str) -> Redirect:
    actions.delete_action(request.caller, service, action)
    return Redirect("/actions", "deleted")


def _editable(request: RequestContext, service: str, action: str) -> ActionView:
    found = actions.get_action(request.caller, service, action)
    if found.shared:
        request.caller.require("operator", "changing a shared action")
    if isinstance(found.target, PythonTarget):
        raise Conflict(f"{found.name} is a Python function that the server names; change it there")
    return found


def _settings(action: ActionView) -> Data:
    return action.spec | action.model_dump(include={"target"})


def _without_other_targets(form: Form) -> Form:
    """The form has fields for every type of target. Those of the types not chosen are cleared."""
    chosen = HttpTarget if form.required("target.type") == "http" else AwsTarget
    others = (HttpTarget.model_fields | AwsTarget.model_fields).keys() - chosen.model_fields
    return Form(form | {f"target.{name}": "" for name in others})
