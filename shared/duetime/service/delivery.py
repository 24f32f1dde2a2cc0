"""One attempt on its way to a target."""

import logging
from typing import NamedTuple

import msgspec

from duetime.core.records.actions import Action
from duetime.core.records.base import Known
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules.attempts import Outcome, delivery_seconds
from duetime.core.times import to_iso

log = logging.getLogger("duetime")


class Callback(NamedTuple):
    url: str
    token: str


class Delivery(NamedTuple):
    job: Job
    action: Action
    payload: bytes
    callback: Callback | None
    # The job and its schedule as they were stored. Its end starts from these, to save reads.
    known: Known
    # Whether this attempt was begun before, and interrupted.
    repeat: bool = False

    @property
    def attempt(self) -> int:
        return self.job.attempts[-1].number

    @property
    def timeout_seconds(self) -> float:
        return delivery_seconds(self.action.spec)

    @property
    def changed_by_its_end(self) -> tuple[str, ...]:
        job = self.job
        if job.incarnation and job.schedule_id:
            return job.key, Schedule.key_of(job.tenant, job.schedule_id)
        return (job.key,)

    def envelope(self) -> bytes:
        """What every target but HTTP receives."""
        job = self.job
        return msgspec.json.encode(
            {
                "jobId": job.id,
                "tenantId": job.tenant,
                "action": job.action,
                "attempt": self.attempt,
                "scheduledFor": to_iso(job.scheduled_for),
                "scheduleId": job.schedule_id,
                "payload": msgspec.Raw(self.payload),
                **({"traceparent": job.traceparent} if job.traceparent else {}),
                **({"callback": self.callback._asdict()} if self.callback else {}),
            }
        )


def raised(error: Exception, delivery: Delivery) -> Outcome:
    """For an error that a sender didn't expect. Its text can hold a URL or a payload."""
    log.error("%s in the delivery of %s", type(error).__name__, delivery.job.id)
    return Outcome(f"the delivery raised {type(error).__name__}")
