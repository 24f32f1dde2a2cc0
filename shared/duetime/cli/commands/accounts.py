"""The operator's registers: `duetime tenant`, `duetime plan` and `duetime provider`."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from duetime.cli import session
from duetime.cli.layout import table
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import All, Cursor, Limit, Text, argument, given, option
from duetime.core.models.accounts import PlanView, ProvidersView, TenantView

tenants, plans, providers = typer.Typer(), typer.Typer(), typer.Typer()
TenantId = Annotated[str, argument("ID")]
Code = Annotated[str, argument("CODE")]
Capability = Annotated[str, argument("CAPABILITY")]

_TENANT = ("TENANT", "PLAN", "ACTIVE SCHEDULES", "NOTIFIES")
_PLAN = ("PLAN", "SCHEDULES", "USAGE PRICE", "CADENCES")
_PROVIDERS = ("CAPABILITY", "PROVIDERS")


@tenants.command("set")
def set_tenant(
    ctx: typer.Context,
    tenant_id: TenantId,
    plan: Annotated[Text, option("CODE", "Its plan, or '' for none.")] = None,
    notify_action: Annotated[Text, option("ACTION", "Delivers its notifications, or ''.")] = None,
) -> None:
    """Create a tenant, or change the terms that you give.

    $ duetime tenant set acme --plan standard
    """
    here, terms = session.of(ctx), given(plan=plan, notify_action=notify_action)
    tenant = here.client.tenants.put(tenant_id, **{n: value or None for n, value in terms.items()})
    here.show(tenant, lambda _: table(_TENANT, [_tenant(tenant)]))


@tenants.command("list")
def list_tenants(
    ctx: typer.Context, limit: Limit = 100, all: All = False, cursor: Cursor = None
) -> None:
    """List tenants.

    $ duetime tenant list
    """
    here = session.of(ctx)
    page = fetch(here.client.tenants.list(), None if all else limit, cursor)
    show_list(here, page, _TENANT, _tenant, empty="No tenants.")


@tenants.command("info")
def tenant_info(ctx: typer.Context, tenant_id: TenantId) -> None:
    """Show a tenant.

    $ duetime tenant info acme
    """
    here = session.of(ctx)
    here.show(here.client.tenants.get(tenant_id), lambda found: table(_TENANT, [_tenant(found)]))


@plans.command("set")
def set_plan(
    ctx: typer.Context,
    code: Code,
    max_works: Annotated[int, option("N", "How many schedules may be active.")],
    cadences: Annotated[list[str], option("WORDS", "The cadences included, with commas.")],
    usage_price_cents: Annotated[int, option("N", "The price of a run billed by usage.")],
) -> None:
    """Create a plan, or replace it.

    $ duetime plan set pro --max-works 9 --cadences daily --usage-price-cents 99
    """
    here = session.of(ctx)
    plan = here.client.plans.put(
        code, max_works=max_works, cadences=_words(cadences), usage_price_cents=usage_price_cents
    )
    here.show(plan, lambda _: table(_PLAN, [_plan(plan)]))


@plans.command("list")
def list_plans(ctx: typer.Context) -> None:
    """List plans.

    $ duetime plan list
    """
    here = session.of(ctx)
    show_list(here, fetch(here.client.plans.list()), _PLAN, _plan, empty="No plans.")


@plans.command("info")
def plan_info(ctx: typer.Context, code: Code) -> None:
    """Show a plan.

    $ duetime plan info standard
    """
    here = session.of(ctx)
    here.show(here.client.plans.get(code), lambda found: table(_PLAN, [_plan(found)]))


@providers.command("set")
def set_providers(
    ctx: typer.Context,
    capability: Capability,
    names: Annotated[list[str], argument("NAME")],
) -> None:
    """Set the providers that works may choose for a capability. '' leaves none.

    $ duetime provider set ai anthropic openai
    """
    here = session.of(ctx)
    registry = here.client.providers.put(capability, _words(names))
    here.show(registry, lambda _: table(_PROVIDERS, [_providers(registry)]))


@providers.command("list")
def list_providers(ctx: typer.Context) -> None:
    """List capabilities with their providers.

    $ duetime provider list
    """
    here = session.of(ctx)
    page = fetch(here.client.providers.list())
    show_list(here, page, _PROVIDERS, _providers, empty="No providers yet.")


@providers.command("info")
def provider_info(ctx: typer.Context, capability: Capability) -> None:
    """Show a capability's providers.

    $ duetime provider info ai
    """
    here = session.of(ctx)
    registry = here.client.providers.get(capability)
    here.show(registry, lambda _: table(_PROVIDERS, [_providers(registry)]))


def _words(texts: Iterable[str]) -> list[Any]:
    return re.findall(r"[^\s,]+", " ".join(texts))


def _tenant(tenant: TenantView) -> tuple[object, ...]:
    return tenant.tenant_id, tenant.plan, tenant.active_schedules, tenant.notify_action


def _plan(plan: PlanView) -> tuple[object, ...]:
    return plan.code, plan.max_works, f"{plan.usage_price_cents:,} cents", ", ".join(plan.cadences)


def _providers(registry: ProvidersView) -> tuple[object, ...]:
    return registry.capability, ", ".join(registry.providers)
