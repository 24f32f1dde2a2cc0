"""The form that creates or edits a schedule, and its preview."""

from duetime.console import timing_form
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form
from duetime.console.model_forms import DURATION, Data, ModelForm
from duetime.console.pages import timing
from duetime.console.pages.choices import new_id, saving
from duetime.core.models.base import parse
from duetime.core.models.schedules import ScheduleRequest, ScheduleView
from duetime.service.usecases import details, schedules

_FORM = ModelForm(ScheduleRequest, timing_form.CODECS | {"expireAfter": DURATION})


def form(request: RequestContext, schedule_id: str | None = None) -> Page:
    request.caller.require("editor", "changing a schedule")
    if not request.schedules_enabled:
        return Page("schedules_off.html")
    schedule = _stored(request, schedule_id)
    settings = _settings(schedule)
    values = Form(action=request.query["action"], enabled="True")
    values |= _FORM.values(settings) | timing_form.values(settings)
    return Page(
        "schedule_form.html",
        schedule=schedule,
        fields=_FORM.fields,
        values=values,
        actions=details.action_names(request.caller),
        pricing=details.pricing(request.caller),
        **timing.variables(request, values, schedule),
    )


def preview(request: RequestContext, schedule_id: str | None = None) -> Page:
    schedule = schedules.get_schedule(request.caller, schedule_id) if schedule_id else None
    return Page("parts/preview.html", **timing.preview(request, request.form, schedule))


def save(request: RequestContext, schedule_id: str | None = None) -> Redirect:
    request.caller.require("editor", "changing a schedule")
    stored = _settings(_stored(request, schedule_id))
    id = schedule_id or new_id(request)
    # The box says whether to resume a paused schedule. Leaving it empty pauses nothing.
    form = request.form if request.form["enabled"] == "True" else request.form.without("enabled")
    with timing_form.errors_at_picker(form), saving(request, is_new=not schedule_id) as caller:
        body = parse(ScheduleRequest, timing_form.read(_FORM, form, stored))
        schedules.put_schedule(caller, id, body)
    return Redirect(f"/schedules/{id}", "saved")


def _stored(request: RequestContext, schedule_id: str | None) -> ScheduleView | None:
    if not schedule_id:
        return None
    schedules.refuse_if_of_work(schedule_id)
    return schedules.get_schedule(request.caller, schedule_id)


def _settings(schedule: ScheduleView | None) -> Data:
    return schedule.spec | {"payload": schedule.payload} if schedule else {}
