"""The list of jobs, one job with its attempts, and the form for a new one."""

from contextlib import suppress
from urllib.parse import urlsplit

from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.model_forms import DURATION, ModelForm
from duetime.console.pages.choices import action_names, zones_by_region
from duetime.console.pages.schedules import to_job
from duetime.core.errors import NotFound, shown
from duetime.core.models.actions import ActionView
from duetime.core.models.base import is_name
from duetime.core.models.jobs import JobQuery, JobRequest, JobView
from duetime.core.models.targets import HttpTarget
from duetime.service.usecases import actions, details, jobs, submissions
from duetime.service.usecases.dry_runs import refusal

_FORM = ModelForm(JobRequest, {"delay": DURATION})


def index(request: RequestContext) -> Page:
    query = request.page_query(JobQuery, "status", "scheduleId")
    found = jobs.list_jobs(request.caller, query)
    schedule_ids = [query.schedule_id, *(job.schedule_id for job in found.items)]
    titles = details.schedule_titles(request.caller, schedule_ids)
    return Page("jobs.html", found=found, query=query, titles=titles)


def find(request: RequestContext) -> Redirect:
    typed = request.query["id"].strip("\"'`")
    if not typed:
        return Redirect("/jobs")
    job_id = f"sched_{typed.removeprefix('sched_')}"
    if not is_name(job_id):
        raise NotFound(f"{shown(typed)} is not a job id; one looks like sched_4kQ9xTb2LmZr7VcA")
    return Redirect(f"/jobs/{jobs.get_job(request.caller, job_id).job_id}")


def show(request: RequestContext, job_id: str) -> Page:
    caller = request.caller
    job = jobs.get_job(caller, job_id)
    action = _action_of(request, job)
    return Page(
        "job.html",
        job=job,
        action=action,
        url_path=_url_path(action),
        details=details.job_details(caller, job_id),
        titles=details.schedule_titles(caller, [job.schedule_id]),
        cannot_retry=refusal(caller, jobs.retry_job, job_id),
    )


def form(request: RequestContext) -> Page:
    request.caller.require("editor", "scheduling a job")
    return Page(
        "job_form.html",
        fields=_FORM.fields,
        values={"when": "now", "timezone": "UTC", "action": request.query["action"]},
        actions=action_names(request),
        zones=zones_by_region(),
    )


def create(request: RequestContext) -> Redirect:
    when, timings = request.form["when"], {"delay", "time"}
    if when in timings:
        request.form.required(when)
    body = _FORM.parse(request.form.without(*timings - {when}))
    return to_job(submissions.create_job(request.caller, body))


def cancel(request: RequestContext, job_id: str) -> Redirect:
    jobs.cancel_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "cancelled")


def retry(request: RequestContext, job_id: str) -> Redirect:
    jobs.retry_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "retried")


def abort(request: RequestContext, job_id: str) -> Redirect:
    jobs.abort_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "aborted")


def _action_of(request: RequestContext, job: JobView) -> ActionView | None:
    with suppress(NotFound):
        return actions.get_action(request.caller, *job.action.split("/"))
    return None


def _url_path(action: ActionView | None) -> str:
    """Blank for a role that may not read it."""
    target = action.target if action else None
    return urlsplit(target.url).path if isinstance(target, HttpTarget) else ""
