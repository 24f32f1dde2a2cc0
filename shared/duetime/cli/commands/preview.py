"""`duetime preview`"""

import re
from datetime import datetime
from typing import Annotated

import typer

from duetime.cli.fields import Fields, model_options
from duetime.cli.layout import relative, table
from duetime.cli.options import Text, argument, read_text
from duetime.cli.session import Session
from duetime.cli.terminal import say
from duetime.core.calendar.steps import CADENCES
from duetime.core.calendar.timing import PATTERN_FIELDS
from duetime.core.calendar.zones import load_zone
from duetime.core.models.timing import Preview, PreviewRequest

_INTERVAL = re.compile(r"rate.*|p[\dt]\S*|[\d.]+( ?[a-z][a-z\d. ]*)?")
_RULE = re.compile(r"freq=|dtstart|rrule|rdate")
_MOST_ADJUSTED = 50


@model_options(PreviewRequest)
def preview(
    ctx: typer.Context, when: Annotated[Text, argument("WHEN")] = None, *, fields: Fields
) -> None:
    """Show when a schedule would fire. It needs no store.

    WHEN is a cron expression, an interval, a cadence or an RFC 5545 rule.
    With -, it is read from standard input, such as a calendar's .ics file,
    or crons with one on each line.

    $ duetime preview '0 9 * * MON-FRI' --timezone Europe/Paris
    $ duetime preview 1mo --start-at 2028-01-31T09:00Z --count 4
    $ duetime preview '0 17 L * *' --holidays US --on-closed-day previous
    """
    session = Session.of(ctx)
    if when:
        if given := next((name for name in PATTERN_FIELDS if name in fields), None):
            raise typer.BadParameter(f"give WHEN or --{given}, not both")
        text = read_text(when) if when == "-" else when
        field, lines = _field_for(text.strip().lower()), list(filter(str.strip, text.splitlines()))
        fields[field] = lines if field == "cron" and len(lines) > 1 else text
    session.show(session.any_client().schedules.preview(**fields), _show)


def _field_for(when: str) -> str:
    if when in CADENCES:
        return "cadence"
    if _RULE.search(when):
        return "rrule"
    return "every" if _INTERVAL.fullmatch(when) else "cron"


def _show(preview: Preview) -> None:
    def local(moment: datetime) -> str:
        return f"{moment.astimezone(load_zone(preview.timezone)):%a %Y-%m-%d %H:%M:%S %Z}"

    say(preview.description)
    if preview.times:
        typer.echo()
        rows = ((local(at), f"{at:%Y-%m-%dT%H:%M:%SZ}", relative(at)) for at in preview.times)
        table((f"IN {preview.timezone}", "INSTANT", "FROM NOW"), rows)
    else:
        say("No time is left.")
    if preview.adjusted:
        typer.echo()
        shown = preview.adjusted[:_MOST_ADJUSTED]
        table(
            ("ON A CLOSED DAY", "MOVED TO", "WHY"),
            ((local(a.original), local(a.to) if a.to else "dropped", a.reason) for a in shown),
        )
        if len(shown) < len(preview.adjusted):
            say("There are more, which --json lists.")
