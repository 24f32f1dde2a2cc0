"""`duetime job`"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from duetime.cli import session, stories
from duetime.cli.layout import count, short_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import (
    All,
    Cursor,
    IdempotencyKey,
    Limit,
    Text,
    Wait,
    argument,
    given,
    option,
    parse_json,
    read_text,
)
from duetime.cli.terminal import progress, say
from duetime.core.errors import DuetimeError, Invalid
from duetime.core.models.jobs import Tickets

app = typer.Typer()
JobId = Annotated[str, argument("ID")]


@app.command("list")
def list_jobs(
    ctx: typer.Context,
    status: Annotated[
        Text, option("WORD", "pending, running, succeeded, failed, cancelled or skipped.")
    ] = None,
    schedule: Annotated[
        Text, option("ID", "Only this schedule's jobs.", "--schedule-id", "--schedule")
    ] = None,
    limit: Limit = 20,
    all: All = False,
    cursor: Cursor = None,
) -> None:
    """List jobs: pending ones soonest first, others newest first.

    $ duetime job list --status pending --limit 50
    """
    here = session.of(ctx)
    jobs = here.client.jobs.list(**given(status=status, schedule_id=schedule))
    show_list(
        here,
        fetch(jobs, None if all else limit, cursor),
        ("JOB", "ACTION", "STATUS", "RUN AT (LOCAL)"),
        lambda job: (job.job_id, job.action, job.status, short_time(job.run_at)),
        empty="No such jobs." if status or schedule else "No jobs yet. Try `duetime run --help`.",
        wraps="ACTION",
    )


@app.command()
def info(ctx: typer.Context, job_id: JobId) -> None:
    """Show a job, and what happened at each attempt.

    $ duetime job info sched_4fJ0aQx7Lm2ZpR9t
    """
    here = session.of(ctx)
    here.show(here.client.jobs.get(job_id), stories.tell)


@app.command()
def wait(ctx: typer.Context, job_id: JobId) -> None:
    """Wait for a job, and exit with its outcome.

    $ duetime job wait sched_4fJ0aQx7Lm2ZpR9t
    """
    stories.await_outcome(session.of(ctx), job_id)


@app.command()
def cancel(ctx: typer.Context, job_id: JobId) -> None:
    """Cancel a pending job.

    $ duetime job cancel sched_4fJ0aQx7Lm2ZpR9t
    """
    here = session.of(ctx)
    here.show(here.client.jobs.cancel(job_id), lambda job: say(f"{job.job_id} is cancelled"))


@app.command()
def retry(ctx: typer.Context, job_id: JobId, wait: Wait = False) -> None:
    """Run a failed job again.

    $ duetime job retry sched_4fJ0aQx7Lm2ZpR9t --wait
    """
    here = session.of(ctx)
    job = here.client.jobs.retry(job_id)
    if wait:
        stories.await_outcome(here, job_id)
    else:
        here.show(job, lambda _: say(f"{job.job_id} runs again"))
        here.warn_if_unattended()


@app.command()
def abort(ctx: typer.Context, job_id: JobId) -> None:
    """Give up on a running job. Its late result is refused.

    $ duetime job abort sched_4fJ0aQx7Lm2ZpR9t
    """
    here = session.of(ctx)
    here.show(here.client.jobs.abort(job_id), lambda job: say(f"{job.job_id} is cancelled"))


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
    here, jobs = session.of(ctx), _read_lines(file)
    with progress("Checking") as update, _by_line(file, [*jobs]):
        tickets = here.client.jobs.create_many(
            jobs.values(),
            idempotency_key=idempotency_key,
            progress=lambda stored: update(f"Stored {stored:,} of {len(jobs):,}"),
        )
    here.show(Tickets(items=tickets), lambda _: say(f"Stored {count(len(tickets), 'job')}"))
    here.warn_if_unattended()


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
    """Has an error name a line of the file, where the API names an index."""
    try:
        yield
    except DuetimeError as error:
        error.message = re.sub(
            r"^jobs\[(\d+)]\.?", lambda at: f"{file}, line {lines[int(at[1])]}: ", error.message
        )
        raise
