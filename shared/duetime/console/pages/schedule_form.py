"""The form that creates or edits a schedule, and its preview."""

from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form
from duetime.console.model_forms import Data, ModelForm
from duetime.console.pages.choices import action_names, free_id, zones_by_region
from duetime.core.errors import Invalid
from duetime.core.models.schedules import ScheduleRequest, ScheduleView
from duetime.core.models.timing import TimingRequest
from duetime.service.usecases import details, schedules
from duetime.service.usecases.previews import outlook

_KINDS = ("cron", "every", "cadence")
_BLANK = {"kind": "cron", "cron": "0 9 * * MON-FRI", "every": "15m", "timezone": "UTC"}
_FORM = ModelForm(ScheduleRequest)
_TIMING_FORM = ModelForm(TimingRequest)


def form(request: RequestContext, schedule_id: str | None = None) -> Page:
    request.caller.require("editor", "changing a schedule")
    if not request.schedules_enabled:
        return Page("schedules_off.html")
    values = _BLANK | {"action": request.query["action"]}
    if schedule := _stored(request, schedule_id):
        values = {"timezone": "UTC", "enabled": "True"} | _FORM.values(_settings(schedule))
        values["kind"] = next(kind for kind in _KINDS if kind in values)
    return Page(
        "schedule_form.html",
        schedule=schedule,
        fields=_FORM.fields,
        values=values,
        actions=action_names(request),
        zones=zones_by_region(),
        pricing=details.pricing(request.caller),
        **_outlook(request, Form(values | request.form), schedule),
    )


def preview(request: RequestContext, schedule_id: str | None = None) -> Page:
    schedule = _stored(request, schedule_id)
    return Page("parts/preview.html", **_outlook(request, request.form, schedule))


def save(request: RequestContext, schedule_id: str | None = None) -> Redirect:
    request.caller.require("editor", "changing a schedule")
    stored = _settings(_stored(request, schedule_id))
    id = schedule_id or free_id(request, schedules.get_schedule)
    form = _with_one_kind(request.form)
    # The box says whether to resume a paused schedule. Leaving it empty pauses nothing.
    if form["enabled"] != "True":
        form = form.without("enabled")
    schedules.put_schedule(request.caller, id, _FORM.parse(form, stored))
    return Redirect(f"/schedules/{id}", "saved")


def _stored(request: RequestContext, schedule_id: str | None) -> ScheduleView | None:
    if not schedule_id:
        return None
    schedules.refuse_if_of_work(schedule_id)
    return schedules.get_schedule(request.caller, schedule_id)


def _settings(schedule: ScheduleView | None) -> Data:
    return schedule.spec | {"payload": schedule.payload} if schedule else {}


def _with_one_kind(form: Form) -> Form:
    """The form has a field for each kind of timing, and only the chosen one counts."""
    kind = form["kind"] if form["kind"] in _KINDS else "cron"
    return Form(form | dict.fromkeys(_KINDS, "") | {kind: form.required(kind)})


def _outlook(request: RequestContext, form: Form, schedule: ScheduleView | None) -> Data:
    names = {name.partition(".")[0] for name in _TIMING_FORM.fields}
    stored = {name: value for name, value in _settings(schedule).items() if name in names}
    try:
        timing = _TIMING_FORM.parse(_with_one_kind(form), stored).stored()
    except Invalid as error:
        return {"outlook": None, "timing_error": error}
    return {"outlook": outlook(request.caller, timing, schedule.schedule_id if schedule else None)}
