"""`client.jobs`"""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any, Unpack

from duetime.client import batches, wire
from duetime.client.connection import Resource
from duetime.client.keywords import JobFilters, JobOptions, NewJob
from duetime.client.listing import Listing
from duetime.core.errors import DuetimeError
from duetime.core.ids import random_id
from duetime.core.models.base import Page
from duetime.core.models.jobs import JobQuery, JobRequest, JobView, Ticket, Tickets

_LONGEST_POLL_SECONDS = 1

# A job's id, or anything that carries it.
Job = str | Ticket | JobView


class Jobs(Resource):
    def create(self, action: str, payload: Any = {}, **options: Unpack[JobOptions]) -> Ticket:  # noqa: B006
        """Run an action now, after a `delay`, or at a `time`."""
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

    def cancel(self, job: Job) -> JobView:
        return self._api.post(JobView, f"{_path(job)}/cancel")

    def retry(self, job: Job) -> JobView:
        return self._api.post(JobView, f"{_path(job)}/retry")

    def abort(self, job: Job) -> JobView:
        return self._api.post(JobView, f"{_path(job)}/abort")

    def watch(self, job: Job) -> Iterator[JobView]:
        """Polls the job and yields each reading, the last of which is the finished job."""
        pause = 0.02
        while not (view := self.get(job)).finished_at:
            yield view
            time.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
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
        return Listing(self._api, Page[JobView], "/jobs", wire.fields(JobQuery, filters))


def _path(job: Job) -> str:
    job_id = job if isinstance(job, str) else job.job_id
    return f"/jobs/{wire.path_part(job_id, 'job id')}"
