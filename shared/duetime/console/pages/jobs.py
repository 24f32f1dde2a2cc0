"""One job with its attempts, and its buttons."""

from contextlib import suppress
from urllib.parse import urlsplit

from duetime.console.context import Page, Redirect, RequestContext
from duetime.core.errors import NotFound
from duetime.core.models.actions import ActionView
from duetime.core.models.base import parse
from duetime.core.models.jobs import JobPatch, JobView
from duetime.core.models.targets import HttpTarget
from duetime.service.usecases import actions, details, jobs
from duetime.service.usecases.dry_runs import refusal


def show(request: RequestContext, job_id: str) -> Page:
    caller = request.caller
    job = jobs.get_job(caller, job_id)
    action = _action_of(request, job)
    return Page(
        "job.html",
        job=job,
        action=action,
        url_path=_url_path(action),
        retry_cents=details.retry_cents(caller, job_id),
        titles=details.schedule_titles(caller, [job.schedule_id]),
        cannot_retry=refusal(caller, jobs.retry_job, job_id),
        cannot_erase=refusal(caller, jobs.delete_job, job_id),
    )


def run_now(request: RequestContext, job_id: str) -> Redirect:
    jobs.patch_job(request.caller, job_id, parse(JobPatch, {"delay": 0}))
    return Redirect(f"/jobs/{job_id}", "started")


def cancel(request: RequestContext, job_id: str) -> Redirect:
    jobs.cancel_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "cancelled")


def retry(request: RequestContext, job_id: str) -> Redirect:
    jobs.retry_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "retried")


def abort(request: RequestContext, job_id: str) -> Redirect:
    jobs.abort_job(request.caller, job_id)
    return Redirect(f"/jobs/{job_id}", "aborted")


def erase(request: RequestContext, job_id: str) -> Redirect:
    jobs.delete_job(request.caller, job_id)
    return Redirect("/jobs", "erased")


def _action_of(request: RequestContext, job: JobView) -> ActionView | None:
    with suppress(NotFound):
        return actions.get_action(request.caller, *job.action.split("/"))
    return None


def _url_path(action: ActionView | None) -> str:
    """Blank for a role that may not read it."""
    target = action.target if action else None
    return urlsplit(target.url).path if isinstance(target, HttpTarget) else ""
