"""The list of schedules, and one schedule with its history."""

from duetime.console.context import Page, Redirect, RequestContext, Result
from duetime.console.filters import schedule_path
from duetime.core.errors import Invalid
from duetime.core.models.base import Page as Listed
from duetime.core.models.base import parse
from duetime.core.models.jobs import JobQuery, JobView, Ticket
from duetime.core.models.schedules import BackfillRequest, ScheduleQuery
from duetime.core.records.schedules import work_of
from duetime.service.usecases import jobs, runs, schedules


def index(request: RequestContext) -> Page:
    query = request.listed(ScheduleQuery, "status")
    found = schedules.list_schedules(request.caller, query)
    return Page("schedules.html", found=found, status=query.status)


def show(request: RequestContext, schedule_id: str) -> Result:
    if work_of(schedule_id) and not request.error:
        return Redirect(schedule_path(schedule_id))
    schedule = schedules.get_schedule(request.caller, schedule_id)
    return Page("schedule.html", schedule=schedule, history=history(request, schedule_id))


def history(request: RequestContext, schedule_id: str) -> Listed[JobView]:
    return jobs.list_jobs(
        request.caller, request.listed(JobQuery, scheduleId=schedule_id, limit=40)
    )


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


def backfill_form(request: RequestContext, schedule_id: str) -> Page:
    request.caller.require("editor", "a backfill")
    schedule = schedules.get_schedule(request.caller, schedule_id)
    return Page("backfill.html", schedule=schedule, values={"timezone": schedule.timezone})


def backfill(request: RequestContext, schedule_id: str) -> Redirect:
    form = request.form
    period = form.read({name: form.time(name, "timezone") for name in ("from", "to")})
    if not runs.backfill_schedule(
        request.caller, schedule_id, parse(BackfillRequest, period)
    ).count:
        raise Invalid("from: the schedule has no occurrence in this period; widen it", field="from")
    return Redirect(schedule_path(schedule_id), "backfilled")
