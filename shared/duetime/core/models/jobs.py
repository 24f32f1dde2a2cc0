"""Jobs, their attempts, and the reports of long work."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    RootModel,
    StringConstraints,
    model_validator,
)

from duetime.core.calendar.zones import canonical_zone, in_zone
from duetime.core.choices import (
    AttemptOutcome,
    Hold,
    JobStatus,
    Origin,
    WaitingFor,
)
from duetime.core.errors import shown
from duetime.core.limits import MAX_BATCH
from duetime.core.models.actions import Retry
from duetime.core.models.base import (
    ActionName,
    AnyCase,
    Delay,
    FewKeys,
    FieldError,
    Label,
    PageQuery,
    Query,
    Reply,
    Request,
    ScheduleId,
    Time,
)
from duetime.core.models.fields import ExpireAfter, Tag, Tags
from duetime.core.models.timing import TimeOrWall
from duetime.core.times import to_iso, to_ms

Key = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]


class _What(Request):
    action: ActionName
    payload: Any = Field(default_factory=dict)


class _When(Request):
    delay: Delay | None = None
    time: TimeOrWall | None = None
    timezone: Annotated[str, AfterValidator(canonical_zone)] | None = Field(
        default=None, description="The zone of a time that has no offset: Europe/Paris."
    )

    @model_validator(mode="after")
    def _one_instant(self) -> Self:
        if self.delay is not None and self.time is not None:
            raise FieldError("delay", "delay and time were both given; keep one of them")
        if self.time and not self.time.tzinfo:
            try:
                if not self.timezone:
                    text = shown(self.time.isoformat())
                    raise ValueError(f"{text} has no UTC offset; add one, or give timezone")
                object.__setattr__(self, "time", in_zone(self.time, self.timezone))
            except ValueError as error:
                raise FieldError("time", str(error)) from None
        return self

    @property
    def is_timed(self) -> bool:
        return self.delay is not None or self.time is not None

    def instant(self, now: int) -> int:
        return to_ms(self.time) if self.time else now + (self.delay or 0)


class JobRequest(_When, _What):
    retry: Retry | None = None
    idempotency_key: Label | None = None
    key: Key | None = Field(
        default=None, description="Your name for it. It replaces a waiting job with that name."
    )
    if_pending: Annotated[Literal["replace", "keep"], AnyCase] | None = Field(
        default=None, description="What becomes of a waiting job with the same key."
    )
    tags: Tags | None = Field(default=None, description="Up to 5 words to find it by.")
    expire_after: ExpireAfter | None = Field(
        default=None, description="Skip it if it can't start within this long of its time."
    )

    @model_validator(mode="after")
    def _pending_by_key(self) -> Self:
        if self.if_pending and not self.key:
            raise FieldError("ifPending", "it acts on the job with the same key; give key too")
        return self


class JobPatch(_When):
    """A field left out keeps its value. The payload and the tags are replaced whole."""

    payload: Any = None
    tags: Tags | None = None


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


class JobFilter(Query):
    status: Annotated[Literal[JobStatus, "retrying"], AnyCase] | None = None
    schedule_id: ScheduleId | None = None
    action: ActionName | None = None
    tag: Tag | None = None
    key: Key | None = None
    origin: Annotated[Origin, AnyCase] | None = None
    start: Time | None = Field(default=None, alias="from", description="The earliest job's time.")
    to: Time | None = Field(default=None, description="The latest job's time.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.to and self.to < self.start:
            raise FieldError("to", f"{to_iso(to_ms(self.to))} is before `from`; swap them")
        return self


class JobQuery(JobFilter, PageQuery):
    pass


class BulkRequest(Request):
    operation: Annotated[Literal["retry", "cancel", "delete"], AnyCase]
    filter: Annotated[JobFilter, FewKeys]
    dry_run: bool = False
    cursor: str | None = Field(default=None, max_length=1000)

    @model_validator(mode="after")
    def _not_everything(self) -> Self:
        if not self.filter.model_dump(exclude_none=True):
            raise FieldError("filter", "an empty one would match every job; give a status, say")
        return self


class BulkResult(Reply):
    matched: int
    eligible: int = Field(description="The matched jobs whose state allows the operation.")
    changed: int
    refusal: str | None = Field(None, description="Why an eligible job was not changed.")
    next_cursor: str | None = None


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
    key: str | None = None
    tags: list[str] = []
    retrying: bool = Field(False, description="Whether it is pending after a failed attempt.")
    expire_after: int | None = None
    start_by: datetime | None = Field(None, description="No attempt starts later than this.")
    callback_deadline: datetime | None = Field(
        None, description="When accepted long work counts as stuck, unless its target reports."
    )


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
