"""`duetime usage` and `duetime notifications`"""

import sys
from typing import Annotated, cast

import typer

from duetime.cli.layout import short_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import All, Cursor, Limit, Text, flag, option
from duetime.cli.session import Session
from duetime.cli.terminal import escaped, say
from duetime.core.models.reports import Usage


def usage(
    ctx: typer.Context,
    start: Annotated[Text, option("TIME", "The start of the period.", "--from")] = None,
    to: Annotated[Text, option("TIME", "Its end, which is not included.")] = None,
    csv: Annotated[bool, flag("--csv", "Print every entry as CSV.")] = False,
    limit: Limit = 20,
    all: All = False,
    cursor: Cursor = None,
) -> None:
    """Show a tenant's billed runs, oldest first, and their total.

    $ duetime usage --tenant acme --from 2027-03-01T00:00Z
    $ duetime usage --tenant acme --csv
    """
    session = Session.of(ctx)
    if csv:
        text = session.client.usage.csv(start, to)
        shown = escaped(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text.encode()
        typer.echo(shown, nl=False)
        return
    page = fetch(session.client.usage.list(start, to), None if all else limit, cursor)
    show_list(
        session,
        page,
        ("JOB", "SCHEDULE", "CENTS", "BILLED (LOCAL)"),
        lambda run: (run.job_id, run.schedule_id, run.amount_cents, short_time(run.billed_at)),
        empty="Nothing was billed. Only tenants with a plan have a ledger; see --tenant.",
        wraps="SCHEDULE",
    )
    if page.items and not session.json:
        say(f"Total for the period: {cast('Usage', page).total_cents:,} cents")


def notifications(
    ctx: typer.Context, limit: Limit = 20, all: All = False, cursor: Cursor = None
) -> None:
    """Show automatic pauses, failed jobs and missed occurrences, newest first.

    $ duetime notifications --limit 5
    """
    session = Session.of(ctx)
    show_list(
        session,
        fetch(session.client.notifications(), None if all else limit, cursor),
        ("WHEN (LOCAL)", "WHAT"),
        lambda n: (short_time(n.created_at), n.message + (f" (x{n.count:,})" * (n.count > 1))),
        empty="No notifications.",
    )
