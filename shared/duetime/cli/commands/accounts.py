"""The operator's commands: `duetime tenant`, `duetime plan` and `duetime provider`."""

from typing import Annotated

import typer

from duetime.cli.fields import Fields, model_options
from duetime.cli.layout import count, table
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import All, Cursor, Limit, Yes, argument, split_words
from duetime.cli.session import Session
from duetime.cli.terminal import confirm, say
from duetime.core.models.accounts import (
    PlanRequest,
    PlanView,
    ProvidersView,
    TenantRequest,
    TenantView,
)

tenants, plans, providers = typer.Typer(), typer.Typer(), typer.Typer()
TenantId = Annotated[str, argument("ID")]
Code = Annotated[str, argument("CODE")]
Capability = Annotated[str, argument("CAPABILITY")]

_TENANT = ("TENANT", "PLAN", "ACTIVE SCHEDULES", "NOTIFIES")
_PLAN = ("PLAN", "SCHEDULES", "JOBS A DAY", "USAGE PRICE", "CADENCES")
_PROVIDERS = ("CAPABILITY", "PROVIDERS")


@tenants.command("set")
@model_options(TenantRequest)
def set_tenant(ctx: typer.Context, tenant_id: TenantId, fields: Fields) -> None:
    """Create a tenant, or change the settings that you give.

    $ duetime tenant set acme --plan standard
    """
    session, changes = Session.of(ctx), {name: value or None for name, value in fields.items()}
    tenant = session.client.tenants.put(tenant_id, **changes)
    session.show(tenant, lambda _: table(_TENANT, [_tenant(tenant)]))


@tenants.command("list")
def list_tenants(
    ctx: typer.Context, limit: Limit = 100, all: All = False, cursor: Cursor = None
) -> None:
    """List tenants.

    $ duetime tenant list
    """
    session = Session.of(ctx)
    page = fetch(session.client.tenants.list(), None if all else limit, cursor)
    show_list(session, page, _TENANT, _tenant, empty="No tenants.")


@tenants.command("info")
def tenant_info(ctx: typer.Context, tenant_id: TenantId) -> None:
    """Show a tenant.

    $ duetime tenant info acme
    """
    session = Session.of(ctx)
    session.show(
        session.client.tenants.get(tenant_id), lambda found: table(_TENANT, [_tenant(found)])
    )


@tenants.command("delete")
def delete_tenant(ctx: typer.Context, tenant_id: TenantId, yes: Yes = False) -> None:
    """Stop all of a tenant's work, and erase everything but its ledger.

    $ duetime tenant delete acme
    """
    session = Session.of(ctx)
    tenant = session.client.tenants.get(tenant_id)
    schedules = count(tenant.active_schedules, "active schedule")
    confirm(f"This erases {tenant_id}, with {schedules}. Its id can't be used again.", yes)
    deleted = session.client.tenants.delete(tenant_id)
    session.show(deleted, lambda _: say(f"Deleted the tenant {tenant_id}"))


@plans.command("set")
@model_options(PlanRequest, required=["max_works", "cadences", "usage_price_cents"])
def set_plan(ctx: typer.Context, code: Code, fields: Fields) -> None:
    """Create a plan, or replace it.

    $ duetime plan set pro --max-works 9 --cadences daily --usage-price-cents 99
    """
    session = Session.of(ctx)
    plan = session.client.plans.put(code, **fields)
    session.show(plan, lambda _: table(_PLAN, [_plan(plan)]))


@plans.command("list")
def list_plans(ctx: typer.Context) -> None:
    """List plans.

    $ duetime plan list
    """
    session = Session.of(ctx)
    show_list(session, fetch(session.client.plans.list()), _PLAN, _plan, empty="No plans.")


@plans.command("info")
def plan_info(ctx: typer.Context, code: Code) -> None:
    """Show a plan.

    $ duetime plan info standard
    """
    session = Session.of(ctx)
    session.show(session.client.plans.get(code), lambda found: table(_PLAN, [_plan(found)]))


@providers.command("set")
def set_providers(
    ctx: typer.Context,
    capability: Capability,
    names: Annotated[list[str], argument("NAME")],
) -> None:
    """Set the providers that works may choose for a capability. '' leaves none.

    $ duetime provider set ai anthropic openai
    """
    session = Session.of(ctx)
    registry = session.client.providers.put(capability, split_words(names))
    session.show(registry, lambda _: table(_PROVIDERS, [_providers(registry)]))


@providers.command("list")
def list_providers(ctx: typer.Context) -> None:
    """List capabilities with their providers.

    $ duetime provider list
    """
    session = Session.of(ctx)
    page = fetch(session.client.providers.list())
    show_list(session, page, _PROVIDERS, _providers, empty="No providers yet.")


@providers.command("info")
def provider_info(ctx: typer.Context, capability: Capability) -> None:
    """Show a capability's providers.

    $ duetime provider info ai
    """
    session = Session.of(ctx)
    registry = session.client.providers.get(capability)
    session.show(registry, lambda _: table(_PROVIDERS, [_providers(registry)]))


def _tenant(tenant: TenantView) -> tuple[object, ...]:
    return tenant.tenant_id, tenant.plan, tenant.active_schedules, tenant.notify_action


def _plan(plan: PlanView) -> tuple[object, ...]:
    price, cadences = f"{plan.usage_price_cents:,} cents", ", ".join(plan.cadences)
    return plan.code, plan.max_works, plan.max_jobs_per_day, price, cadences


def _providers(registry: ProvidersView) -> tuple[object, ...]:
    return registry.capability, ", ".join(registry.providers)
