"""Works: the list, one work with the cadences that its plan offers, and its content."""

import re

from duetime.console import forms
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form
from duetime.console.model_forms import Codec, Data, ModelForm
from duetime.console.pages.choices import action_names, free_id
from duetime.console.pages.schedules import history, to_job
from duetime.core.models.base import PageQuery, parse
from duetime.core.models.works import WorkRequest, WorkScheduleRequest, WorkView
from duetime.core.records.schedules import Work
from duetime.service.usecases import details, work_schedules, works
from duetime.service.usecases.dry_runs import refusal

# A source repository may be any JSON, but is mostly a name, which nobody would think to quote.
_is_plain = re.compile(r'[^\s{\["](.*\S)?').fullmatch
_NAME_OR_JSON = Codec(
    "area",
    lambda text: text if _is_plain(text) else forms.json(text),
    lambda value: value if isinstance(value, str) and _is_plain(value) else forms.as_json(value),
)
_FORM = ModelForm(WorkRequest, {"sourceRepository": _NAME_OR_JSON})
_SCHEDULE_FORM = ModelForm(WorkScheduleRequest)


def index(request: RequestContext) -> Page:
    return Page("works.html", found=works.list_works(request.caller, request.page_query(PageQuery)))


def show(request: RequestContext, work_id: str) -> Page:
    caller = request.caller
    work = works.get_work(caller, work_id)
    jobs = history(request, Work.schedule_id_of(work_id))
    if not request.schedules_enabled:
        return Page("work.html", work=work, schedule=None, history=jobs)
    schedule = work_schedules.get_work_schedule(caller, work_id).schedule
    pricing = details.pricing(caller)
    values = _SCHEDULE_FORM.values(schedule.model_dump(exclude_none=True))
    if pricing and schedule.cadence and schedule.billing_mode == "usage":
        values["cadence"] += ":usage"
    resume = WorkScheduleRequest(enable=True)
    return Page(
        "work.html",
        work=work,
        schedule=schedule,
        history=jobs,
        pricing=pricing,
        values=values | {"enable": "True"},
        cannot_run=refusal(caller, work_schedules.run_work, work_id),
        cannot_resume=schedule.status == "paused"
        and refusal(caller, work_schedules.put_work_schedule, work_id, resume),
    )


def form(request: RequestContext, work_id: str | None = None) -> Page:
    request.caller.require("editor", "changing a work")
    stored = _settings(works.get_work(request.caller, work_id)) if work_id else {}
    return Page(
        "work_form.html",
        work_id=work_id,
        fields=_FORM.fields,
        values=_FORM.values(stored),
        actions=action_names(request, for_work=True),
    )


def save(request: RequestContext, work_id: str | None = None) -> Redirect:
    stored = _settings(works.get_work(request.caller, work_id)) if work_id else {}
    id = work_id or free_id(request, works.get_work)
    works.put_work(request.caller, id, _FORM.parse(request.form, stored))
    return Redirect(f"/works/{id}", "saved")


def schedule(request: RequestContext, work_id: str) -> Redirect:
    """A tile names a cadence together with its billing, so a work costs what its tile says."""
    cadence, _, billing = request.form.required("cadence").partition(":")
    form = Form(request.form | {"cadence": cadence, "billingMode": billing or "subscription"})
    if form["enable"] != "True":
        form = form.without("enable")
    return _put(request, work_id, {"providerOverrides": None} | _SCHEDULE_FORM.read(form), "saved")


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


def _settings(work: WorkView) -> Data:
    return work.model_dump(include=set(WorkRequest.model_fields), exclude_none=True)
