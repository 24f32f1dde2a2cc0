"""`duetime schedule`"""

from contextlib import suppress
from typing import Annotated

import typer

from duetime.cli import session, stories
from duetime.cli.layout import compact, count, facts, long_time, short_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.manifest.terms import note_resets
from duetime.cli.options import (
    All,
    Backoff,
    BillingMode,
    Cadence,
    Cron,
    Cursor,
    DstFold,
    DstGap,
    EndAt,
    Every,
    IdempotencyKey,
    Limit,
    MaxAttempts,
    MaxFailures,
    MaxRuns,
    Payload,
    RetryDelay,
    StartAt,
    Text,
    Timezone,
    Wait,
    argument,
    flag,
    given,
    option,
    read_json,
    retry_policy,
)
from duetime.cli.terminal import say
from duetime.core.errors import NotFound
from duetime.core.models.schedules import ScheduleView

app = typer.Typer()
ScheduleId = Annotated[str, argument("ID")]


@app.command("set")
def set_schedule(
    ctx: typer.Context,
    schedule_id: ScheduleId,
    action: Annotated[str, option("SERVICE/ACTION", "What to run.")],
    payload: Payload = None,
    every: Every = None,
    cron: Cron = None,
    cadence: Cadence = None,
    timezone: Timezone = None,
    start_at: StartAt = None,
    end_at: EndAt = None,
    max_runs: MaxRuns = None,
    dst_gap: DstGap = None,
    dst_fold: DstFold = None,
    jitter_seconds: Annotated[int | None, option("N", "Delay each run by up to this.")] = None,
    missed: Annotated[Text, option("WORD", "After downtime: once, all, skip or delay.")] = None,
    grace_seconds: Annotated[int | None, option("N", "A run later than this is missed.")] = None,
    overlap: Annotated[Text, option("WORD", "skip, allow, wait, queue or replace.")] = None,
    max_failure_before_pause: MaxFailures = None,
    max_attempts: MaxAttempts = None,
    retry_delay: RetryDelay = None,
    backoff: Backoff = None,
    billing_mode: BillingMode = None,
    enabled: Annotated[bool | None, flag("--enabled/--paused", "Also resume or pause.")] = None,
) -> None:
    """Create a schedule, or replace all of its terms.

    Give one of --every, --cron and --cadence.

    $ duetime schedule set sync --action crm/sync --every 15m
    $ duetime schedule set digest --action chat/send --cron '0 9 * * MON-FRI'
    """
    here, before, terms = session.of(ctx), None, given(**ctx.params)
    for name in ("payload", "max_attempts", "retry_delay", "backoff"):
        terms.pop(name, None)
    with suppress(NotFound):
        before = here.client.schedules.get(schedule_id)
    schedule = here.client.schedules.put(
        payload=read_json("--payload", payload, {}),
        retry=retry_policy(max_attempts, retry_delay, backoff),
        **terms,
    )
    here.show(schedule, _describe)
    note_resets(before, schedule)
    here.warn_if_unattended()


@app.command("list")
def list_schedules(
    ctx: typer.Context,
    status: Annotated[Text, option("WORD", "active, paused, completed or cancelled.")] = None,
    due_before: Annotated[Text, option("TIME", "Only those that run before this.")] = None,
    limit: Limit = 100,
    all: All = False,
    cursor: Cursor = None,
) -> None:
    """List schedules.

    $ duetime schedule list --status paused
    """
    here, filters = session.of(ctx), given(status=status, due_before=due_before)
    show_list(
        here,
        fetch(here.client.schedules.list(**filters), None if all else limit, cursor),
        ("SCHEDULE", "WHEN", "STATUS", "NEXT RUN (LOCAL)"),
        lambda s: (s.schedule_id, s.description, s.status, short_time(s.next_run_at)),
        empty="No such schedules." if filters else "No schedules yet. Try `duetime schedule set`.",
        wraps="WHEN",
    )


@app.command()
def info(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Show a schedule.

    $ duetime schedule info digest
    """
    here = session.of(ctx)
    here.show(here.client.schedules.get(schedule_id), _describe)


@app.command()
def pause(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Stop a schedule from firing, and hold its waiting jobs.

    $ duetime schedule pause digest
    """
    here = session.of(ctx)
    here.show(here.client.schedules.pause(schedule_id), _say_status)


@app.command()
def resume(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Fire again, from the next occurrence on.

    $ duetime schedule resume digest
    """
    here = session.of(ctx)
    here.show(here.client.schedules.resume(schedule_id), _say_status)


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
    here = session.of(ctx)
    ticket = here.client.schedules.run(schedule_id, idempotency_key=idempotency_key)
    stories.announce(here, ticket, wait)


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
    here = session.of(ctx)
    made = here.client.schedules.backfill(schedule_id, start, to, idempotency_key=idempotency_key)
    follow = f"; follow with `duetime job list --schedule {schedule_id}`" if made.count else ""
    here.show(made, lambda _: say(f"Queued {count(made.count, 'job')}{follow}"))
    here.warn_if_unattended()


@app.command()
def delete(ctx: typer.Context, schedule_id: ScheduleId) -> None:
    """Delete a schedule, and cancel its waiting jobs.

    $ duetime schedule delete digest
    """
    here = session.of(ctx)
    deleted = here.client.schedules.delete(schedule_id)
    here.show(deleted, lambda _: say(f"Deleted the schedule {schedule_id}"))


def _say_status(schedule: ScheduleView) -> None:
    next_run = f"; next run {long_time(schedule.next_run_at)}" if schedule.next_run_at else ""
    say(f"{schedule.schedule_id} is {schedule.status}{next_run}")


def _describe(schedule: ScheduleView) -> None:
    last, threshold = long_time(schedule.last_run_at), schedule.max_failure_before_pause
    facts(
        f"Schedule {schedule.schedule_id}",
        {
            "Action": schedule.action,
            "When": schedule.description,
            "Cron": schedule.cron,
            "Status": schedule.status,
            "Reason": schedule.status_reason if schedule.status_reason != "paused" else None,
            "Next run": long_time(schedule.next_run_at),
            "Last run": last and f"{last}, {schedule.last_run_status}",
            "Failures": (schedule.failure_count and f"{schedule.failure_count} in a row") or None,
            "Pauses": threshold and f"after {count(threshold, 'failure')} in a row",
            "Missed": f"{schedule.missed}, if over {schedule.grace_seconds} s late",
            "Overlap": schedule.overlap,
            "Retry": schedule.retry and compact(schedule.retry.model_dump(exclude_unset=True)),
            "Billing": "usage" if schedule.billing_mode == "usage" else None,
            "Payload": compact(schedule.payload),
            "Managed by": schedule.managed_by,
        },
    )
