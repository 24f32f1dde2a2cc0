"""A submitted form, and the readers and writers that convert its text to and from values."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TypeVar
from urllib.parse import parse_qsl

from pydantic_core import from_json, to_json

from duetime.core.calendar.zones import canonical_zone, load_zone
from duetime.core.errors import Invalid, shown
from duetime.core.limits import DAY, FIRST_YEAR, HOUR, LAST_YEAR, MAX_PAYLOAD_BYTES, MINUTE, SECOND

T = TypeVar("T")


class Form(dict[str, str]):
    """A form or a query string. A field that wasn't sent is blank."""

    @classmethod
    def parse(cls, encoded: str) -> "Form":
        try:
            pairs = parse_qsl(encoded, keep_blank_values=True, max_num_fields=100)
        except ValueError:
            raise Invalid("the form has over 100 fields; reload the page") from None
        return cls((name, value.replace("\r\n", "\n").strip()) for name, value in pairs)

    def __missing__(self, name: str) -> str:
        return ""

    def filled(self, *names: str) -> dict[str, str]:
        """Those of these fields that aren't blank."""
        return {name: self[name] for name in names if self[name]}

    def without(self, *names: str) -> "Form":
        return Form((name, text) for name, text in self.items() if name not in names)

    def required(self, name: str) -> str:
        if not self[name]:
            raise Invalid(f"{name}: this field is required", field=name)
        return self[name]

    def read(self, name: str, reader: Callable[[str], T]) -> T:
        """The value of a required field. What the reader refuses becomes that field's error."""
        try:
            return reader(self.required(name))
        except ValueError as error:
            raise Invalid(f"{name}: {error}", field=name) from None

    @property
    def zone(self) -> str:
        """The zone of every time on the form."""
        return self.read("timezone", canonical_zone) if self["timezone"] else "UTC"

    def time(self, name: str) -> str:
        """The wall time of a date picker, as an ISO time with its offset."""
        zone = self.zone
        return self.read(name, lambda text: _in_zone(text, zone))


def number(text: str) -> int | float:
    if not re.fullmatch(r"-?\d{1,15}(\.\d{1,20})?(e-\d\d?)?", text, re.ASCII):
        raise ValueError(f"{shown(text)} is not a number; write digits alone, like 90")
    return int(text) if text.lstrip("-").isdigit() else float(text)


def duration(text: str) -> str:
    """To the API a bare number is milliseconds, which nobody at a form means."""
    if text.replace(".", "").isdigit():
        raise ValueError(f"{shown(text)} has no unit; write a duration such as 90s, 10m or 2h")
    return text


def json(text: str) -> object:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise ValueError(f"this is not JSON: {error}") from None


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def pairs(text: str) -> dict[str, str]:
    """Lines of `name: value`. An error leaves the line out, as it may hold a credential."""
    found: dict[str, str] = {}
    seen: set[str] = set()
    for count, line in enumerate(text.splitlines(), 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if line.strip() and not (name and colon):
            raise ValueError(f"line {count} is not in the form name: value")
        if name.lower() in seen:
            raise ValueError(f"{shown(name)} is given twice; keep one line")
        if name:
            found[name] = value
            seen.add(name.lower())
    return found


def as_json(value: object) -> str:
    # Indenting a deep payload can make it thirty times larger, and a Lambda's reply has a limit.
    indented = to_json(value, indent=2)
    return (indented if len(indented) <= 2 * MAX_PAYLOAD_BYTES else to_json(value)).decode()


def as_duration(ms: int) -> str:
    """In the largest unit that is exact."""
    units = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
    return next(f"{ms // size}{unit}" for unit, size in units.items() if ms % size == 0)


def as_lines(values: str | Iterable[object], separator: str = "\n") -> str:
    return values if isinstance(values, str) else separator.join(map(str, values))


def as_pairs(values: Mapping[str, str]) -> str:
    return as_lines(f"{name}: {value}" for name, value in values.items())


def as_wall_time(moment: datetime, zone: str) -> str:
    return f"{moment.astimezone(load_zone(zone)):%Y-%m-%dT%H:%M:%S}"


def same_wall_time(typed: str, stored: str) -> bool:
    """A date picker leaves out seconds that are zero."""
    return stored in (typed, f"{typed}:00")


def _in_zone(text: str, zone: str) -> str:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.min
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ValueError(f"{shown(text)} is not a date and time from {FIRST_YEAR} to {LAST_YEAR}")
    if moment.tzinfo:
        return moment.isoformat()
    first, second = (moment.replace(tzinfo=load_zone(zone), fold=fold) for fold in (0, 1))
    if first.timestamp() != second.timestamp():
        fault = "happens twice" if first.timestamp() < second.timestamp() else "doesn't exist"
        raise ValueError(
            f"{moment:%H:%M} {fault} in {zone} on that day, as the clocks change; "
            "choose a time outside that hour"
        )
    return first.isoformat()
