"""Reading an answer: its data as a model, or its error as an exception.

A reply is built without validation. The server may be newer than the client, so a status that is
new here, or a cron that this release would refuse in a request, must still be readable.
"""

from collections.abc import Callable
from datetime import date, datetime
from functools import cache
from typing import Any, Literal, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json

from duetime.client.field_types import alternatives, is_model
from duetime.client.transport import Answer
from duetime.core import errors
from duetime.core.errors import DuetimeError, Unavailable
from duetime.core.models.base import M, Reply

Reader = Callable[[Any], Any]

_ERRORS = {
    kind.status: kind
    for kind in (
        errors.Invalid,
        errors.Unauthorized,
        errors.Forbidden,
        errors.NotFound,
        errors.Conflict,
        errors.Changed,
        errors.TooLarge,
        errors.Unavailable,
    )
}


class UnknownKind(Reply):
    """An object whose `type` is new to this client, such as a new kind of target."""

    model_config = ConfigDict(extra="allow")
    type: str


def read(model: type[M], answer: Answer) -> M:
    envelope = _envelope(answer)
    if "data" not in envelope:
        raise error_of(answer)
    return cast("M", _model_reader(model)(envelope["data"]))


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


@cache
def _model_reader(model: type[BaseModel]) -> Reader:
    fields = model.model_fields
    readers = {f.alias or name: r for name, f in fields.items() if (r := _reader(f.annotation))}

    def read_model(data: dict[str, Any]) -> BaseModel:
        for key, reader in readers.items():
            if data.get(key) is not None:
                data[key] = reader(data[key])
        return model.model_construct(**data)

    return read_model


def _reader(annotation: Any) -> Reader | None:
    """What turns a JSON value into this type, or None if the value serves as it is."""
    kinds = alternatives(annotation)
    if len(kinds) > 1 and all(map(is_model, kinds)):
        return _reader_by_type(kinds)
    match kinds:
        case [kind] if is_model(kind):
            return _model_reader(kind)
        case [kind] if kind in (datetime, date):
            return cast("Reader", kind.fromisoformat)
        case [kind] if get_origin(kind) is list and (item := _reader(get_args(kind)[0])):
            return lambda items: [*map(item, items)]
    return None


def _reader_by_type(models: list[type[BaseModel]]) -> Reader:
    by_type = {
        word: model
        for model in models
        if get_origin(words := model.model_fields["type"].annotation) is Literal
        for word in get_args(words)
    }
    return lambda data: _model_reader(by_type.get(data["type"], UnknownKind))(data)
