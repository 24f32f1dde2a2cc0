"""The list of schedules, and one schedule with its history and backfills."""

from collections.abc import Sequence
from typing import get_args

from duetime.console.context import Page, Redirect, RequestContext, Result
from duetime.console.filters import schedule_path
from duetime.console.model_forms import ModelForm
from duetime.console.pages.jobs import action_named
from duetime.console.paging import is_filtered
from duetime.core.choices import ScheduleStatus
from duetime.core.errors import Invalid
from duetime.core.models.base import Page as Listed
from duetime.core.models.jobs import JobQuery, JobView, Ticket
from duetime.core.models.schedules import BackfillRequest, ScheduleQuery
from duetime.core.records.schedules import Schedule, work_of
from duetime.core.times import to_datetime
from duetime.service.usecases import details, jobs, overview, runs, schedules
from duetime.service.usecases.dry_runs import refusal

_BACKFILL_FORM = ModelForm(BackfillRequest)


def index(request: RequestContext) -> Page:
    if not request.schedules_enabled:
        return Page("schedules_off.html")
    query = request.page_query(ScheduleQuery, "status", "search", "action", "tag")
    counted = () if is_filtered(request.query) else get_args(ScheduleStatus)
    return Page(
        "schedules.html",
        found=schedules.list_schedules(request.caller, query),
        status=query.status,
        counts=overview.count_by_status(request.caller, Schedule, counted),
        actions=details.action_names(request.caller, with_shared=True),
        values=request.query,
    )


def show(request: RequestContext, schedule_id: str) -> Result:
    if work_of(schedule_id) and not request.error:
        return Redirect(schedule_path(schedule_id))
    if not request.schedules_enabled:
        return Page("schedules_off.html")
    caller = request.caller
    schedule = schedules.get_schedule(caller, schedule_id)
    paused = schedule.status == "paused"
    return Page(
        "schedule.html",
        schedule=schedule,
        history=history(request, schedule_id),
        action=action_named(request, schedule.action),
        retrying_job=details.retrying_job(caller, schedule_id),
        pricing=details.pricing(caller),
        backfill_left=details.backfill_left(caller, schedule_id),
        cannot_run=refusal(caller, runs.run_schedule, schedule_id),
        cannot_resume=paused and refusal(caller, schedules.resume_schedule, schedule_id),
    )


def history(request: RequestContext, schedule_id: str) -> Listed[JobView]:
    query = request.page_query(JobQuery, scheduleId=schedule_id, limit=40)
    return jobs.list_jobs(request.caller, query)


def pause(request: RequestContext, schedule_id: str) -> Redirect:
    schedules.pause_schedule(request.caller, schedule_id)
    return Redirect(schedule_path(schedule_id), "paused")


def resume(request: RequestContext, schedule_id: str) -> Redirect:
    schedules.resume_schedule(request.caller, schedule_id)
    return Redirect(schedule_path(schedule_id), "resumed")


def run(request: RequestContext, schedule_id: str) -> Redirect:
    return to_job(runs.run_schedule(request.caller, schedule_id))


def to_job(ticket: Ticket) -> Redirect:
    return Redirect(f"/jobs/{ticket.job_id}")


def delete(request: RequestContext, schedule_id: str) -> Redirect:
    schedules.delete_schedule(request.caller, schedule_id)
    return Redirect("/schedules", "deleted")


def backfill_form(request: RequestContext, schedule_id: str, times: Sequence[int] = ()) -> Page:
    """With `times`, it asks for confirmation of that many runs."""
    request.caller.require("editor", "a backfill")
    schedule = schedules.get_schedule(request.caller, schedule_id)
    return Page(
        "backfill.html",
        schedule=schedule,
        times=times,
        pricing=details.pricing(request.caller),
        values={"timezone": schedule.timezone},
    )


def backfill(request: RequestContext, schedule_id: str) -> Result:
    """Starts nothing until the user has confirmed the very number of runs that it will make."""
    caller = request.caller
    caller.require("editor", "a backfill")
    period = _BACKFILL_FORM.parse(request.form)
    if error := refusal(caller, runs.backfill_schedule, schedule_id, period):
        raise error
    if not (times := details.backfill_times(caller, schedule_id, period)):
        raise Invalid("from: the schedule has no occurrence in this period; widen it", field="from")
    if request.form["confirmed"] != str(len(times)):
        return backfill_form(request, schedule_id, times)
    # A period that ends in the future must not gain an occurrence after it was counted.
    counted = period.model_copy(update={"to": to_datetime(times[-1])})
    runs.backfill_schedule(caller, schedule_id, counted)
    return Redirect(schedule_path(schedule_id), "backfilled")
