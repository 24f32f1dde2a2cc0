"""`client.jobs`"""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any, Literal, Unpack

from duetime.client import batches, wire
from duetime.client.connection import Resource
from duetime.client.keywords import JobChanges, JobFilters, JobOptions, NewJob
from duetime.client.listing import Listing
from duetime.core.errors import DuetimeError, Invalid
from duetime.core.ids import random_id
from duetime.core.models.base import Deleted, Page
from duetime.core.models.jobs import (
    BulkResult,
    JobFilter,
    JobPatch,
    JobRequest,
    JobView,
    Ticket,
    Tickets,
)

_MAX_POLL_SECONDS = 1

# A job's id, or anything that carries it.
Job = str | Ticket | JobView
Operation = Literal["retry", "cancel", "delete"]


class Jobs(Resource):
    def create(self, action: str, payload: Any = {}, **options: Unpack[JobOptions]) -> Ticket:  # noqa: B006
        """Run an action now, after a `delay`, or at a `time`.

        With a `key`, it replaces the job with that key that has yet to start, if there is one.
        """
        options["idempotency_key"] = options.get("idempotency_key") or random_id(32)
        body = wire.fields(JobRequest, {"action": action, "payload": payload, **options})
        return self._api.post(Ticket, "/jobs", body, repeatable=True)

    def create_many(
        self,
        jobs: Iterable[NewJob],
        *,
        idempotency_key: str | None = None,
        progress: Callable[[int], object] = lambda stored: None,
    ) -> list[Ticket]:
        """Any number of jobs. The same call with the same key finishes one that was cut short."""
        tickets: list[Ticket] = []
        for number, batch in enumerate([*batches.split(jobs)]):
            key = f"{idempotency_key}/{number}" if idempotency_key and number else idempotency_key
            try:
                tickets += self._api.post_once(Tickets, "/jobs/batch", {"jobs": batch}, key).items
            except DuetimeError as error:
                raise (batches.renumbered(error, len(tickets)) if tickets else error) from None
            progress(len(tickets))
        return tickets

    def get(self, job: Job) -> JobView:
        return self._api.get(JobView, _path(job))

    def update(self, job: Job, **changes: Unpack[JobChanges]) -> JobView:
        """Move a pending one-shot job, or replace its payload or tags."""
        return self._api.patch(JobView, _path(job), wire.changes(JobPatch, changes))

    def cancel(self, job: Job) -> JobView:
        return self._api.post(JobView, f"{_path(job)}/cancel", repeatable=True)

    def retry(self, job: Job) -> JobView:
        return self._api.post(JobView, f"{_path(job)}/retry")

    def abort(self, job: Job) -> JobView:
        return self._api.post(JobView, f"{_path(job)}/abort")

    def delete(self, job: Job) -> Deleted:
        """Erase a job, with its payload and responses."""
        return self._api.delete(Deleted, _path(job))

    def bulk(
        self,
        operation: Operation,
        *,
        dry_run: bool = False,
        progress: Callable[[BulkResult], object] = lambda so_far: None,
        **filters: Unpack[JobFilters],
    ) -> BulkResult:
        """Retry, cancel or erase every job that matches, and give the totals.

        A dry run only counts them. `progress` is given the totals after each request.
        """
        # Left out, such a filter would widen the operation to jobs that were not meant.
        if empty := next((name for name, value in filters.items() if value is None), None):
            raise Invalid(f"{empty} is None; give it a value, or leave it out", field=empty)
        wanted = wire.fields(JobFilter, filters)
        body = {"operation": operation, "filter": wanted, "dryRun": dry_run}
        total = BulkResult(matched=0, eligible=0, changed=0)
        while True:
            part = self._api.post_once(
                BulkResult, "/jobs/bulk", body | {"cursor": total.next_cursor}, None
            )
            total = BulkResult(
                matched=total.matched + part.matched,
                eligible=total.eligible + part.eligible,
                changed=total.changed + part.changed,
                refusal=total.refusal or part.refusal,
                next_cursor=part.next_cursor,
            )
            progress(total)
            if not total.next_cursor:
                return total

    def watch(self, job: Job) -> Iterator[JobView]:
        """Polls the job and yields each reading, the last of which is the finished job."""
        pause = 0.02
        while not (view := self.get(job)).finished_at:
            yield view
            time.sleep(pause)
            pause = min(pause * 1.5, _MAX_POLL_SECONDS)
        yield view

    def wait(self, job: Job, timeout: timedelta | float | None = None) -> JobView:
        """The finished job, whatever its outcome. TimeoutError if `timeout` seconds pass first."""
        seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
        began = time.monotonic()
        for view in self.watch(job):
            if not view.finished_at and seconds is not None and time.monotonic() - began >= seconds:
                raise TimeoutError(f"{view.job_id} is still {view.status} after {seconds:g} s")
        return view

    def list(self, **filters: Unpack[JobFilters]) -> Listing[JobView]:
        """Pending jobs come soonest first, and others newest first."""
        return Listing(self._api, Page[JobView], "/jobs", wire.fields(JobFilter, filters))


def _path(job: Job) -> str:
    job_id = job if isinstance(job, str) else job.job_id
    return f"/jobs/{wire.path_part(job_id, 'job id')}"
