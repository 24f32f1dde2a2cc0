"""The list of jobs, with its filters, counts and search."""

from contextlib import suppress
from typing import get_args
from urllib.parse import urlencode

from duetime.console.context import Page, Redirect, RequestContext
from duetime.console.forms import Form, as_wall_time
from duetime.console.paging import is_filtered
from duetime.core.choices import JobStatus, Origin
from duetime.core.errors import Invalid, NotFound, shown
from duetime.core.models.base import is_name, parse
from duetime.core.models.jobs import JobFilter, JobQuery
from duetime.core.records.jobs import Job
from duetime.service.usecases import details, jobs, overview

_FILTERS = [field.alias or name for name, field in JobFilter.model_fields.items()]


def index(request: RequestContext) -> Page:
    caller = request.caller
    # A filter that was refused is shown with its error, over the unfiltered list.
    filters = {} if request.error else filters_in(request.query)
    query = request.page_query(JobQuery, **filters)
    found = jobs.list_jobs(caller, query)
    counts = {} if is_filtered(request.query) else _counts(request)
    if counts and query.status and not (query.cursor or found.next_cursor):
        counts[query.status] = len(found.items)  # The index can lag behind the list.
    times = {"from": query.start, "to": query.to}
    schedule_ids = [query.schedule_id, *(job.schedule_id for job in found.items)]
    return Page(
        "jobs.html",
        found=found,
        query=query,
        filters=filters,
        # The script restates the two times in the viewer's zone.
        values=request.query | {name: as_wall_time(at, "UTC") for name, at in times.items() if at},
        actions=details.action_names(request.caller, with_shared=True),
        origins=get_args(Origin),
        titles=details.schedule_titles(caller, schedule_ids),
        counts=counts,
        total=overview.count_jobs(caller, query)
        if is_filtered(request.query) and found.items
        else None,
    )


def find(request: RequestContext) -> Redirect:
    """Takes a job's id, a key or a tag, in that order."""
    if not (typed := request.query["id"].strip("\"'`")):
        return Redirect("/jobs")
    job_id = f"sched_{typed.removeprefix('sched_')}"
    if is_name(job_id) and details.stored(request.caller, Job, [job_id]):
        return Redirect(f"/jobs/{job_id}")
    for name in ("key", "tag"):
        with suppress(Invalid):
            if jobs.list_jobs(request.caller, parse(JobQuery, {name: typed, "limit": 1})).items:
                return Redirect(f"/jobs?{urlencode({name: typed})}")
    raise NotFound(f"no job has the id, key or tag {shown(typed)}")


def filters_in(form: Form) -> dict[str, str]:
    """The API's filters. A time may be a date picker's, in the zone that the form names."""
    return form.filled(*_FILTERS) | {name: form.time(name) for name in form.filled("from", "to")}


def _counts(request: RequestContext) -> dict[str, int]:
    counts = overview.count_by_status(request.caller, Job, [*get_args(JobStatus), "retrying"])
    return counts | {"pending": counts["pending"] + counts["retrying"]}
