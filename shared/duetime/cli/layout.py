"""Tables and lists of facts that fit the terminal, and times as people read them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

import typer
from rich.cells import cell_len, chop_cells

from duetime.cli.terminal import plain, width

_COLOURS = {
    **dict.fromkeys(("succeeded", "active", "ok"), "green"),
    **dict.fromkeys(("failed", "stuck", "failing"), "red"),
    **dict.fromkeys(("paused", "skipped", "interrupted", "retrying"), "yellow"),
    "running": "cyan",
}
_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
_GAP = "  "
_NARROWEST = 12


def relative(moment: datetime) -> str:
    seconds = (moment - datetime.now(UTC)).total_seconds()
    if abs(seconds) < 1:
        return "now"
    # Less than two of a unit is shown in the next smaller one: 90m is clearer than 2h.
    unit, size = next((u, s) for u, s in _UNITS if abs(seconds) >= 2 * s or u == "s")
    amount = f"{round(abs(seconds) / size)}{unit}"
    return f"in {amount}" if seconds > 0 else f"{amount} ago"


def duration(ms: int) -> str:
    """In the largest unit that gives a whole number: 90s, 10m, 2d."""
    whole = (f"{ms // (s * 1000)}{unit}" for unit, s in _UNITS[1:] if ms % (s * 1000) == 0)
    return next(whole, f"{ms}ms")


def short_time(moment: datetime | None) -> str | None:
    if not moment:
        return None
    local = moment.astimezone()
    this_year = local.year == datetime.now().year
    return f"{local:{'%b %d %H:%M:%S' if this_year else '%Y-%m-%d %H:%M'}} {relative(moment)}"


def long_time(moment: datetime | None) -> str | None:
    if not moment:
        return None
    return f"{moment.astimezone():%a %Y-%m-%d %H:%M:%S %Z} ({relative(moment)})"


def compact(value: object) -> str | None:
    """A JSON value on one line, or None for an empty one."""
    return None if value in (None, {}) else json.dumps(value, ensure_ascii=False)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], wraps: str = "") -> None:
    """The column headed `wraps` is narrowed first. The first column holds ids, and is never cut."""
    lines = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    loose = headings.index(wraps) if wraps else len(headings) - 1
    for column in (loose, 0, *sorted(range(len(widths)), key=lambda i: -widths[i])):
        excess = sum(widths) + len(_GAP) * (len(widths) - 1) - width()
        widths[column] -= max(0, min(excess, widths[column] - _NARROWEST))
    typer.secho(_row(lines[0], widths), bold=True)
    typer.echo("\n".join(_row(line, widths) for line in lines[1:]))


def facts(title: str, rows: Mapping[str, object]) -> None:
    """A heading, and under it a line for each fact that has a value."""
    known = {label: plain(value) for label, value in rows.items() if value not in (None, "")}
    typer.secho("\n".join(_wrapped(plain(title), width())), bold=True)
    labels = max(map(len, known), default=0) + len(_GAP)
    for label, value in known.items():
        typer.echo(_row([_GAP + label, value], [labels, width() - labels - len(_GAP)]))


def _cell(value: object) -> str:
    return "-" if value in (None, "") else plain(value)


def _row(cells: list[str], widths: list[int]) -> str:
    lines = []
    if cell_len(cells[0]) > widths[0]:
        lines, cells = [cells[0]], ["", *cells[1:]]
    columns = [_wrapped(cell, room) for cell, room in zip(cells, widths, strict=True)]
    for depth in range(max(map(len, columns))):
        pieces = ("".join(column[depth : depth + 1]) for column in columns)
        lines.append(_GAP.join(map(_padded, pieces, widths)).rstrip())
    return "\n".join(lines)


def _padded(text: str, room: int) -> str:
    padding = " " * (room - cell_len(text))
    return (typer.style(text, _COLOURS[text]) if text in _COLOURS else text) + padding


def _wrapped(text: str, room: int) -> list[str]:
    """Breaks between words where it can. Widths are in cells, as some characters take two."""
    if cell_len(text) <= room:
        return [text]
    lines: list[str] = []
    for word in text.split(" "):
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= room:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, room)
    return lines
