"""Options that several commands take, and reading the JSON and pairs that users type."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic_core import from_json

from duetime.core.errors import Invalid, shown


def option(metavar: str, help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, show_default=False)


def flag(name: str, help: str, *aliases: str) -> Any:
    return typer.Option(name, *aliases, help=help, show_default=False)


def argument(metavar: str) -> Any:
    """The usage line names it, and the command's own help says the rest."""
    return typer.Argument(metavar=metavar, hidden=True)


Text = str | None
Wait = Annotated[bool, flag("--wait", "Wait for the job, and exit with its outcome.")]
IdempotencyKey = Annotated[Text, option("KEY", "The same key and request give the same job.")]
Replace = Annotated[bool, flag("--replace", "Reset every setting that is not given.")]
Yes = Annotated[bool, flag("--yes", "Go ahead without asking.", "-y")]
Limit = Annotated[int, typer.Option(metavar="N", min=1, help="Show at most this many.")]
All = Annotated[bool, flag("--all", "Show them all.")]
Cursor = Annotated[Text, option("CURSOR", "Go on from the nextCursor of --json.")]


def given(**options: Any) -> Any:
    """Those that the user gave, as keyword arguments. The API checks their values."""
    return {name: value for name, value in options.items() if value is not None}


def read_file(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).expanduser().read_bytes()
    except OSError as error:
        raise Invalid(f"can't read {name}: {error.strerror}") from None


def read_text(name: str) -> str:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes."""
    raw = read_file(name)
    try:
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise Invalid(f"{name}, line {line}: this is not UTF-8; save the file as UTF-8") from None


def read_value(flag: str, text: str) -> str:
    """The text itself, or that of @FILE, or for - standard input."""
    return read_text(text.removeprefix("@")) if text == "-" or text.startswith("@") else text


def read_json(flag: str, text: str) -> Any:
    return parse_json(flag, read_value(flag, text))


def parse_json(source: str, text: str) -> Any:
    try:
        return from_json(text.encode(errors="surrogateescape"), allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(
            f'{source} is not JSON ({error}); write it like \'{{"text": "hello"}}\'',
            code="INVALID_JSON",
        ) from None


def read_text_or_json(flag: str, text: str) -> Any:
    return read_json(flag, text) if text.lstrip().startswith(("{", "@")) else text


def split_words(texts: Iterable[str]) -> list[Any]:
    return re.findall(r"[^\s,]+", " ".join(texts))


def pairs(flag: str, texts: Iterable[str], mark: str) -> dict[str, str]:
    found = {}
    for text in texts:
        name, marked, value = (piece.strip() for piece in text.partition(mark))
        if not marked:  # The text is left out, as a header may be a credential.
            raise Invalid(f"{flag} takes a name and a value; write 'NAME{mark}VALUE'")
        if name in found:
            raise Invalid(f"{flag} gives {shown(name)} twice; keep one")
        found[name] = value
    return found
