"""`duetime job`"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from duetime.cli import job_output
from duetime.cli.bulk import DryRun, change_jobs, is_bulk
from duetime.cli.fields import Fields, model_options
from duetime.cli.layout import count
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import (
    All,
    Cursor,
    IdempotencyKey,
    Limit,
    Text,
    Wait,
    Yes,
    argument,
    parse_json,
    read_text,
)
from duetime.cli.session import Session
from duetime.cli.terminal import progress, say
from duetime.core.errors import DuetimeError, Invalid
from duetime.core.models.jobs import JobFilter, JobPatch, Tickets

app = typer.Typer()
JobId = Annotated[str, argument("ID")]
OptionalId = Annotated[Text, argument("[ID]")]


@app.command("list")
@model_options(JobFilter)
def list_jobs(
    ctx: typer.Context, fields: Fields, limit: Limit = 20, all: All = False, cursor: Cursor = None
) -> None:
    """List jobs: pending ones soonest first, others newest first.

    $ duetime job list --status pending --limit 50
    $ duetime job list --tag user:7 --from 2027-03-01T00:00Z
    """
    session = Session.of(ctx)
    jobs = session.client.jobs.list(**fields)
    show_list(
        session,
        fetch(jobs, None if all else limit, cursor),
        ("JOB", "ACTION", "STATUS", "RUN AT (LOCAL)"),
        lambda job: (job.job_id, job.action, job_output.status_of(job), job_output.run_at_of(job)),
        empty="No such jobs." if fields else "No jobs yet. Try `duetime run --help`.",
        wraps="ACTION",
    )


@app.command()
def info(ctx: typer.Context, job_id: JobId) -> None:
    """Show a job, and what happened at each attempt.

    $ duetime job info sched_4fJ0aQx7Lm2ZpR9t
    """
    session = Session.of(ctx)
    session.show(session.client.jobs.get(job_id), job_output.describe)


@app.command()
def wait(ctx: typer.Context, job_id: JobId) -> None:
    """Wait for a job, and exit with its outcome.

    $ duetime job wait sched_4fJ0aQx7Lm2ZpR9t
    """
    job_output.wait_for_outcome(Session.of(ctx), job_id)


@app.command("set")
@model_options(JobPatch, unset=True)
def set_job(ctx: typer.Context, job_id: JobId, fields: Fields) -> None:
    """Move a pending one-shot job, or replace its payload or tags.

    $ duetime job set sched_4fJ0aQx7Lm2ZpR9t --delay 2h
    """
    session = Session.of(ctx)
    session.show(session.client.jobs.update(job_id, **fields), job_output.describe)


@app.command()
@model_options(JobFilter)
def cancel(
    ctx: typer.Context,
    job_id: OptionalId = None,
    *,
    fields: Fields,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Cancel a pending job, or all that the filters match.

    $ duetime job cancel sched_4fJ0aQx7Lm2ZpR9t
    $ duetime job cancel --tag user:7
    """
    session = Session.of(ctx)
    if is_bulk(job_id, fields, dry_run):
        change_jobs(session, "cancel", fields, dry_run, yes)
    else:
        session.show(
            session.client.jobs.cancel(str(job_id)), lambda _: say(f"{job_id} is cancelled")
        )


@app.command()
@model_options(JobFilter)
def retry(
    ctx: typer.Context,
    job_id: OptionalId = None,
    *,
    fields: Fields,
    dry_run: DryRun = False,
    yes: Yes = False,
    wait: Wait = False,
) -> None:
    """Run a failed, cancelled or retrying job now, or all that the filters match.

    $ duetime job retry sched_4fJ0aQx7Lm2ZpR9t --wait
    $ duetime job retry --status failed --action chat/send --dry-run
    """
    session = Session.of(ctx)
    if is_bulk(job_id, fields, dry_run):
        if wait:
            raise Invalid("--wait follows one job; give its ID in place of the filters")
        change_jobs(session, "retry", fields, dry_run, yes)
    elif wait:
        job_output.wait_for_outcome(session, session.client.jobs.retry(str(job_id)).job_id)
    else:
        session.show(session.client.jobs.retry(str(job_id)), lambda _: say(f"{job_id} runs again"))
    if not dry_run:
        session.warn_if_no_server()


@app.command()
@model_options(JobFilter)
def delete(
    ctx: typer.Context,
    job_id: OptionalId = None,
    *,
    fields: Fields,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Erase a job with its payload and responses, or all that the filters match.

    $ duetime job delete sched_4fJ0aQx7Lm2ZpR9t
    $ duetime job delete --tag user:7 --yes
    """
    session = Session.of(ctx)
    if is_bulk(job_id, fields, dry_run):
        change_jobs(session, "delete", fields, dry_run, yes)
    else:
        session.show(session.client.jobs.delete(str(job_id)), lambda _: say(f"Erased {job_id}"))


@app.command()
def abort(ctx: typer.Context, job_id: JobId) -> None:
    """Give up on a running job. Its late result is refused.

    $ duetime job abort sched_4fJ0aQx7Lm2ZpR9t
    """
    session = Session.of(ctx)
    session.show(session.client.jobs.abort(job_id), lambda job: say(f"{job.job_id} is cancelled"))


@app.command()
def batch(
    ctx: typer.Context,
    file: Annotated[str, argument("FILE")],
    idempotency_key: IdempotencyKey = None,
) -> None:
    """Create a job for each line of a file, or of standard input for -.

    A line is the body of POST /jobs: {"action": "chat/send", "delay": "1h"}

    $ duetime job batch reminders.jsonl --idempotency-key march
    """
    session, jobs = Session.of(ctx), _read_lines(file)
    with progress("Checking") as update, _by_line(file, [*jobs]):
        tickets = session.client.jobs.create_many(
            jobs.values(),
            idempotency_key=idempotency_key,
            progress=lambda stored: update(f"Stored {stored:,} of {len(jobs):,}"),
        )
    session.show(Tickets(items=tickets), lambda _: say(f"Stored {count(len(tickets), 'job')}"))
    session.warn_if_no_server()


def _read_lines(file: str) -> dict[int, Any]:
    jobs = {}
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if line.strip():
            jobs[number] = parse_json(f"{file}, line {number}", line)
            if not isinstance(jobs[number], dict):
                raise Invalid(f"{file}, line {number} is not a JSON object; write one job a line")
    return jobs


@contextmanager
def _by_line(file: str, lines: list[int]) -> Iterator[None]:
    """Rewrites the API's errors, which give an index, to give a line of the file."""
    try:
        yield
    except DuetimeError as error:
        error.message = re.sub(
            r"^jobs\[(\d+)]\.?", lambda at: f"{file}, line {lines[int(at[1])]}: ", error.message
        )
        raise
