"""Works: the list, one work with the cadences that its plan offers, and its content."""

import re

from duetime.console import forms
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Reader
from duetime.console.pages.choices import action_names, free_id
from duetime.console.pages.schedules import history, to_job
from duetime.core.models.base import PageQuery, parse
from duetime.core.models.works import WorkRequest, WorkScheduleRequest
from duetime.core.records.schedules import Work
from duetime.service.usecases import work_schedules, works

# A source repository may be any JSON, but is mostly a name, which nobody would think to quote.
_is_plain = re.compile(r'[^\s{\["](.*\S)?').fullmatch
_CONTENT: dict[str, Reader] = {
    "name": str,
    "action": str,
    "lastRequestData": forms.json,
    "sourceRepository": lambda text: text if _is_plain(text) else forms.json(text),
}
_SCHEDULE: dict[str, Reader] = {
    "cadence": str,
    "billingMode": str,
    "maxFailureBeforePause": forms.number,
    "alwaysCreatePullRequest": lambda text: text == "True",
    "providerOverrides": forms.pairs,
}


def index(request: RequestContext) -> Page:
    return Page("works.html", found=works.list_works(request.caller, request.listed(PageQuery)))


def show(request: RequestContext, work_id: str) -> Page:
    work = works.get_work(request.caller, work_id)
    schedule = work_schedules.get_work_schedule(request.caller, work_id).schedule
    overrides = forms.as_pairs(schedule.provider_overrides)
    return Page(
        "work.html",
        work=work,
        schedule=schedule,
        history=history(request, Work.schedule_id_of(work_id)),
        values=forms.typed(schedule) | {"providerOverrides": overrides},
    )


def form(request: RequestContext, work_id: str | None = None) -> Page:
    request.caller.require("editor", "changing a work")
    values = {}
    if work_id:
        work = works.get_work(request.caller, work_id)
        values = forms.typed(work)
        if work.last_request_data is not None:
            values["lastRequestData"] = forms.as_json(work.last_request_data)
        source = work.source_repository
        if source is not None and not (isinstance(source, str) and _is_plain(source)):
            values["sourceRepository"] = forms.as_json(source)
    actions = action_names(request, for_work=True)
    return Page("work_form.html", work_id=work_id, values=values, actions=actions)


def save(request: RequestContext, work_id: str | None = None) -> Redirect:
    id = work_id or free_id(request, works.get_work)
    works.put_work(request.caller, id, parse(WorkRequest, request.form.read(_CONTENT)))
    return Redirect(f"/works/{id}", "saved")


def schedule(request: RequestContext, work_id: str) -> Redirect:
    return _put(
        request, work_id, {"providerOverrides": None} | request.form.read(_SCHEDULE), "saved"
    )


def pause(request: RequestContext, work_id: str) -> Redirect:
    return _put(request, work_id, {"enable": False}, "paused")


def resume(request: RequestContext, work_id: str) -> Redirect:
    return _put(request, work_id, {"enable": True}, "resumed")


def run(request: RequestContext, work_id: str) -> Redirect:
    return to_job(work_schedules.run_work(request.caller, work_id))


def cancel(request: RequestContext, work_id: str) -> Redirect:
    work_schedules.cancel_work_schedule(request.caller, work_id)
    return Redirect(f"/works/{work_id}", "cancelled")


def delete(request: RequestContext, work_id: str) -> Redirect:
    works.delete_work(request.caller, work_id)
    return Redirect("/works", "deleted")


def _put(request: RequestContext, work_id: str, fields: object, done: str) -> Redirect:
    work_schedules.put_work_schedule(request.caller, work_id, parse(WorkScheduleRequest, fields))
    return Redirect(f"/works/{work_id}", done)
