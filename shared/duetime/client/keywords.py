"""The types of the client's keyword arguments, for type checkers and editors.

Generated from the request models by `python -m tests.client.keywords`. Don't edit it.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any, Literal, Required, TypedDict

from duetime.core.models.actions import Limits, Retry
from duetime.core.models.business_days import BusinessDaysRequest

Moment = datetime | str | float


class JobOptions(TypedDict, total=False):
    delay: timedelta | str | int | None
    time: Moment | None
    timezone: str | tzinfo | None
    retry: Retry | Mapping[str, Any] | None
    idempotency_key: str | None
    key: str | None
    if_pending: Literal["replace", "keep"] | None
    tags: Sequence[str] | None
    expire_after: timedelta | str | int | None


class NewJob(TypedDict, total=False):
    action: Required[str]
    payload: Any
    delay: timedelta | str | int | None
    time: Moment | None
    timezone: str | tzinfo | None
    retry: Retry | Mapping[str, Any] | None
    idempotency_key: str | None
    key: str | None
    if_pending: Literal["replace", "keep"] | None
    tags: Sequence[str] | None
    expire_after: timedelta | str | int | None


class JobChanges(TypedDict, total=False):
    delay: timedelta | str | int | None
    time: Moment | None
    timezone: str | tzinfo | None
    payload: Any
    tags: Sequence[str] | None


class JobFilters(TypedDict, total=False):
    status: (
        Literal["pending", "running", "succeeded", "failed", "cancelled", "skipped", "retrying"]
        | None
    )
    schedule_id: str | None
    action: str | None
    tag: str | None
    key: str | None
    origin: (
        Literal["request", "occurrence", "manual", "catch-up", "backfill", "notification"] | None
    )
    start: Moment | None
    to: Moment | None


class ActionOptions(TypedDict, total=False):
    retry: Retry | Mapping[str, Any] | None
    limits: Limits | Mapping[str, Any] | None
    timeout_seconds: timedelta | float | None
    completion: Literal["response", "callback"] | None
    shared: bool | None
    note: str | None
    managed_by: str | None


class RotateOptions(TypedDict, total=False):
    overlap: timedelta | str | int | None
    secret: str | None


class PreviewOptions(TypedDict, total=False):
    cadence: Literal["hourly", "daily", "weekly", "monthly"] | None
    every: timedelta | str | None
    cron: str | Sequence[str] | None
    rrule: str | None
    timezone: str | tzinfo | None
    start_at: Moment | None
    end_at: Moment | None
    max_runs: int | None
    dst_gap: Literal["run", "skip"] | None
    dst_fold: Literal["once", "twice"] | None
    jitter_seconds: timedelta | int | None
    business_days: BusinessDaysRequest | Mapping[str, Any] | None
    on_closed_day: Literal["skip", "next", "previous"] | None
    after: Moment | None
    count: int | None


class ScheduleOptions(TypedDict, total=False):
    cadence: Literal["hourly", "daily", "weekly", "monthly"] | None
    every: timedelta | str | None
    cron: str | Sequence[str] | None
    rrule: str | None
    timezone: str | tzinfo | None
    start_at: Moment | None
    end_at: Moment | None
    max_runs: int | None
    dst_gap: Literal["run", "skip"] | None
    dst_fold: Literal["once", "twice"] | None
    jitter_seconds: timedelta | int | None
    business_days: BusinessDaysRequest | Mapping[str, Any] | None
    on_closed_day: Literal["skip", "next", "previous"] | None
    enabled: bool | None
    retry: Retry | Mapping[str, Any] | None
    missed: Literal["once", "all", "skip", "delay"] | None
    grace_seconds: timedelta | int | None
    overlap: Literal["allow", "skip", "wait", "queue", "replace"] | None
    max_failure_before_pause: int | None
    billing_mode: Literal["subscription", "usage"] | None
    expire_after: timedelta | str | int | None
    tags: Sequence[str] | None
    note: str | None
    managed_by: str | None


class ScheduleChanges(TypedDict, total=False):
    cadence: Literal["hourly", "daily", "weekly", "monthly"] | None
    every: timedelta | str | None
    cron: str | Sequence[str] | None
    rrule: str | None
    timezone: str | tzinfo | None
    start_at: Moment | None
    end_at: Moment | None
    max_runs: int | None
    dst_gap: Literal["run", "skip"] | None
    dst_fold: Literal["once", "twice"] | None
    jitter_seconds: timedelta | int | None
    business_days: BusinessDaysRequest | Mapping[str, Any] | None
    on_closed_day: Literal["skip", "next", "previous"] | None
    action: str
    payload: Any
    enabled: bool | None
    retry: Retry | Mapping[str, Any] | None
    missed: Literal["once", "all", "skip", "delay"] | None
    grace_seconds: timedelta | int | None
    overlap: Literal["allow", "skip", "wait", "queue", "replace"] | None
    max_failure_before_pause: int | None
    billing_mode: Literal["subscription", "usage"] | None
    expire_after: timedelta | str | int | None
    tags: Sequence[str] | None
    note: str | None
    managed_by: str | None


class ScheduleFilters(TypedDict, total=False):
    status: Literal["active", "paused", "completed", "cancelled"] | None
    due_before: Moment | None
    action: str | None
    tag: str | None
    search: str | None


class WorkOptions(TypedDict, total=False):
    name: str | None
    last_request_data: Any
    source_repository: Any


class WorkScheduleOptions(TypedDict, total=False):
    cadence: Literal["hourly", "daily", "weekly", "monthly"] | None
    every: timedelta | str | None
    cron: str | Sequence[str] | None
    rrule: str | None
    timezone: str | tzinfo | None
    start_at: Moment | None
    end_at: Moment | None
    max_runs: int | None
    dst_gap: Literal["run", "skip"] | None
    dst_fold: Literal["once", "twice"] | None
    jitter_seconds: timedelta | int | None
    business_days: BusinessDaysRequest | Mapping[str, Any] | None
    on_closed_day: Literal["skip", "next", "previous"] | None
    enable: bool | None
    billing_mode: Literal["subscription", "usage"] | None
    max_failure_before_pause: int | None
    always_create_pull_request: bool | None
    provider_overrides: Mapping[str, str] | None


class TenantOptions(TypedDict, total=False):
    plan: str | None
    notify_action: str | None


class PlanOptions(TypedDict, total=False):
    max_works: Required[int]
    cadences: Required[Sequence[Literal["hourly", "daily", "weekly", "monthly"]]]
    usage_price_cents: Required[int]
    max_jobs_per_day: int | None
