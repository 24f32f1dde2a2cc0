"""`duetime work`"""

from typing import Annotated

import typer

from duetime.cli import job_output
from duetime.cli.fields import Fields, model_options
from duetime.cli.layout import compact, facts, long_time, short_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import All, Cursor, IdempotencyKey, Limit, Wait, argument
from duetime.cli.session import Session
from duetime.cli.terminal import say
from duetime.core.models.works import WorkRequest, WorkScheduleRequest, WorkScheduleView, WorkView

app = typer.Typer()
WorkId = Annotated[str, argument("ID")]


@app.command("set")
@model_options(WorkRequest, required=["action"])
def set_work(ctx: typer.Context, work_id: WorkId, fields: Fields) -> None:
    """Create a work, or replace it. Its schedule stays.

    $ duetime work set blog --action site/build --request '{"topic": "tea"}'
    """
    session = Session.of(ctx)
    session.show(session.client.works.put(work_id, **fields), _describe)


@app.command("list")
def list_works(
    ctx: typer.Context, limit: Limit = 100, all: All = False, cursor: Cursor = None
) -> None:
    """List works.

    $ duetime work list --tenant acme
    """
    session = Session.of(ctx)
    show_list(
        session,
        fetch(session.client.works.list(), None if all else limit, cursor),
        ("WORK", "ACTION", "WHEN", "STATUS", "NEXT RUN (LOCAL)"),
        lambda work: (
            work.work_id,
            work.action,
            work.scheduled_cadence or work.scheduled_description,
            work.scheduled_status,
            short_time(work.scheduled_next_run_at),
        ),
        empty="No works yet.",
        wraps="WHEN",
    )


@app.command()
def info(ctx: typer.Context, work_id: WorkId) -> None:
    """Show a work.

    $ duetime work info blog
    """
    session = Session.of(ctx)
    session.show(session.client.works.get(work_id), _describe)


@app.command()
@model_options(WorkScheduleRequest, unset=True)
def schedule(ctx: typer.Context, work_id: WorkId, fields: Fields) -> None:
    """Show a work's schedule, or change the settings that you give.

    $ duetime work schedule blog --cadence weekly --provider ai=anthropic
    $ duetime work schedule blog --cron '0 6 * * *' --timezone Asia/Tokyo
    $ duetime work schedule blog --paused
    """
    session = Session.of(ctx)
    view = session.client.works.get_schedule(work_id)
    if fields:
        etag = None
        if (days := fields.get("business_days")) is not None:  # The API would replace them whole.
            stored = view.schedule.spec.get("businessDays", {})
            fields["business_days"], etag = stored | days, view.etag
        unset = [name for name, value in fields.items() if value is None]
        view = session.client.works.put_schedule(work_id, unset=unset, if_match=etag, **fields)
    session.show(view, _describe_schedule)


@app.command()
def unschedule(ctx: typer.Context, work_id: WorkId) -> None:
    """Cancel a work's schedule. The work stays.

    $ duetime work unschedule blog
    """
    session = Session.of(ctx)
    session.show(session.client.works.cancel_schedule(work_id), _describe_schedule)


@app.command()
def run(
    ctx: typer.Context, work_id: WorkId, idempotency_key: IdempotencyKey = None, wait: Wait = False
) -> None:
    """Run a work now. Its next run stays where it is.

    $ duetime work run blog --wait
    """
    session = Session.of(ctx)
    job_output.show_ticket(
        session, session.client.works.run(work_id, idempotency_key=idempotency_key), wait
    )


@app.command()
def delete(ctx: typer.Context, work_id: WorkId) -> None:
    """Delete a work with its schedule.

    $ duetime work delete blog
    """
    session = Session.of(ctx)
    session.show(session.client.works.delete(work_id), lambda _: say(f"Deleted the work {work_id}"))


def _describe(work: WorkView) -> None:
    facts(
        f"Work {work.work_id}",
        {
            "Name": work.name,
            "Action": work.action,
            "Request": compact(work.last_request_data),
            "Source": compact(work.source_repository),
            "Schedule": work.scheduled_status,
            "When": work.scheduled_description,
            "Next run": long_time(work.scheduled_next_run_at),
        },
    )


def _describe_schedule(view: WorkScheduleView) -> None:
    schedule, last = view.schedule, long_time(view.schedule.last_run_at)
    included = ", ".join(choice.cadence for choice in schedule.allowed_cadences if choice.allowed)
    facts(
        f"Schedule of the work {view.work_id}",
        {
            "Status": schedule.status,
            "Reason": schedule.status_reason if schedule.status_reason != "paused" else None,
            "When": schedule.description,
            "Cadence": schedule.cadence,
            "Next run": long_time(schedule.next_run_at),
            "Last run": last and f"{last}, {schedule.last_run_status}",
            "Failures": f"{schedule.failure_count}; pauses at {schedule.max_failure_before_pause}",
            "Billing": schedule.billing_mode,
            "Plan": schedule.plan_code and f"{schedule.plan_code}, with {included or 'no cadence'}",
            "Providers": compact(schedule.provider_overrides),
            "Pull request": "always" if schedule.always_create_pull_request else None,
        },
    )
