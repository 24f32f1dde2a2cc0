"""Which jobs a filter matches, and the shortest listing that holds them all."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, get_args

from duetime.core.choices import JobStatus
from duetime.core.errors import Unreadable
from duetime.core.limits import CLOCK_TOLERANCE
from duetime.core.models.jobs import JobFilter
from duetime.core.records.base import Index
from duetime.core.records.jobs import Job
from duetime.core.records.labels import UNFINISHED, TagEntry
from duetime.core.records.schedules import Schedule
from duetime.core.times import to_ms
from duetime.service.change import Change
from duetime.service.engine import backlogs, filing, labels
from duetime.service.lookups import schedule_of
from duetime.service.paging import Source, Via
from duetime.service.ports import IndexEntry, Listing
from duetime.service.runtime import Runtime

_UNSUCCESSFUL = ("failed", "cancelled", "skipped")


class Search(NamedTuple):
    source: Source
    matches: Callable[[Job], bool]


def search(runtime: Runtime, tenant: str, wanted: JobFilter, soonest_first: bool) -> Search:
    """Without `soonest_first`, the order is the newest first, which no change of a job upsets."""
    change = runtime.read()
    schedule = change.get(Schedule, tenant, wanted.schedule_id) if wanted.schedule_id else None
    first, last = (to_ms(time) if time else None for time in (wanted.start, wanted.to))

    def matches(job: Job) -> bool:
        return (
            wanted.status in (None, job.status, "retrying" if job.awaits_retry else None)
            and wanted.schedule_id in (None, job.schedule_id)
            # A schedule doesn't show the jobs of a deleted one that had its id.
            and (not schedule or job.incarnation == schedule.incarnation)
            and wanted.key in (None, job.user_key)
            and wanted.tag in (None, *job.tags)
            and wanted.origin in (None, job.origin)
            and (first is None or first <= job.scheduled_for)
            and (last is None or job.scheduled_for <= last)
            and (not wanted.action or wanted.action == _action_of(change, job))
        )

    soonest = soonest_first and wanted.status == "pending"
    if wanted.key:
        source = _by_key(change, tenant, wanted.key)
    elif wanted.tag:
        source = _by_tag(tenant, wanted.tag, wanted.status, soonest)
    elif wanted.schedule_id and wanted.status not in ("running", "retrying"):
        source = _by_schedule(change, tenant, wanted, schedule, soonest)
    else:
        source = _by_status(tenant, wanted, soonest)
    if wanted.status in (None, "running") and not (wanted.key or wanted.tag):
        unlisted = filing.unlisted_jobs(runtime, tenant, wanted.schedule_id)
        source = source._replace(extra=[IndexEntry(job.serial, job.key) for job in unlisted])
    return Search(source, matches)


def _action_of(change: Change, job: Job) -> str:
    """A schedule's pending job will use the action that the schedule has when it starts."""
    with suppress(Unreadable):
        if job.status == "pending" and (schedule := schedule_of(change, job)):
            return schedule.spec.action
    return job.action


def _by_key(change: Change, tenant: str, key: str) -> Source:
    """An index can lag, and the job that has just been given this key must be found."""
    listing = Listing(Index.BY_PARENT, [Job.key_listing(tenant, key)], descending=True)
    job = labels.holder_of(change, tenant, key)
    return Source(listing, [IndexEntry(job.serial, job.key)] if job else [])


def _by_tag(tenant: str, tag: str, status: str | None, soonest: bool) -> Source:
    if soonest or status in ("running", "retrying"):
        listing = Listing(Index.BY_PARENT, [TagEntry.listing_of(tenant, tag, UNFINISHED)])
    elif status and status != "pending":
        listing = Listing(Index.BY_PARENT, [TagEntry.listing_of(tenant, tag, status)], True)
    else:
        listing = Listing(Index.BY_OWNER, [TagEntry.listing_of(tenant, tag)], descending=True)

    def entry_of(job: Job) -> TagEntry | None:
        return TagEntry.of(job, tag) if tag in job.tags else None

    return Source(listing, via=Via(TagEntry.job_key, entry_of))


def _by_schedule(
    change: Change, tenant: str, wanted: JobFilter, schedule: Schedule | None, soonest: bool
) -> Source:
    if soonest and schedule and schedule.alongside == schedule.running_alongside:
        runs = [*filter(None, [schedule.current]), *backlogs.all_waiting(change, schedule)]
        entries = [IndexEntry(run.at, Job.key_of(tenant, run.job_id)) for run in runs]
        return Source(Listing(Index.BY_PARENT, []), entries)
    since = (schedule.created_at - CLOCK_TOLERANCE) * 1000 if schedule else 0
    name = Job.listing(tenant, "of", wanted.schedule_id or "")
    if wanted.status in _UNSUCCESSFUL:
        return Source(Listing(Index.EXTRA, [f"{name}/{wanted.status}"], True, least=since))
    return Source(Listing(Index.BY_PARENT, [name], descending=True, least=since))


def _by_status(tenant: str, wanted: JobFilter, soonest: bool) -> Source:
    if soonest:
        # No job starts before its time.
        least = to_ms(wanted.start) * 1000 if wanted.start else 0
        names = [Job.listing(tenant, "soonest")]
        return Source(Listing(Index.EXTRA, names, least=least, facet=wanted.action))
    groups = [wanted.status] if wanted.status else [*get_args(JobStatus)]
    if "pending" in groups:
        groups.append("retrying")
    names = [Job.listing(tenant, group) for group in groups]
    return Source(Listing(Index.BY_OWNER, names, descending=True, facet=wanted.action))
