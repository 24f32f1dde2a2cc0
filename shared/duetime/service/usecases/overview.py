"""How a tenant's latest runs went, what runs next, and how many jobs it has of each status.

Each answer reads only the head of a listing, so its cost doesn't grow with what is stored.
"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from duetime.core.choices import JobStatus
from duetime.core.models.jobs import JobFilter
from duetime.core.records.base import Index, Record
from duetime.core.records.jobs import Job
from duetime.service.access import Caller, needs
from duetime.service.paging import scan
from duetime.service.ports import Listing
from duetime.service.usecases.attention import OVERDUE_AFTER
from duetime.service.usecases.details import read_head
from duetime.service.usecases.job_search import search

RECENT_RUNS = 500
# Counting stops one past this.
MAX_COUNT = 500
MAX_SCANNED = 1000


class Result(NamedTuple):
    status: JobStatus
    finished_at: int


class RecentRuns(NamedTuple):
    results: list[Result]
    # When the oldest job that was read finished, if there are older ones still.
    cut_at: int | None


class Count(NamedTuple):
    jobs: int
    at_least: bool


class NextJob(NamedTuple):
    at: int
    job_id: str
    action: str
    schedule_id: str | None
    is_retry: bool


@needs("viewer")
def recent_runs(caller: Caller) -> RecentRuns:
    """The outcomes of the newest jobs that have run or been skipped."""
    statuses = ("succeeded", "failed", "skipped")
    names = [Job.listing(caller.tenant, status) for status in statuses]
    jobs = read_head(caller, Job, Listing(Index.BY_OWNER, names, descending=True), RECENT_RUNS + 1)
    results = [
        Result(job.status, job.finished_at)
        for job in jobs[:RECENT_RUNS]
        if job.finished_at and job.status in statuses
    ]
    cut = len(jobs) > RECENT_RUNS and results
    return RecentRuns(results, results[-1].finished_at if cut else None)


@needs("viewer")
def next_jobs(caller: Caller, limit: int) -> list[NextJob]:
    """The pending jobs that start soonest, apart from those that are held or overdue."""
    since = caller.runtime.clock.now() - OVERDUE_AFTER
    listing = Listing(Index.EXTRA, [Job.listing(caller.tenant, "soonest")], least=since * 1000)
    return [
        NextJob(job.run_at, job.id, job.action, job.schedule_id, job.awaits_retry)
        for job in read_head(caller, Job, listing, limit)
        if job.status == "pending" and not job.hold
    ]


@needs("viewer")
def count_by_status(caller: Caller, kind: type[Record], statuses: Iterable[str]) -> dict[str, int]:
    """Counts index entries and reads no record, so on AWS a count can be a moment behind."""

    def count(status: str) -> int:
        listing = Listing(Index.BY_OWNER, [kind.listing(caller.tenant, status)])
        return len(caller.runtime.store.list(listing, None, MAX_COUNT + 1))

    return {status: count(status) for status in statuses}


@needs("viewer")
def count_jobs(caller: Caller, wanted: JobFilter) -> Count:
    """How many jobs match, among the first that a list with this filter would read."""
    source, matches = search(caller.runtime, caller.tenant, wanted, soonest_first=True)
    scanned = list(
        islice(scan(caller.runtime, Job, source, None, MAX_SCANNED + 1), MAX_SCANNED + 1)
    )
    count = sum(matches(job) for _, _, job in scanned[:MAX_SCANNED] if job)
    return Count(count, at_least=len(scanned) > MAX_SCANNED)
