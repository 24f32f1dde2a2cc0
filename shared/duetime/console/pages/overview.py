"""The first page: what needs attention, how runs have gone, and what runs next."""

from datetime import datetime
from operator import itemgetter

from duetime.console.chart import chart
from duetime.console.context import Page, RequestContext
from duetime.core.models.jobs import JobQuery, JobView
from duetime.core.models.schedules import ScheduleQuery, ScheduleView
from duetime.service.access import Caller
from duetime.service.usecases import jobs, overview, schedules
from duetime.service.usecases.overview import Attention, Trouble

_ROWS = 6


def show(request: RequestContext) -> Page:
    caller = request.caller
    attention, runs = overview.attention(caller), overview.recent_runs(caller)
    return Page(
        "overview.html",
        attention=attention,
        failures=_failures(attention),
        head=overview.HEAD,
        overdue_after=overview.OVERDUE_AFTER,
        chart=chart(runs, caller.runtime.clock.now()),
        coming=_coming(caller),
        latest=jobs.list_jobs(caller, JobQuery(limit=_ROWS)).items,
    )


def _coming(caller: Caller) -> list[tuple[datetime, ScheduleView | JobView]]:
    active = _active_schedules(caller) if caller.runtime.settings.schedules_enabled else []
    waiting = jobs.list_jobs(caller, JobQuery(status="pending", limit=4 * _ROWS)).items
    coming: dict[tuple[str, datetime], ScheduleView | JobView] = {
        (job.schedule_id or job.job_id, job.run_at): job for job in waiting if not job.hold
    }
    # A schedule's next run may be the retry of one of those jobs, which gets one line.
    coming |= {(each.schedule_id, each.next_run_at): each for each in active if each.next_run_at}
    return sorted(((at, each) for (_, at), each in coming.items()), key=itemgetter(0))[:_ROWS]


def _active_schedules(caller: Caller) -> list[ScheduleView]:
    """On AWS tenants share the due index, whose head may hold none of a small tenant's."""
    found = schedules.list_schedules(caller, ScheduleQuery(status="active"))
    return found.items + (schedules.upcoming_schedules(caller, _ROWS) if found.next_cursor else [])


def _failures(attention: Attention) -> list[list[Trouble]]:
    """One line for each schedule or action, however many of its jobs failed."""
    groups: dict[str, list[Trouble]] = {}
    # The line about a pause tells of the failures that led to it.
    paused = {trouble.schedule_id for trouble in attention.paused}
    for trouble in attention.failed:
        if trouble.schedule_id not in paused:
            groups.setdefault(trouble.schedule_id or trouble.action, []).append(trouble)
    return list(groups.values())
