"""EventBridge Scheduler entries: one for each one-shot job that is still far off.

Shortly before its job's time, an entry puts the job's key on a queue. The dispatcher claims those
jobs in batches. The tick would find them as well, so an entry that can't be made or removed does
no harm.
"""

import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence

import boto3

from duetime.aws.calls import FAILURES, IMPATIENT, code_of, in_parallel, manage_connections
from duetime.core.limits import MINUTE, SECOND
from duetime.core.records.jobs import Job
from duetime.core.times import to_datetime, to_iso
from duetime.service.ports import Clock

log = logging.getLogger("duetime")

# An entry fires anywhere in the minute after its time.
EARLY = 2 * MINUTE
# The most that one request spends on entries: Scheduler can be down, and allows 250 a second.
_TIME_ALLOWED = 6 * SECOND
_AS_WANTED = (None, "ConflictException", "ResourceNotFoundException")


class Scheduler:
    def __init__(self, group: str, role_arn: str, queue_arn: str, clock: Clock) -> None:
        self._client = manage_connections(boto3.client("scheduler", config=IMPATIENT), clock)
        self._group = group
        self._role_arn = role_arn
        self._queue_arn = queue_arn
        self._clock = clock

    def add(self, jobs: Sequence[Job]) -> None:
        self._for_each(jobs, self._create, "made")

    def remove(self, jobs: Sequence[Job]) -> None:
        self._for_each(jobs, self._delete, "removed")

    def _create(self, job: Job) -> None:
        self._client.create_schedule(
            GroupName=self._group,
            Name=job.id,
            Description=f"{job.action} for the tenant {job.tenant}, due at {to_iso(job.run_at)}",
            ScheduleExpression=f"at({to_datetime(job.run_at - EARLY):%Y-%m-%dT%H:%M:%S})",
            FlexibleTimeWindow={"Mode": "OFF"},
            ActionAfterCompletion="DELETE",
            Target={
                "Arn": self._queue_arn,
                "RoleArn": self._role_arn,
                "Input": json.dumps({"key": job.key, "run_at": job.run_at}),
            },
        )

    def _delete(self, job: Job) -> None:
        self._client.delete_schedule(GroupName=self._group, Name=job.id)

    def _for_each(self, jobs: Sequence[Job], call: Callable[[Job], None], deed: str) -> None:
        deadline = self._clock.now() + _TIME_ALLOWED

        def failure(job: Job) -> str | None:
            if self._clock.now() >= deadline:
                return "no time left"
            try:
                call(job)
            except FAILURES as error:
                return code_of(error)
            return None

        for cause, number in Counter(in_parallel(failure, jobs)).items():
            if cause not in _AS_WANTED:
                log.warning("%d Scheduler entries were not %s (%s)", number, deed, cause)
