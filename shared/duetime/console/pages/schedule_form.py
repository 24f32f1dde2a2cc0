"""The form that creates or edits a schedule, and its preview."""

from typing import Any

from duetime.console import forms
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form, Reader, number
from duetime.console.pages.choices import action_names, free_id
from duetime.core.calendar.zones import zone_names
from duetime.core.errors import Invalid
from duetime.core.models.base import parse
from duetime.core.models.schedules import ScheduleRequest, ScheduleView
from duetime.core.models.timing import TimingRequest
from duetime.service.usecases import schedules
from duetime.service.usecases.previews import outlook

_KINDS = ("cron", "every", "cadence")
_BLANK = {"kind": "cron", "cron": "0 9 * * MON-FRI", "every": "15m", "timezone": "UTC"}
_FIELDS: dict[str, Reader] = {
    **dict.fromkeys(("action", "missed", "overlap", "billingMode", "managedBy"), str),
    **dict.fromkeys(("graceSeconds", "maxFailureBeforePause"), number),
    **forms.RETRY,
    "payload": forms.json,
}


def form(request: RequestContext, schedule_id: str | None = None) -> Page:
    request.caller.require("editor", "changing a schedule")
    values = _BLANK | {"action": request.query["action"]}
    if schedule_id:
        schedules.refuse_if_of_work(schedule_id)
        values = _values(request, schedules.get_schedule(request.caller, schedule_id))
    return Page(
        "schedule_form.html",
        schedule_id=schedule_id,
        values=values,
        actions=action_names(request),
        zones=zone_names().values(),
        **_outlook(request, Form(values | request.form), schedule_id),
    )


def preview(request: RequestContext, schedule_id: str | None = None) -> Page:
    return Page("parts/preview.html", **_outlook(request, request.form, schedule_id))


def save(request: RequestContext, schedule_id: str | None = None) -> Redirect:
    id = schedule_id or free_id(request, schedules.get_schedule)
    body = parse(ScheduleRequest, _timing(request.form) | request.form.read(_FIELDS))
    schedules.put_schedule(request.caller, id, body)
    return Redirect(f"/schedules/{id}", "saved")


def _timing(form: Form) -> dict[str, Any]:
    """The form has a field for each kind of timing, and only the chosen one counts."""
    kind = form["kind"] if form["kind"] in _KINDS else "cron"
    form.required(kind)
    readers: dict[str, Reader] = {
        **dict.fromkeys((kind, "timezone", "dstGap", "dstFold"), str),
        **dict.fromkeys(("maxRuns", "jitterSeconds"), number),
        **{name: form.time(name, "timezone") for name in ("startAt", "endAt")},
    }
    return form.read(readers)


def _outlook(request: RequestContext, form: Form, schedule_id: str | None) -> dict[str, object]:
    try:
        timing = parse(TimingRequest, _timing(form)).stored()
    except Invalid as fault:
        return {"outlook": None, "fault": fault}
    return {"outlook": outlook(request.caller, timing, schedule_id), "fault": None}


def _values(request: RequestContext, schedule: ScheduleView) -> dict[str, str]:
    values = forms.typed(schedule) | forms.typed(schedule.retry, "retry.")
    values["kind"] = next(kind for kind in _KINDS if kind in values)
    values["payload"] = forms.as_json(schedule.payload)
    # Left blank, the grace goes on following the installation's default.
    if schedule.grace_seconds == request.caller.runtime.settings.grace_seconds:
        del values["graceSeconds"]
    if not schedule.jitter_seconds:
        del values["jitterSeconds"]
    for name, moment in (("startAt", schedule.start_at), ("endAt", schedule.end_at)):
        if moment:
            values[name] = forms.wall(moment, schedule.timezone)
            values[f"{name}Was"] = moment.isoformat()
    return values
