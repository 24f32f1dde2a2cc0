"""Python's values as the API spells them, and the API's answers as models or errors."""

from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticSerializationError, from_json, to_json

from duetime.client.transport import Answer
from duetime.core import errors
from duetime.core.errors import DuetimeError, Invalid, Unavailable, shown
from duetime.core.models.base import NAME_RULE, is_name
from duetime.core.times import MILLISECOND

_ERRORS = {
    kind.status: kind
    for kind in (
        errors.Invalid,
        errors.Unauthorized,
        errors.Forbidden,
        errors.NotFound,
        errors.Conflict,
        errors.TooLarge,
        errors.Unavailable,
    )
}


def part(name: str, what: str) -> str:
    """A piece of a path. Unchecked, the id `blog/schedule` would reach another route."""
    name = name.strip()
    if not is_name(name.removeprefix("work:") if what == "schedule id" else name):
        raise Invalid(f"{shown(name)} is not a valid {what}; use {NAME_RULE}")
    return name


def fields(**given: object) -> dict[str, Any]:
    """Keyword arguments as a request's fields. None means left out."""
    return {to_camel(name): _value(name, v) for name, v in given.items() if v is not None}


def _value(name: str, value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tzinfo):
        return str(value)
    if isinstance(value, timedelta):
        return _duration(name, value)
    if name in ("retry", "target") and isinstance(value, BaseModel):
        return value.model_dump(exclude_unset=True)
    if name == "retry" and isinstance(value, Mapping):
        return fields(**value)
    return value


def _duration(name: str, duration: timedelta) -> object:
    if name == "delay":
        return -(-duration // MILLISECOND)
    seconds = duration.total_seconds()
    number = int(seconds) if seconds.is_integer() else seconds
    return f"{number}s" if name == "every" else number


def encode(body: object) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError as error:
        raise Invalid(f"the request can't be written as JSON: {error}") from None


def query_string(query: Mapping[str, object]) -> str:
    return urlencode(query, errors="replace")


def data_of(answer: Answer) -> Any:
    envelope = _envelope(answer)
    if "data" not in envelope:
        raise error_of(answer)
    return envelope["data"]


def error_of(answer: Answer) -> DuetimeError:
    status = answer.status
    kind = _ERRORS.get(status, DuetimeError)
    if error := _envelope(answer).get("error"):
        return kind(error["message"], code=error["code"], field=error.get("field"))
    if status == 429 or status >= 500:  # From a gateway or proxy in front of Duetime.
        code = "THROTTLED" if status == 429 else "UNAVAILABLE"
        return Unavailable(f"the server answered HTTP {status}; try again", code=code)
    what = "a redirect, which a key never follows" if 300 <= status < 400 else "not Duetime's"
    return kind(f"the answer (HTTP {status}) is {what}; check the URL", code="UNEXPECTED_ANSWER")


def _envelope(answer: Answer) -> dict[str, Any]:
    try:
        envelope = from_json(answer.body)
    except ValueError:
        return {}
    match envelope:
        case {"success": True, "data": _} | {"error": {"code": str(), "message": str()}}:
            return dict(envelope)
    return {}
