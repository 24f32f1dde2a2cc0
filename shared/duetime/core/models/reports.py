"""What an installation tells about itself: usage, notifications, dispatch counts and health."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from duetime.core.choices import (
    BillingMode,
    NotificationKind,
)
from duetime.core.models.base import AnyCase, Page, PageQuery, Reply, Request, Time


class UsageQuery(PageQuery):
    """`from` is included and `to` is not, so that periods add up."""

    start: Time | None = Field(default=None, alias="from")
    to: Time | None = None
    format: Annotated[Literal["json", "csv"], AnyCase] = "json"


class UsageEntry(Reply):
    job_id: str
    schedule_id: str
    work_id: str | None
    history_id: str | None
    billing_mode: BillingMode
    amount_cents: int
    billed_at: datetime


class Usage(Page[UsageEntry]):
    total_cents: int


class NotificationView(Reply):
    notification_id: str
    tenant_id: str
    type: NotificationKind
    message: str
    count: int
    schedule_id: str | None
    work_id: str | None
    job_id: str | None
    action: str | None = None
    created_at: datetime


class DispatchRequest(Request):
    limit: int | None = Field(default=None, ge=1, le=1000)


class DispatchCounts(Reply):
    due: int = 0
    claimed: int = 0
    wakeups: int = 0
    failed: int = 0

    def __add__(self, other: "DispatchCounts") -> "DispatchCounts":
        return DispatchCounts(**{name: count + getattr(other, name) for name, count in self})


class Health(Reply):
    status: Literal["ok"] = "ok"
