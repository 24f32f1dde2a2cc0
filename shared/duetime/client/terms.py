"""The keyword arguments of the larger requests: their models' fields, with Python's own types."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, Literal, Required, TypedDict
from zoneinfo import ZoneInfo

from duetime.core.calendar.steps import Cadence
from duetime.core.models.actions import Retry
from duetime.core.models.schedules import BillingMode, Missed, Overlap

Moment = datetime | str | float
Seconds = timedelta | int
RetryPolicy = Retry | Mapping[str, Any]


class JobOptions(TypedDict, total=False):
    delay: timedelta | str | int | None
    time: Moment | None
    retry: RetryPolicy | None
    idempotency_key: str | None


class NewJob(JobOptions, total=False):
    action: Required[str]
    payload: Any


class ActionOptions(TypedDict, total=False):
    retry: RetryPolicy | None
    timeout_seconds: Seconds | float | None
    completion: Literal["response", "callback"]
    shared: bool
    managed_by: str | None


class TimingOptions(TypedDict, total=False):
    cadence: Cadence | None
    every: timedelta | str | None
    cron: str | None
    timezone: str | ZoneInfo
    start_at: Moment | None
    end_at: Moment | None
    max_runs: int | None
    dst_gap: Literal["run", "skip"]
    dst_fold: Literal["once", "twice"]
    jitter_seconds: Seconds


class ScheduleOptions(TimingOptions, total=False):
    enabled: bool | None
    retry: RetryPolicy | None
    missed: Missed
    grace_seconds: Seconds | None
    overlap: Overlap
    max_failure_before_pause: int | None
    billing_mode: BillingMode
    managed_by: str | None


class WorkOptions(TypedDict, total=False):
    name: str | None
    last_request_data: Any
    source_repository: Any


class WorkScheduleOptions(TypedDict, total=False):
    enable: bool
    cadence: Cadence
    start_at: Moment
    billing_mode: BillingMode
    max_failure_before_pause: int
    always_create_pull_request: bool
    provider_overrides: Mapping[str, str]


class TenantOptions(TypedDict, total=False):
    plan: str | None
    notify_action: str | None
