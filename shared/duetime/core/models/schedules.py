"""Schedules: their policies, their state, and backfills."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    field_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

from duetime.core.choices import (
    BillingMode,
    JobStatus,
    Missed,
    Overlap,
    ScheduleStatus,
)
from duetime.core.limits import MAX_FAILURES_BEFORE_PAUSE
from duetime.core.models.actions import Retry
from duetime.core.models.base import (
    ActionName,
    AnyCase,
    FieldError,
    Label,
    PageQuery,
    Reply,
    Request,
    Time,
)
from duetime.core.models.edits import MergePatch, Versioned
from duetime.core.models.fields import ExpireAfter, Note, Tag, Tags
from duetime.core.models.jobs import Tickets
from duetime.core.models.timing import YEAR_SECONDS, TimingRequest
from duetime.core.times import to_iso, to_ms


class ScheduleRequest(TimingRequest):
    action: ActionName
    payload: Any = Field(default_factory=dict)
    enabled: bool | None = None
    retry: Retry | None = None
    missed: Annotated[Missed, AnyCase] = "once"
    grace_seconds: int | None = Field(default=None, ge=0, le=YEAR_SECONDS)
    overlap: Annotated[Overlap, AnyCase] = "skip"
    max_failure_before_pause: int | None = Field(default=None, ge=1, le=MAX_FAILURES_BEFORE_PAUSE)
    billing_mode: Annotated[BillingMode, AnyCase] = "subscription"
    expire_after: ExpireAfter | None = Field(
        default=None, description="Skip a job that can't start within this of its time: 10m."
    )
    tags: Tags = Field(default=[], description="Labels to find it by. Its jobs carry them.")
    note: Note | None = Field(default=None, description="Free text, for people.")
    managed_by: Label | None = None

    @model_validator(mode="after")
    def _only_an_interval_is_delayed(self) -> Self:
        if self.missed == "delay" and not self.is_interval:
            raise FieldError("missed", "a cron or rule can't count on; use once, all or skip")
        return self


class SchedulePatch(MergePatch):
    of = ScheduleRequest


class ScheduleView(Versioned, ScheduleRequest):
    model_config = Reply.model_config

    schedule_id: str
    work_id: str | None
    status: ScheduleStatus
    status_reason: str | None
    description: str
    next_run_at: datetime | None
    last_run_at: datetime | None
    last_run_status: JobStatus | None
    failure_count: int
    run_count: int
    created_at: datetime
    default_grace_seconds: int = 300
    anchor: datetime | None = Field(None, description="The time that an interval counts from.")
    spec: dict[str, Any] = Field({}, description="The settings that differ from the defaults.")

    @field_serializer("retry", mode="wrap", when_used="unless-none")
    def _as_given(self, retry: Retry, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """The rest comes from the action. With no return type, the JSON schema stays Retry's."""
        given = retry.model_fields_set | set(map(to_camel, retry.model_fields_set))
        return {name: value for name, value in serialize(retry).items() if name in given}


class ScheduleQuery(PageQuery):
    status: Annotated[ScheduleStatus, AnyCase] | None = None
    due_before: Time | None = None
    action: ActionName | None = None
    tag: Tag | None = Field(default=None, description="Only those with this tag.")
    search: Note | None = Field(default=None, description="Part of the id or note, in any case.")


class BackfillRequest(Request):
    start: Time = Field(alias="from")
    to: Time

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.to < self.start:
            raise FieldError("to", f"{to_iso(to_ms(self.to))} is before `from`; swap them")
        return self


class Backfill(Tickets):
    count: int
