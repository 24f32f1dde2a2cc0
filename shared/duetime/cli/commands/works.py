"""`duetime work`"""

from typing import Annotated

import typer

from duetime.cli import session, stories
from duetime.cli.layout import compact, facts, long_time, short_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import (
    All,
    BillingMode,
    Cadence,
    Cursor,
    IdempotencyKey,
    Limit,
    MaxFailures,
    StartAt,
    Text,
    Wait,
    argument,
    flag,
    given,
    option,
    pairs,
    read_json,
)
from duetime.cli.terminal import say
from duetime.core.models.works import WorkScheduleView, WorkView

app = typer.Typer()
WorkId = Annotated[str, argument("ID")]


@app.command("set")
def set_work(
    ctx: typer.Context,
    work_id: WorkId,
    action: Annotated[str, option("SERVICE/ACTION", "What regenerates it.")],
    name: Annotated[Text, option("TEXT", "A name for people.")] = None,
    request: Annotated[Text, option("JSON", "Its lastRequestData: JSON, @FILE or -.")] = None,
    source_repository: Annotated[Text, option("TEXT", "Its source, as text or JSON.")] = None,
) -> None:
    """Create a work, or replace it. Its schedule stays.

    $ duetime work set blog --action site/build --request '{"topic": "tea"}'
    """
    here, source = session.of(ctx), source_repository
    if source and source.lstrip().startswith(("{", "@")):
        source = read_json("--source-repository", source)
    data = read_json("--request", request)
    work = here.client.works.put(
        work_id, action, name=name, last_request_data=data, source_repository=source
    )
    here.show(work, _describe)


@app.command("list")
def list_works(
    ctx: typer.Context, limit: Limit = 100, all: All = False, cursor: Cursor = None
) -> None:
    """List works.

    $ duetime work list --tenant acme
    """
    here = session.of(ctx)
    show_list(
        here,
        fetch(here.client.works.list(), None if all else limit, cursor),
        ("WORK", "ACTION", "CADENCE", "STATUS", "NEXT RUN (LOCAL)"),
        lambda work: (
            work.work_id,
            work.action,
            work.scheduled_cadence,
            work.scheduled_status,
            short_time(work.scheduled_next_run_at),
        ),
        empty="No works yet.",
        wraps="ACTION",
    )


@app.command()
def info(ctx: typer.Context, work_id: WorkId) -> None:
    """Show a work.

    $ duetime work info blog
    """
    here = session.of(ctx)
    here.show(here.client.works.get(work_id), _describe)


@app.command()
def schedule(
    ctx: typer.Context,
    work_id: WorkId,
    cadence: Cadence = None,
    start_at: StartAt = None,
    billing_mode: BillingMode = None,
    max_failure_before_pause: MaxFailures = None,
    always_create_pull_request: Annotated[
        bool | None, flag("--pull-request/--no-pull-request", "Set alwaysCreatePullRequest.")
    ] = None,
    provider: Annotated[
        list[str] | None, option("CAPABILITY=NAME", "A provider override. Repeatable.")
    ] = None,
    enable: Annotated[
        bool | None, flag("--enabled/--paused", "Resume or pause.", "--enable/--disable")
    ] = None,
) -> None:
    """Show a work's schedule, or change the terms that you give.

    $ duetime work schedule blog --cadence weekly --provider ai=anthropic
    $ duetime work schedule blog --paused
    """
    here, overrides = session.of(ctx), pairs("--provider", provider or (), "=")
    terms = given(**ctx.params | {"work_id": None, "provider": None})
    terms |= given(provider_overrides=overrides or None)
    works = here.client.works
    view = works.put_schedule(work_id, **terms) if terms else works.get_schedule(work_id)
    here.show(view, _describe_schedule)


@app.command()
def unschedule(ctx: typer.Context, work_id: WorkId) -> None:
    """Cancel a work's schedule. The work stays.

    $ duetime work unschedule blog
    """
    here = session.of(ctx)
    here.show(here.client.works.cancel_schedule(work_id), _describe_schedule)


@app.command()
def run(
    ctx: typer.Context, work_id: WorkId, idempotency_key: IdempotencyKey = None, wait: Wait = False
) -> None:
    """Run a work now. Its next run stays where it is.

    $ duetime work run blog --wait
    """
    here = session.of(ctx)
    stories.announce(here, here.client.works.run(work_id, idempotency_key=idempotency_key), wait)


@app.command()
def delete(ctx: typer.Context, work_id: WorkId) -> None:
    """Delete a work with its schedule.

    $ duetime work delete blog
    """
    here = session.of(ctx)
    here.show(here.client.works.delete(work_id), lambda _: say(f"Deleted the work {work_id}"))


def _describe(work: WorkView) -> None:
    facts(
        f"Work {work.work_id}",
        {
            "Name": work.name,
            "Action": work.action,
            "Request": compact(work.last_request_data),
            "Source": compact(work.source_repository),
            "Schedule": work.scheduled_status,
            "Cadence": work.scheduled_cadence,
            "Next run": long_time(work.scheduled_next_run_at),
        },
    )


def _describe_schedule(view: WorkScheduleView) -> None:
    terms, last = view.schedule, long_time(view.schedule.last_run_at)
    included = ", ".join(choice.cadence for choice in terms.allowed_cadences if choice.allowed)
    facts(
        f"Schedule of the work {view.work_id}",
        {
            "Status": terms.status,
            "Reason": terms.status_reason if terms.status_reason != "paused" else None,
            "Cadence": terms.cadence,
            "Next run": long_time(terms.next_run_at),
            "Last run": last and f"{last}, {terms.last_run_status}",
            "Failures": f"{terms.failure_count}; pauses at {terms.max_failure_before_pause}",
            "Billing": terms.billing_mode,
            "Plan": terms.plan_code and f"{terms.plan_code}, with {included or 'no cadence'}",
            "Providers": compact(terms.provider_overrides),
            "Pull request": "always" if terms.always_create_pull_request else None,
        },
    )
