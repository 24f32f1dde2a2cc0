"""Writing to the terminal. Text from users or targets is escaped by `plain` first."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from duetime.core.errors import DuetimeError, Invalid

# Control characters, the marks that reorder or break a line, and codes that are no characters.
_UNSAFE = re.compile(
    "[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)

# The API's messages name routes. At a terminal, commands are of more use.
_COMMAND_FOR_ROUTE = {
    r"PUT /actions/([\w./-]+)": r"`duetime action set \1 URL`",
    r"PUT /tenants/ID": "`duetime tenant set ID`",
    r"GET /plans": "`duetime plan list`",
    r"at /works/([\w.-]+)/schedule": r"with `duetime work schedule \1`",
}


def escaped(text: str) -> str:
    """Keeps line ends. The escapes are also those of JSON, and of YAML in double quotes."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def plain(text: object) -> str:
    """The text as one line, with nothing in it that could restyle the terminal."""
    return escaped(str(text).replace("\r", "\\r").replace("\n", "\\n").replace("\t", " "))


def width() -> int:
    return max(40, shutil.get_terminal_size().columns)


def say(text: str, colour: str | None = None, *, err: bool = False) -> None:
    """A sentence or two. They are wrapped only on a terminal, so that a log can be searched."""
    text = plain(text)
    if (sys.stderr if err else sys.stdout).isatty():
        text = textwrap.fill(text, width(), break_long_words=False, break_on_hyphens=False)
    typer.secho(text, fg=colour, err=err)


def note(text: str) -> None:
    say(text, "yellow", err=True)


def confirm(text: str, already_confirmed: bool) -> None:
    """Says what is about to happen. Where nobody can be asked, only --yes lets it go ahead."""
    if not (already_confirmed or sys.stdin.isatty()):
        raise Invalid(f"{text} Give --yes to go ahead", code="NOT_CONFIRMED")
    say(text, err=True)
    if not already_confirmed:
        typer.confirm("Go ahead?", abort=True, err=True)


def print_json(value: object, *, err: bool = False) -> None:
    typer.echo(escaped(json.dumps(value, indent=2, ensure_ascii=False)), err=err)


def report(error: DuetimeError, as_json: bool) -> None:
    if as_json:
        details = {"code": error.code, "message": error.message}
        details |= {"field": error.field} if error.field else {}
        print_json({"success": False, "error": details}, err=True)
        return
    message = error.message
    for route, command in _COMMAND_FOR_ROUTE.items():
        message = re.sub(route, command, message)
    for line in message.split("\n"):
        say(f"Error: {line}", "red", err=True)


@contextmanager
def progress(text: str) -> Iterator[Callable[[str], object]]:
    """A spinner on a terminal's standard error. It yields a function that changes its text."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(text)) as status:
        yield lambda message: status.update(Text(plain(message)))
