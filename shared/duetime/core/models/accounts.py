"""Tenants, their plans and keys, and the operator's registry of providers."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from duetime.core.calendar.steps import Cadence
from duetime.core.choices import (
    Role,
)
from duetime.core.models.base import ActionName, AnyCase, Label, Name, Reply, Request


class TenantRequest(Request):
    """A field left out keeps its value, and null clears it."""

    plan: Name | None = None
    notify_action: ActionName | None = None


class TenantView(Reply):
    tenant_id: str
    plan: str | None
    notify_action: str | None
    active_schedules: int


class PlanRequest(Request):
    max_works: int = Field(ge=0, le=10**9)
    cadences: list[Annotated[Cadence, AnyCase]] = Field(max_length=10, fail_fast=True)
    usage_price_cents: int = Field(ge=0, le=10**9)
    max_jobs_per_day: int | None = Field(
        default=None, ge=0, le=10**9, description="One-shot jobs in a UTC day, approximately."
    )


class PlanView(Reply):
    code: str
    max_works: int
    cadences: list[Cadence]
    usage_price_cents: int
    max_jobs_per_day: int | None = None


class ProvidersRequest(Request):
    providers: list[Name] = Field(max_length=1000, fail_fast=True)


class ProvidersView(Reply):
    capability: str
    providers: list[str]


class KeyRequest(Request):
    role: Annotated[Role, AnyCase]
    name: Label | None = None


class KeyView(Reply):
    key_id: str
    role: Role
    name: str | None
    created_at: datetime


class NewKey(KeyView):
    key: str = Field(repr=False)
