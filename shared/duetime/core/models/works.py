"""Works: content that a tenant has regenerated on a schedule."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from duetime.core.calendar.steps import Cadence
from duetime.core.choices import BillingMode, JobStatus, ScheduleStatus
from duetime.core.models.base import ActionName, AnyCase, FewKeys, Label, Name, Reply, Request
from duetime.core.models.edits import Versioned
from duetime.core.models.timing import TimingFields

WorkStatus = ScheduleStatus | Literal["disabled"]


class WorkRequest(Request):
    name: Label | None = None
    action: ActionName
    last_request_data: Any = None
    source_repository: Any = None


class WorkView(Versioned):
    work_id: str
    name: str | None
    action: str
    last_request_data: Any
    source_repository: Any
    scheduled_updates_enabled: bool
    scheduled_cadence: Cadence | None
    scheduled_description: str | None = None
    scheduled_next_run_at: datetime | None
    scheduled_status: WorkStatus


class WorkScheduleRequest(TimingFields):
    """A field left out keeps its value."""

    enable: bool | None = None
    billing_mode: Annotated[BillingMode, AnyCase] | None = None
    max_failure_before_pause: int | None = None
    always_create_pull_request: bool | None = None
    provider_overrides: Annotated[dict[Name, Name], Field(max_length=50), FewKeys] | None = None


class CadenceChoice(Reply):
    cadence: Cadence
    allowed: bool
    pay_per_use: bool


class WorkSchedule(Reply, TimingFields):
    model_config = Reply.model_config

    status: WorkStatus = "disabled"
    status_reason: str | None = None
    schedule_id: str | None = None
    description: str | None = None
    spec: dict[str, Any] = Field(
        {}, description="The timing's fields that differ from the defaults."
    )
    billing_mode: BillingMode = "subscription"
    next_run_at: datetime | None = None
    last_run_at: datetime | None = None
    last_run_status: JobStatus | None = None
    failure_count: int = 0
    max_failure_before_pause: int
    always_create_pull_request: bool = False
    provider_overrides: dict[str, str] | None = None
    plan_code: str | None
    allowed_cadences: list[CadenceChoice]


class WorkScheduleView(Versioned):
    work_id: str
    schedule: WorkSchedule
