"""The first page: what needs attention, how runs have gone, and what runs next."""

from operator import itemgetter

from duetime.console.chart import chart
from duetime.console.context import Page, RequestContext
from duetime.core.models.jobs import JobQuery
from duetime.core.models.schedules import ScheduleQuery, ScheduleView
from duetime.core.records.jobs import Job
from duetime.core.times import to_ms
from duetime.service.access import Caller
from duetime.service.usecases import details, jobs, overview, schedules
from duetime.service.usecases.attention import OVERDUE_AFTER, attention, failing_elsewhere
from duetime.service.usecases.overview import NextJob

_ROWS = 6


def show(request: RequestContext) -> Page:
    caller = request.caller
    found, upcoming = attention(caller), _upcoming(request)
    latest = jobs.list_jobs(caller, JobQuery(limit=_ROWS)).items
    mentioned = (*found.problems, *latest, *(each for _, each in upcoming))
    return Page(
        "overview.html",
        dispatching=caller.runtime.wakeups.dispatching(),
        attention=found,
        elsewhere=failing_elsewhere(caller, _ROWS) if caller.can("operator") else [],
        chart=chart(overview.recent_runs(caller), request.now),
        retrying=overview.count_by_status(caller, Job, ["retrying"])["retrying"],
        upcoming=upcoming,
        overdue_after=OVERDUE_AFTER,
        latest=latest,
        titles=details.schedule_titles(caller, (each.schedule_id for each in mentioned)),
    )


def _upcoming(request: RequestContext) -> list[tuple[int, ScheduleView | NextJob]]:
    rows: dict[tuple[str, int], ScheduleView | NextJob] = {}
    for schedule in _active_schedules(request.caller) if request.schedules_enabled else []:
        if schedule.next_run_at:
            rows[schedule.schedule_id, to_ms(schedule.next_run_at)] = schedule
    # A schedule's next run may be the retry of one of these jobs, which then takes its row.
    for job in overview.next_jobs(request.caller, _ROWS):
        rows[job.schedule_id or job.job_id, job.at] = job
    return sorted(((at, each) for (_, at), each in rows.items()), key=itemgetter(0))[:_ROWS]


def _active_schedules(caller: Caller) -> list[ScheduleView]:
    """On AWS tenants share the due index, whose head may hold none of a small tenant's."""
    found = schedules.list_schedules(caller, ScheduleQuery(status="active"))
    return found.items + (schedules.upcoming_schedules(caller, _ROWS) if found.next_cursor else [])
