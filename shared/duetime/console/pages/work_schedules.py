"""A work's schedule: a cadence chosen by its tile, or a calendar from the schedule builder."""

from duetime.console import timing_form
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form
from duetime.console.model_forms import Data, ModelForm
from duetime.console.pages import timing
from duetime.console.pages.schedules import to_job
from duetime.core.models.base import parse
from duetime.core.models.timing import TimingFields
from duetime.core.models.works import WorkScheduleRequest
from duetime.service.usecases import details, schedules, work_schedules, works
from duetime.service.usecases.dry_runs import refusal

_FORM = ModelForm(WorkScheduleRequest, timing_form.CODECS)
# The tile of a work whose timing is no cadence. Choosing it keeps that timing.
_CALENDAR = "calendar"


def variables(request: RequestContext, work_id: str) -> Data:
    """What the work's page shows of its schedule."""
    if not request.schedules_enabled:
        return {"schedule": None}
    caller = request.caller
    view, pricing = work_schedules.get_work_schedule(caller, work_id), details.pricing(caller)
    schedule = view.schedule
    values = _FORM.values(
        schedule.model_dump(exclude=set(TimingFields.model_fields), exclude_none=True)
    )
    if schedule.description:
        paid = pricing and schedule.billing_mode == "usage"
        values["cadence"] = (schedule.cadence or _CALENDAR) + (":usage" if paid else "")
    resume = work_schedules.put_work_schedule, work_id, WorkScheduleRequest(enable=True)
    return {
        "schedule": schedule,
        "etag": view.etag,
        "pricing": pricing,
        "values": values | {"enable": "True"},
        "cannot_run": refusal(caller, work_schedules.run_work, work_id),
        "cannot_resume": schedule.status == "paused" and refusal(caller, *resume),
    }


def save_cadence(request: RequestContext, work_id: str) -> Redirect:
    """A tile names a cadence together with its billing, so a work costs what its tile says."""
    cadence, _, billing = request.form.required("cadence").partition(":")
    tile = {
        "cadence": "" if cadence == _CALENDAR else cadence,
        "billingMode": billing or "subscription",
    }
    fields = {"providerOverrides": None} | _FORM.read(Form(_resuming_only(request.form) | tile))
    before = work_schedules.get_work_schedule(request.caller, work_id).schedule
    if cadence != _CALENDAR and not before.cadence:
        fields = _defaults_of(before.spec) | fields
    return _put(request, work_id, fields, "saved")


def calendar_form(request: RequestContext, work_id: str) -> Page:
    caller = request.caller
    caller.require("editor", "changing a work")
    view = work_schedules.get_work_schedule(caller, work_id)
    schedule = view.schedule
    live = schedule.description and schedule.schedule_id
    values = timing_form.values(schedule.spec)
    values.update(billingMode=schedule.billing_mode if live else "", enable="True")
    if values["kind"] == "cadence":
        values["kind"] = "days"
    return Page(
        "work_calendar.html",
        work=works.get_work(caller, work_id),
        schedule=schedule,
        etag=view.etag,
        pricing=details.pricing(caller),
        values=values,
        **timing.variables(request, values, schedules.get_schedule(caller, live) if live else None),
    )


def save_calendar(request: RequestContext, work_id: str) -> Redirect:
    stored = work_schedules.get_work_schedule(request.caller, work_id).schedule.spec
    with timing_form.errors_at_picker(request.form):
        fields = timing_form.read(_FORM, _resuming_only(request.form), stored)
        return _put(request, work_id, _defaults_of(stored) | fields, "saved")


def pause(request: RequestContext, work_id: str) -> Redirect:
    return _put(request, work_id, {"enable": False}, "paused")


def resume(request: RequestContext, work_id: str) -> Redirect:
    return _put(request, work_id, {"enable": True}, "resumed")


def run(request: RequestContext, work_id: str) -> Redirect:
    return to_job(work_schedules.run_work(request.caller, work_id))


def cancel(request: RequestContext, work_id: str) -> Redirect:
    work_schedules.cancel_work_schedule(request.caller, work_id)
    return Redirect(f"/works/{work_id}", "cancelled")


def _put(request: RequestContext, work_id: str, fields: Data, done: str) -> Redirect:
    work_schedules.put_work_schedule(request.caller, work_id, parse(WorkScheduleRequest, fields))
    return Redirect(f"/works/{work_id}", done)


def _resuming_only(form: Form) -> Form:
    """The box says whether to resume a paused work. Leaving it empty pauses nothing."""
    return form if form["enable"] == "True" else form.without("enable")


def _defaults_of(timing: Data) -> Data:
    """A field that a request leaves out keeps its value, so clearing one takes its default."""
    return {name: value for name, value in TimingFields().model_dump().items() if name in timing}
