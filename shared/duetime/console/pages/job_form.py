"""The forms that make a job, and that move or edit a pending one."""

from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form
from duetime.console.model_forms import DURATION, Data, ModelForm
from duetime.console.pages.choices import zones_by_region
from duetime.console.pages.schedules import to_job
from duetime.core.models.base import parse
from duetime.core.models.jobs import JobPatch, JobRequest, JobView
from duetime.service.usecases import details, jobs, submissions

_FORM = ModelForm(JobRequest, {"delay": DURATION, "expireAfter": DURATION})
_EDIT_FORM = ModelForm(JobPatch, {"delay": DURATION})


def form(request: RequestContext) -> Page:
    request.caller.require("editor", "scheduling a job")
    return Page(
        "job_form.html",
        fields=_FORM.fields,
        values={"timezone": "UTC", "action": request.query["action"]},
        actions=details.action_names(request.caller),
        zones=zones_by_region(),
    )


def create(request: RequestContext) -> Redirect:
    form = _with_chosen_time(request.form)
    body = _FORM.parse(form if form["key"] else form.without("ifPending"))
    return to_job(submissions.create_job(request.caller, body))


def edit_form(request: RequestContext, job_id: str) -> Page:
    request.caller.require("editor", "changing a job")
    job = jobs.get_job(request.caller, job_id)
    return Page(
        "job_edit.html",
        job=job,
        etag=jobs.job_etag(job),
        fields=_EDIT_FORM.fields,
        values=_EDIT_FORM.values(_settings(job)) | {"timezone": "UTC"},
        zones=zones_by_region(),
    )


def save(request: RequestContext, job_id: str) -> Redirect:
    job = jobs.get_job(request.caller, job_id)
    fields: Data = {"payload": {}, "tags": []} | _EDIT_FORM.read(
        _with_chosen_time(request.form), _settings(job)
    )
    jobs.patch_job(request.caller, job_id, parse(JobPatch, fields))
    return Redirect(f"/jobs/{job_id}", "saved")


def _with_chosen_time(form: Form) -> Form:
    """The form has a field for each way to say when, and only the chosen one counts."""
    when, ways = form["when"], {"delay", "time"}
    if when in ways:
        form.required(when)
    return form.without(*ways - {when})


def _settings(job: JobView) -> Data:
    return {"payload": job.payload, "tags": job.tags}
