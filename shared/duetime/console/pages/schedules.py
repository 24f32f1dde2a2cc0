"""The list of schedules, and one schedule with its history."""

from duetime.console.visit import Answer, Page, Redirect, Visit
from duetime.console.wording import home
from duetime.core.errors import Invalid
from duetime.core.models.base import Page as Listed
from duetime.core.models.base import parse
from duetime.core.models.jobs import JobQuery, JobView, Ticket
from duetime.core.models.schedules import BackfillRequest, ScheduleQuery
from duetime.core.records.schedules import work_of
from duetime.service.usecases import jobs, runs, schedules


def index(visit: Visit) -> Page:
    query = visit.listed(ScheduleQuery, "status")
    found = schedules.list_schedules(visit.caller, query)
    return Page("schedules.html", found=found, status=query.status)


def show(visit: Visit, schedule_id: str) -> Answer:
    if work_of(schedule_id) and not visit.error:
        return Redirect(home(schedule_id))
    schedule = schedules.get_schedule(visit.caller, schedule_id)
    return Page("schedule.html", schedule=schedule, history=history(visit, schedule_id))


def history(visit: Visit, schedule_id: str) -> Listed[JobView]:
    return jobs.list_jobs(visit.caller, visit.listed(JobQuery, scheduleId=schedule_id, limit=40))


def pause(visit: Visit, schedule_id: str) -> Redirect:
    schedules.pause_schedule(visit.caller, schedule_id)
    return Redirect(home(schedule_id), "paused")


def resume(visit: Visit, schedule_id: str) -> Redirect:
    schedules.resume_schedule(visit.caller, schedule_id)
    return Redirect(home(schedule_id), "resumed")


def run(visit: Visit, schedule_id: str) -> Redirect:
    return to_job(runs.run_schedule(visit.caller, schedule_id))


def to_job(ticket: Ticket) -> Redirect:
    return Redirect(f"/jobs/{ticket.job_id}")


def delete(visit: Visit, schedule_id: str) -> Redirect:
    schedules.delete_schedule(visit.caller, schedule_id)
    return Redirect("/schedules", "deleted")


def backfill_form(visit: Visit, schedule_id: str) -> Page:
    visit.caller.require("editor", "a backfill")
    schedule = schedules.get_schedule(visit.caller, schedule_id)
    return Page("backfill.html", schedule=schedule, values={"timezone": schedule.timezone})


def backfill(visit: Visit, schedule_id: str) -> Redirect:
    form = visit.form
    period = form.read({name: form.time(name, "timezone") for name in ("from", "to")})
    if not runs.backfill_schedule(visit.caller, schedule_id, parse(BackfillRequest, period)).count:
        raise Invalid("from: the schedule has no occurrence in this period; widen it", field="from")
    return Redirect(home(schedule_id), "backfilled")
