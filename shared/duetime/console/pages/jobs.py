"""The list of jobs, one job with its attempts, and the form for a new one."""

from duetime.console import forms
from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Reader
from duetime.console.pages.choices import action_names
from duetime.console.pages.schedules import to_job
from duetime.core.errors import NotFound, shown
from duetime.core.models.base import is_name, parse
from duetime.core.models.jobs import JobQuery, JobRequest
from duetime.service.usecases import jobs, submissions


def index(request: RequestContext) -> Page:
    query = request.listed(JobQuery, "status", "scheduleId")
    return Page("jobs.html", found=jobs.list_jobs(request.caller, query), query=query)


def find(request: RequestContext) -> Redirect:
    typed = request.query["id"].strip("\"'`")
    if not typed:
        return Redirect("/jobs")
    job_id = f"sched_{typed.removeprefix('sched_')}"
    if not is_name(job_id):
        raise NotFound(f"{shown(typed)} is not a job id; one looks like sched_4kQ9xTb2LmZr7VcA")
    return Redirect(f"/jobs/{jobs.get_job(request.caller, job_id).job_id}")


def show(request: RequestContext, job_id: str) -> Page:
    return Page("job.html", job=jobs.get_job(request.caller, job_id))


def form(request: RequestContext) -> Page:
    request.caller.require("editor", "scheduling a job")
    values = {"when": "now", "timezone": "UTC", "action": request.query["action"]}
    return Page("job_form.html", values=values, actions=action_names(request))


def create(request: RequestContext) -> Redirect:
    form = request.form
    readers: dict[str, Reader] = {"action": str, "payload": forms.json, **forms.RETRY}
    timings = {"delay": _duration, "time": form.time("time", "timezone")}
    if (when := form["when"]) in timings:
        form.required(when)
        readers[when] = timings[when]
    return to_job(submissions.create_job(request.caller, parse(JobRequest, form.read(readers))))


def cancel(request: RequestContext, job_id: str) -> Redirect:
    jobs.cancel_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "cancelled")


def retry(request: RequestContext, job_id: str) -> Redirect:
    jobs.retry_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "retried")


def abort(request: RequestContext, job_id: str) -> Redirect:
    jobs.abort_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "aborted")


def _duration(text: str) -> str:
    """To the API a bare number is milliseconds, which nobody at a form means."""
    if text.replace(".", "").isdigit():
        raise ValueError(f"{shown(text)} has no unit; write a duration such as 90s, 10m or 2h")
    return text
