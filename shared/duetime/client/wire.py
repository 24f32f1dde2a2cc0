"""Writing a request: keyword arguments and Python's values as the API spells them."""

from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticSerializationError, to_json

from duetime.client.field_types import nested_model
from duetime.core.errors import Invalid, shown
from duetime.core.models.base import NAME_RULE, Model, is_name
from duetime.core.times import MILLISECOND


def path_part(name: str, what: str) -> str:
    """Checks an id for use in a path. Unchecked, `blog/schedule` would reach another route."""
    name = name.strip()
    if not is_name(name.removeprefix("work:") if what == "schedule id" else name):
        raise Invalid(f"{shown(name)} is not a valid {what}; use {NAME_RULE}")
    return name


def fields(model: type[BaseModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments as the fields of a request. None means left out, except as a payload."""
    return _written(model, given, keep_none=False)


def changes(model: type[BaseModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments as a change to a record, in which None clears a field."""
    return _written(model, given, keep_none=True)


def _written(model: type[BaseModel], given: Mapping[str, Any], keep_none: bool) -> dict[str, Any]:
    known, written = model.__pydantic_fields__, {}
    for name, value in given.items():
        # An unknown name is sent too: a newer server may know it, and any other names the mistake.
        field = known.get(name)
        alias = (field and field.alias) or to_camel(name)
        if name == "payload":
            written[alias] = value
        elif field and isinstance(value, Mapping) and (inner := nested_model(field)):
            written[alias] = _written(inner, value, keep_none)
        elif value is not None or keep_none:
            written[alias] = _value(alias, value)
    return written


def _value(alias: str, value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tzinfo):
        return str(value)
    if isinstance(value, timedelta):
        return _duration(alias, value)
    if isinstance(value, Model):
        return value.model_dump(mode="json", exclude_unset=True)
    return value


def _duration(alias: str, duration: timedelta) -> object:
    if alias == "delay":
        return -(-duration // MILLISECOND)
    seconds = duration.total_seconds()
    number = int(seconds) if seconds.is_integer() else seconds
    return number if alias.endswith("Seconds") else f"{number}s"


def encode(body: object) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError as error:
        raise Invalid(f"the request can't be written as JSON: {error}") from None


def query_string(query: Mapping[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return urlencode(given, errors="replace")
