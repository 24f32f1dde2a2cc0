"""Retrying, cancelling or erasing all the jobs that a filter matches, a part at a time.

A pass goes by when jobs were made. No change upsets that order, so it meets each job once. Retries
go oldest first, as a backfill does. The rest go newest first, so that cancelling one of a
schedule's jobs doesn't start the next.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from duetime.core.errors import Conflict, Invalid, Unreadable
from duetime.core.ids import derived_id, random_id
from duetime.core.limits import SECOND
from duetime.core.models.jobs import BulkRequest, BulkResult
from duetime.core.records.jobs import Job
from duetime.service import erasure, paging
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine import labels
from duetime.service.ports import IndexEntry
from duetime.service.runtime import Runtime
from duetime.service.usecases import job_controls, scheduling
from duetime.service.usecases.job_search import search

# One request ends after this many matches, or this long. On one machine it holds up deliveries.
MAX_MATCHED = 500
_TIME_ALLOWED = 5 * SECOND
_CHUNK = 100
# A cursor starts with the id of its pass.
_ID_LENGTH = 16


class _Operation(NamedTuple):
    allows: Callable[[Job], bool]
    apply: Callable[[Change, Job], object]


_OPERATIONS = {
    "retry": _Operation(job_controls.can_retry, job_controls.retry),
    "cancel": _Operation(lambda job: job.status == "pending", job_controls.cancel),
    "delete": _Operation(
        lambda job: not erasure.obstacle(job),
        lambda change, job: erasure.erase_job(change, job.key),
    ),
}


@needs("editor")
def change_jobs(caller: Caller, body: BulkRequest) -> BulkResult:
    """Retry, cancel or erase some of the jobs that match. Repeat until the cursor is null."""
    if body.operation == "delete":
        caller.require("manager", "erasing jobs")
    runtime, wanted = caller.runtime, body.filter
    # A dry run's cursor is no good for the real pass, which would miss the jobs before it.
    stamp = derived_id(body.operation, body.dry_run, wanted.model_dump_json())[:6]
    if body.cursor:
        pass_id, position = body.cursor[:_ID_LENGTH], body.cursor[_ID_LENGTH:]
        last = paging.read_cursor(position, derived_id(stamp, pass_id)[:6])
    else:
        key, last = caller.idempotency_key, None
        pass_id = derived_id(key, stamp) if key else random_id()
        if wanted.schedule_id and not body.dry_run:
            # This writes any jobs of a backfill that the schedule has only noted so far.
            scheduling.change_schedule(caller, wanted.schedule_id, lambda _: None)

    source, matches = search(runtime, caller.tenant, wanted, soonest_first=False)
    if body.operation == "retry":
        source = source._replace(listing=source.listing._replace(descending=False))
    part = _Part(runtime, body, matches, pass_id)
    last = part.work_through(paging.scan(runtime, Job, source, last, MAX_MATCHED + 1))
    position = paging.write_cursor(last, derived_id(stamp, pass_id)[:6]) if last else ""
    return BulkResult(
        matched=part.matched,
        eligible=part.eligible,
        changed=part.changed,
        refusal=part.refusal,
        next_cursor=pass_id + position if last else None,
    )


@dataclass
class _Part:
    """What one request does of a pass."""

    runtime: Runtime
    request: BulkRequest
    matches: Callable[[Job], bool]
    pass_id: str
    matched: int = 0
    eligible: int = 0
    changed: int = 0
    refusal: str | None = None

    def work_through(
        self, found: Iterator[tuple[IndexEntry, Change, Job | None]]
    ) -> IndexEntry | None:
        """Returns the last entry that it dealt with, or None if there are no more."""
        deadline = self.runtime.clock.monotonic() + _TIME_ALLOWED
        chosen: list[Job] = []
        last, out_of_time = None, False
        for scanned, (entry, _, job) in enumerate(found):
            if self.matched == MAX_MATCHED or scanned == paging.MAX_SCAN or out_of_time:
                break
            last = entry
            if job and self.matches(job):
                self.matched += 1
                if self._is_eligible(job):
                    chosen.append(job)
            if len(chosen) == _CHUNK:
                self._change(chosen)
                chosen, out_of_time = [], self.runtime.clock.monotonic() >= deadline
        else:
            last = None
        self._change(chosen)
        return last

    def _is_eligible(self, job: Job) -> bool:
        return job.bulk_pass != self.pass_id and _OPERATIONS[self.request.operation].allows(job)

    def _change(self, jobs: list[Job]) -> None:
        self.eligible += len(jobs)
        if self.request.dry_run or not jobs:
            return
        keys = [key for job in jobs for key in (job.key, *labels.keys_of(job))]
        results = self.runtime.changes([partial(self._change_one, job.key) for job in jobs], keys)
        changed = [job for job in results if isinstance(job, Job)]
        self.changed += len(changed)
        if self.request.operation == "delete":
            erasure.erase_unshared_payloads(self.runtime, changed)
        for error in results:
            if isinstance(error, Conflict | Invalid | Unreadable):
                self.refusal = self.refusal or error.message
            elif isinstance(error, Exception):
                raise error  # The same request can be sent again.

    def _change_one(self, key: str, change: Change) -> Job | None:
        """The job is judged again, since it may have changed after it was listed."""
        job = change.read(key)
        if not isinstance(job, Job) or not self.matches(job) or not self._is_eligible(job):
            return None
        if self.request.operation == "retry":
            job = replace(job, bulk_pass=self.pass_id)
        _OPERATIONS[self.request.operation].apply(change, job)
        return job if change.written else None
