"""One job with its attempts, and its buttons."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from duetime.console.context import Page, Redirect, RequestContext
from duetime.core.errors import NotFound
from duetime.core.models.actions import ActionView
from duetime.core.models.base import parse
from duetime.core.models.jobs import JobPatch, JobView
from duetime.core.models.targets import HttpTarget
from duetime.core.redaction import secrets_of
from duetime.service.usecases import actions, details, jobs
from duetime.service.usecases.dry_runs import refusal


class HiddenPath(NamedTuple):
    """The path of the action's URL, which is masked in stored responses as viewers read them."""

    path: str
    # Whether nothing else can have been masked, so that the path can be put back.
    is_certain: bool


def show(request: RequestContext, job_id: str) -> Page:
    caller = request.caller
    job = jobs.get_job(caller, job_id)
    action = action_named(request, job.action)
    retry_cents = details.retry_cents(caller, job_id)
    return Page(
        "job.html",
        job=job,
        action=action,
        hidden=_hidden_path(action, job),
        retry_cents=retry_cents,
        etag=jobs.job_etag(job, retry_cents),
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


def action_named(request: RequestContext, name: str) -> ActionView | None:
    with suppress(NotFound):
        return actions.get_action(request.caller, *name.split("/"))
    return None


def _hidden_path(action: ActionView | None, job: JobView) -> HiddenPath:
    """Blank for a role that may not read the action's URL."""
    if not action or not action.signing_secret or not isinstance(action.target, HttpTarget):
        return HiddenPath("", is_certain=False)
    url, headers = action.target.url, action.target.headers
    path = urlsplit(url).path
    only_secret = set(secrets_of(url, headers)) == set(secrets_of(path, {})) != set()
    unchanged = action.updated_at is not None and action.updated_at <= job.created_at
    return HiddenPath(path, only_secret and unchanged and action.completion != "callback")
