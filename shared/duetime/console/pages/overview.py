"""The first page: what needs attention, how runs have gone, and what runs next."""

from duetime.console.chart import chart
from duetime.console.visit import Page, Visit
from duetime.core.models.jobs import JobQuery
from duetime.service.usecases import jobs, overview, schedules
from duetime.service.usecases.overview import Attention, Trouble

_ROWS = 6


def show(visit: Visit) -> Page:
    caller = visit.caller
    attention, runs = overview.attention(caller), overview.recent_runs(caller)
    enabled = caller.runtime.settings.schedules_enabled
    upcoming = schedules.upcoming_schedules(caller, _ROWS) if enabled else []
    waiting = jobs.list_jobs(caller, JobQuery(status="pending", limit=4 * _ROWS)).items
    # A schedule's next run may be the retry of one of these jobs.
    taken = {(each.schedule_id, each.next_run_at) for each in upcoming}
    coming = [
        *((each.next_run_at, each) for each in upcoming if each.next_run_at),
        *((j.run_at, j) for j in waiting if not j.hold and (j.schedule_id, j.run_at) not in taken),
    ]
    return Page(
        "overview.html",
        attention=attention,
        failures=_failures(attention),
        head=overview.HEAD,
        overdue_after=overview.OVERDUE_AFTER,
        chart=chart(runs, caller.runtime.clock.now()),
        coming=sorted(coming, key=lambda entry: entry[0])[:_ROWS],
        latest=jobs.list_jobs(caller, JobQuery(limit=_ROWS)).items,
    )


def _failures(attention: Attention) -> list[list[Trouble]]:
    """One line for each schedule or action, however many of its jobs failed."""
    groups: dict[str, list[Trouble]] = {}
    # The line about a pause tells of the failures that led to it.
    paused = {trouble.schedule_id for trouble in attention.paused}
    for trouble in attention.failed:
        if trouble.schedule_id not in paused:
            groups.setdefault(trouble.schedule_id or trouble.action, []).append(trouble)
    return list(groups.values())
