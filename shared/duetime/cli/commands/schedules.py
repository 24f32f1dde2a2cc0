"""`duetime schedule`"""

from contextlib import suppress
from typing import Annotated

import typer

from duetime.cli import job_output
from duetime.cli.fields import Fields, model_options
from duetime.cli.layout import compact, count, duration, facts, long_time, short_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import All, Cursor, IdempotencyKey, Limit, Replace, Wait, argument, option
from duetime.cli.session import Session
from duetime.cli.terminal import say
from duetime.core.errors import Invalid, NotFound
from duetime.core.models.schedules import ScheduleQuery, ScheduleRequest, ScheduleView

app = typer.Typer()
ScheduleId = Annotated[str, argument("ID")]


@app.command("set")
@model_options(ScheduleRequest, skip=["managed_by"], unset=True)
def set_schedule(
    ctx: typer.Context, schedule_id: ScheduleId, fields: Fields, replace: Replace = False
) -> None:
    """Create a schedule, or change the settings that you give.

    A new one needs --action and one timing, such as --every or --cron.

    $ duetime schedule set sync --action crm/sync --every 15m
    $ duetime schedule set digest --action chat/send --cron '0 9 * * MON-FRI'
    $ duetime schedule set digest --timezone Europe/Paris --unset end-at
    """
    session, exists = Session.of(ctx), False
    if not replace:
        with suppress(NotFound):
            exists = bool(session.client.schedules.get(schedule_id))
    if exists:
        schedule = session.client.schedules.update(schedule_id, **fields)
    else:
        if not fields.get("action"):
            cause = (
                "--replace resets the rest" if replace else f"there is no schedule {schedule_id}"
            )
            raise Invalid(f"{cause}, so give --action and a timing too", field="action")
        schedule = session.client.schedules.put(schedule_id, **fields)
    session.show(schedule, _describe)
    session.warn_if_no_server()


@app.command("list")
@model_options(ScheduleQuery, skip=["limit", "cursor"])
def list_schedules(
    ctx: typer.Context, fields: Fields, limit: Limit = 100, all: All = False, cursor: Cursor = None
) -> None:
    """List schedules.

    $ duetime schedule list --status paused
    """
    session = Session.of(ctx)
    show_list(
        session,
        fetch(session.client.schedules.list(**fields), None if all else limit, cursor),
        ("SCHEDULE", "WHEN", "STATUS", "NEXT RUN (LOCAL)"),
        lambda s: (s.schedule_id, s.description, s.status, short_time(s.next_run_at)),
        empty="No such schedules." if fields else "No schedules yet. Try `duetime schedule set`.",
        wraps="WHEN",
    )


@app.command()
def info(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Show a schedule.

    $ duetime schedule info digest
    """
    session = Session.of(ctx)
    session.show(session.client.schedules.get(schedule_id), _describe)


@app.command()
def pause(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Stop a schedule from firing, and hold its waiting jobs.

    $ duetime schedule pause digest
    """
    session = Session.of(ctx)
    session.show(session.client.schedules.pause(schedule_id), _say_status)


@app.command()
def resume(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Fire again, from the next occurrence on.

    $ duetime schedule resume digest
    """
    session = Session.of(ctx)
    session.show(session.client.schedules.resume(schedule_id), _say_status)


@app.command()
def run(
    ctx: typer.Context,
    schedule_id: ScheduleId,
    idempotency_key: IdempotencyKey = None,
    wait: Wait = False,
) -> None:
    """Make one job now. The next occurrence stays where it is.

    $ duetime schedule run digest --wait
    """
    session = Session.of(ctx)
    ticket = session.client.schedules.run(schedule_id, idempotency_key=idempotency_key)
    job_output.show_ticket(session, ticket, wait)


@app.command()
def backfill(
    ctx: typer.Context,
    schedule_id: ScheduleId,
    start: Annotated[str, option("TIME", "The start of the period.", "--from")],
    to: Annotated[str, option("TIME", "Its end.")],
    idempotency_key: IdempotencyKey = None,
) -> None:
    """Make a job for each occurrence of a past period.

    $ duetime schedule backfill sync --from 2026-03-01T00:00Z --to 1772409600
    """
    session = Session.of(ctx)
    made = session.client.schedules.backfill(
        schedule_id, start, to, idempotency_key=idempotency_key
    )
    follow = f"; follow with `duetime job list --schedule {schedule_id}`" if made.count else ""
    session.show(made, lambda _: say(f"Queued {count(made.count, 'job')}{follow}"))
    session.warn_if_no_server()


@app.command()
def delete(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Delete a schedule, and cancel its waiting jobs.

    $ duetime schedule delete digest
    """
    session = Session.of(ctx)
    deleted = session.client.schedules.delete(schedule_id)
    session.show(deleted, lambda _: say(f"Deleted the schedule {schedule_id}"))


def _say_status(schedule: ScheduleView) -> None:
    next_run = f"; next run {long_time(schedule.next_run_at)}" if schedule.next_run_at else ""
    say(f"{schedule.schedule_id} is {schedule.status}{next_run}")


def _describe(schedule: ScheduleView) -> None:
    last, threshold = long_time(schedule.last_run_at), schedule.max_failure_before_pause
    facts(
        f"Schedule {schedule.schedule_id}",
        {
            "Note": schedule.note,
            "Action": schedule.action,
            "When": schedule.description,
            "Cron": "; ".join(schedule.cron) if isinstance(schedule.cron, list) else schedule.cron,
            "Rule": schedule.rrule and " ".join(schedule.rrule.split()),
            "Business days": compact(schedule.spec.get("businessDays")),
            "Status": schedule.status,
            "Reason": schedule.status_reason if schedule.status_reason != "paused" else None,
            "Next run": long_time(schedule.next_run_at),
            "Last run": last and f"{last}, {schedule.last_run_status}",
            "Failures": (schedule.failure_count and f"{schedule.failure_count} in a row") or None,
            "Pauses": threshold and f"after {count(threshold, 'failure')} in a row",
            "Missed": f"{schedule.missed}, if over {schedule.grace_seconds} s late",
            "Overlap": schedule.overlap,
            "Retry": schedule.retry and compact(schedule.retry.model_dump(exclude_unset=True)),
            "Expires": schedule.expire_after
            and f"{duration(schedule.expire_after)} after its time",
            "Tags": ", ".join(schedule.tags),
            "Billing": "usage" if schedule.billing_mode == "usage" else None,
            "Payload": compact(schedule.payload),
            "Managed by": schedule.managed_by,
        },
    )
