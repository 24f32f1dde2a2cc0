"""`duetime preview`"""

import re
from typing import Annotated

import typer

from duetime.cli import session
from duetime.cli.layout import relative, table
from duetime.cli.options import (
    Cadence,
    Cron,
    DstFold,
    DstGap,
    EndAt,
    Every,
    MaxRuns,
    StartAt,
    Text,
    Timezone,
    argument,
    given,
    option,
)
from duetime.cli.terminal import say
from duetime.core.calendar.steps import CADENCES
from duetime.core.calendar.zones import canonical_zone, load_zone
from duetime.core.models.timing import Preview


def preview(
    ctx: typer.Context,
    when: Annotated[Text, argument("WHEN")] = None,
    every: Every = None,
    cron: Cron = None,
    cadence: Cadence = None,
    timezone: Timezone = None,
    after: Annotated[Text, option("TIME", "Look from this time, if not from now.")] = None,
    count: Annotated[int, typer.Option(metavar="N", help="How many times to show.")] = 10,
    start_at: StartAt = None,
    end_at: EndAt = None,
    max_runs: MaxRuns = None,
    dst_gap: DstGap = None,
    dst_fold: DstFold = None,
) -> None:
    """Show when a schedule would fire. It needs no store.

    WHEN is a cron expression, an interval or a cadence.

    $ duetime preview '0 9 * * MON-FRI' --timezone Europe/Paris
    $ duetime preview 1mo --start-at 2028-01-31T09:00Z --count 4
    """
    here, timing = session.of(ctx), given(**ctx.params)
    if text := timing.pop("when", None):
        if every or cron or cadence:
            raise typer.BadParameter("give WHEN or one of --every, --cron and --cadence, not both")
        timing[_kind_of(text.strip().lower())] = text
    times = here.any_client().schedules.preview(**timing)
    here.show(times, lambda _: _show_times(times, timezone or "UTC"))


def _kind_of(when: str) -> str:
    if when in CADENCES:
        return "cadence"
    return "every" if re.fullmatch(r"rate.*|[\d.]+( ?[a-z][a-z\d. ]*)?", when) else "cron"


def _show_times(preview: Preview, timezone: str) -> None:
    zone = load_zone(timezone := canonical_zone(timezone))
    say(preview.description)
    if not preview.times:
        say("No time is left.")
        return
    typer.echo()
    rows = (
        (f"{t.astimezone(zone):%a %Y-%m-%d %H:%M:%S %Z}", f"{t:%Y-%m-%dT%H:%M:%SZ}", relative(t))
        for t in preview.times
    )
    table((f"IN {timezone}", "INSTANT", "FROM NOW"), rows)
