"""Jobs, their attempts, and the reports of long work."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, RootModel, model_validator

from duetime.core.limits import MAX_BATCH
from duetime.core.models.actions import Retry
from duetime.core.models.base import (
    ActionName,
    AnyCase,
    Delay,
    FieldError,
    Label,
    PageQuery,
    Reply,
    Request,
    ScheduleId,
    Time,
)

JobStatus = Literal["pending", "running", "succeeded", "failed", "cancelled", "skipped"]
AttemptOutcome = Literal["running", "succeeded", "failed", "stuck", "interrupted", "aborted"]
Origin = Literal["request", "occurrence", "manual", "catch-up", "backfill", "notification"]
Hold = Literal["queued", "paused"]
WaitingFor = Literal["resume", "throttle", "concurrency", "rate", "capacity"]


class JobRequest(Request):
    action: ActionName
    payload: Any = Field(default_factory=dict)
    delay: Delay | None = None
    time: Time | None = None
    retry: Retry | None = None
    idempotency_key: Label | None = None

    @model_validator(mode="after")
    def _delay_or_time(self) -> Self:
        if self.delay is not None and self.time is not None:
            raise FieldError("delay", "delay and time were both given; keep one of them")
        return self


def _within_batch_limit(jobs: object) -> object:
    if isinstance(jobs, list) and len(jobs) > MAX_BATCH:
        raise ValueError(f"{len(jobs):,} is over the batch limit of {MAX_BATCH:,}; split the batch")
    return jobs


class BatchRequest(Request):
    jobs: Annotated[list[JobRequest], Field(fail_fast=True), BeforeValidator(_within_batch_limit)]


class ServiceRequest(RootModel[Any]):
    """Any JSON value. It is the payload, less a top-level `delay` or `time`."""


class Ticket(Reply):
    scheduled: bool
    job_id: str
    run_at_ms: int
    status: JobStatus


class Tickets(Reply):
    items: list[Ticket]


class JobQuery(PageQuery):
    status: Annotated[JobStatus, AnyCase] | None = None
    schedule_id: ScheduleId | None = None


class AttemptView(Reply):
    attempt: int
    outcome: AttemptOutcome
    due_at: datetime
    started_at: datetime
    finished_at: datetime | None = None
    http_status: int | None = None
    response: str | None = None
    error: str | None = None


class JobView(Reply):
    job_id: str
    action: str
    payload: Any
    status: JobStatus
    error: str | None
    run_at_ms: int
    run_at: datetime
    scheduled_for: datetime
    created_at: datetime
    finished_at: datetime | None
    origin: Origin
    hold: Hold | None
    waiting_for: WaitingFor | None = None
    schedule_id: str | None
    skipped_count: int | None
    history_id: str | None
    result: Any
    attempts: list[AttemptView]


# A row's number is a common id, and refusing the report would make finished work run again.
_NumberAsText = BeforeValidator(lambda id: str(id) if type(id) is int else id)


class CompleteRequest(Request):
    history_id: Annotated[Label, _NumberAsText] | None = None
    result: Any = None


class FailRequest(Request):
    error: str = "the target reported a failure"


class Receipt(Reply):
    job_id: str
    status: JobStatus
