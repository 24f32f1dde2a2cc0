"""How a tenant is doing: what needs attention, and how its latest runs went.

Each answer reads the head of a listing, so its cost doesn't grow with what is stored.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from duetime.core.errors import Unreadable
from duetime.core.limits import DAY, MINUTE
from duetime.core.models.base import PageQuery, Reply
from duetime.core.models.jobs import JobStatus
from duetime.core.records.base import Index, R
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.times import optional_datetime, to_datetime
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.paging import Source, page
from duetime.service.ports import Listing
from duetime.service.usecases.operations import list_notifications

OVERDUE_AFTER = MINUTE
RECENT_RUNS = 500
HEAD = 200


class Trouble(Reply):
    at: datetime | None
    action: str
    schedule_id: str | None
    job_id: str | None = None
    reason: str | None = None


class Attention(Reply):
    dispatching: bool
    paused: list[Trouble]
    overdue: list[Trouble]
    failed: list[Trouble]


class Result(Reply):
    status: JobStatus
    finished_at: int


class RecentRuns(Reply):
    results: list[Result]
    # When the oldest job that was read finished, if there are older ones still.
    cut_at: int | None


@needs("viewer")
def attention(caller: Caller) -> Attention:
    """Automatic pauses, overdue jobs, and the jobs that failed in the last day and still are."""
    # Failed jobs are listed by creation and paused schedules by id, so the head of either list
    # can miss the latest trouble. Its notification points to it.
    told = list_notifications(caller, PageQuery(limit=HEAD)).items
    pauses = {n.schedule_id for n in told if n.schedule_id and n.type == "schedule_paused"}
    failures = {n.job_id for n in told if n.job_id and n.type == "job_failed"}
    return Attention(
        dispatching=caller.runtime.wakeups.dispatching(),
        paused=_paused(caller, pauses),
        overdue=_overdue(caller),
        failed=_failed(caller, failures),
    )


@needs("viewer")
def recent_runs(caller: Caller) -> RecentRuns:
    """The outcomes of the newest jobs that have run or been skipped."""

    def result(_: Change, job: Job) -> Result:
        return Result(status=job.status, finished_at=job.finished_at or job.run_at)

    names = [Job.listing(caller.tenant, each) for each in ("succeeded", "failed", "skipped")]
    source = Source(Listing(Index.BY_OWNER, names, descending=True))
    found = page(caller.runtime, Job, source, PageQuery(limit=RECENT_RUNS), result)
    cut_at = found.items[-1].finished_at if found.next_cursor and found.items else None
    return RecentRuns(results=found.items, cut_at=cut_at)


def _paused(caller: Caller, told: set[str]) -> list[Trouble]:
    listing = Listing(Index.BY_OWNER, [Schedule.listing(caller.tenant, "paused")])
    return [
        Trouble(
            at=optional_datetime(schedule.last_run_at),
            action=schedule.spec.action,
            schedule_id=schedule.id,
            reason=schedule.reason,
        )
        for schedule in _head(caller, Schedule, listing, told)
        # A pause by hand has no reason but itself.
        if schedule.status == "paused" and schedule.reason != "paused"
    ]


def _overdue(caller: Caller) -> list[Trouble]:
    since = caller.runtime.clock.now() - OVERDUE_AFTER
    listing = Listing(Index.EXTRA, [Job.listing(caller.tenant, "soonest")], most=since * 1000)
    # A job made for a time already past is late only from when it was made.
    return [
        _trouble(job, max(job.run_at, job.created_at))
        for job in _head(caller, Job, listing)
        if job.status == "pending" and not job.hold and max(job.run_at, job.created_at) <= since
    ]


def _failed(caller: Caller, told: set[str]) -> list[Trouble]:
    since = caller.runtime.clock.now() - DAY
    listing = Listing(Index.BY_OWNER, [Job.listing(caller.tenant, "failed")], descending=True)
    jobs = sorted(_head(caller, Job, listing, told), key=lambda job: -(job.finished_at or 0))
    return [
        _trouble(job, job.finished_at)
        for job in jobs
        if job.status == "failed" and job.finished_at and job.finished_at > since
    ]


def _head(caller: Caller, kind: type[R], listing: Listing, ids: Iterable[str] = ()) -> list[R]:
    """The first records of a listing, and those with these ids. Any may have left it since."""
    listed = (entry.key for entry in caller.runtime.store.list(listing, None, HEAD))
    keys = dict.fromkeys([*listed, *(kind.key_of(caller.tenant, id) for id in sorted(ids))])
    change, records = caller.runtime.read(keys), []
    for key in keys:
        with suppress(Unreadable):  # One bad record must not hide the trouble of the rest.
            records.append(change.read(key))
    return [record for record in records if isinstance(record, kind)]


def _trouble(job: Job, at: int) -> Trouble:
    return Trouble(
        at=to_datetime(at),
        action=job.action,
        schedule_id=job.schedule_id,
        job_id=job.id,
        reason=job.error,
    )
