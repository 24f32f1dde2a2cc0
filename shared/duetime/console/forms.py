"""From what was typed to the fields of a request, and back. The models do the judging."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from duetime.core.calendar.zones import canonical_zone, load_zone
from duetime.core.errors import Invalid, shown
from duetime.core.limits import FIRST_YEAR, LAST_YEAR, MAX_PAYLOAD_BYTES
from duetime.core.times import parse_time

Reader = Callable[[str], object]


class Form(dict[str, str]):
    """A form or a query string. A field that wasn't sent is blank."""

    @classmethod
    def parse(cls, encoded: str) -> "Form":
        try:
            pairs = parse_qsl(encoded, keep_blank_values=True, max_num_fields=100)
        except ValueError:
            raise Invalid("the form has over 100 fields; reload the page") from None
        return cls((name, value.strip()) for name, value in pairs)

    def __missing__(self, name: str) -> str:
        return ""

    def read(self, readers: Mapping[str, Reader]) -> dict[str, Any]:
        """The fields that aren't blank. One named `retry.backoff` goes inside `retry`."""
        fields: dict[str, Any] = {}
        for name, reader in readers.items():
            if self[name]:
                outer, _, inner = name.rpartition(".")
                try:
                    value = reader(self[name])
                except ValueError as error:
                    raise Invalid(f"{name}: {error}", field=name) from None
                (fields.setdefault(outer, {}) if outer else fields)[inner] = value
        return fields

    def required(self, name: str) -> str:
        if not self[name]:
            raise Invalid(f"{name}: this field is required", field=name)
        return self[name]

    def time(self, name: str, zone_field: str) -> Reader:
        """Reads the wall time of a date picker, in the zone that another field names."""

        def reader(text: str) -> object:
            zone = self.read({zone_field: canonical_zone}).get(zone_field, "UTC")
            # A picker can't show milliseconds, or which pass of a repeated hour is meant.
            was = self[f"{name}Was"]
            if was and wall(parse_time(was), zone) == wall(_moment(text), None):
                return was
            return _in_zone(text, zone)

        return reader


def number(text: str) -> int | float:
    if not re.fullmatch(r"-?\d{1,15}(\.\d{1,20})?(e-\d\d?)?", text, re.ASCII):
        raise ValueError(f"{shown(text)} is not a number; write digits alone, like 90")
    return int(text) if text.lstrip("-").isdigit() else float(text)


def json(text: str) -> object:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise ValueError(f"this is not JSON: {error}") from None


def pairs(text: str) -> dict[str, str]:
    """Lines of `name: value`. An error leaves the line out, as it may hold a credential."""
    found: dict[str, str] = {}
    for count, line in enumerate(text.splitlines(), 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if line.strip() and not (name and colon):
            raise ValueError(f"line {count} is not in the form name: value")
        if name.lower() in map(str.lower, found):
            raise ValueError(f"{shown(name)} is given twice; keep one line")
        if name:
            found[name] = value
    return found


RETRY: dict[str, Reader] = dict.fromkeys(
    ("retry.maxAttempts", "retry.delaySeconds", "retry.backoff"), number
)


def typed(model: BaseModel | None, prefix: str = "") -> dict[str, str]:
    """A model's plain fields as they would be typed. Those never set stay blank."""
    values = model.model_dump(exclude_unset=bool(prefix)) if model else {}
    return {
        prefix + name: str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        for name, value in values.items()
        if isinstance(value, str | int | float)
    }


def as_json(value: object) -> str:
    # Indenting a deep payload can make it thirty times larger, and a Lambda's reply has a limit.
    indented = to_json(value, indent=2)
    return (indented if len(indented) <= 2 * MAX_PAYLOAD_BYTES else to_json(value)).decode()


def as_pairs(values: Mapping[str, str] | None) -> str:
    return "\n".join(f"{name}: {value}" for name, value in (values or {}).items())


def wall(moment: datetime, zone: str | None) -> str:
    return f"{moment.astimezone(load_zone(zone)) if zone else moment:%Y-%m-%dT%H:%M:%S}"


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.min
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ValueError(f"{shown(text)} is not a date and time from {FIRST_YEAR} to {LAST_YEAR}")
    return moment


def _in_zone(text: str, zone: str) -> str:
    moment = _moment(text)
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
