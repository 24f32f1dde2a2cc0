"""The conventions that all requests and replies follow."""

import re
from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches
from itertools import islice
from typing import Annotated, Any, Generic, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from duetime.core.errors import Invalid, shown
from duetime.core.limits import MAX_PAGE
from duetime.core.times import parse_delay, parse_time

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")


def _first_hundred_keys(data: object) -> object:
    """No model has that many fields, and an error for each of 500,000 would take seconds."""
    return dict(islice(data.items(), 100)) if isinstance(data, dict) and len(data) > 100 else data


FewKeys = BeforeValidator(_first_hundred_keys)


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,
        # An unexpected error is logged, and its input could be a credential or a payload.
        hide_input_in_errors=True,
    )


class Request(Model):
    model_config = ConfigDict(extra="forbid", strict=True)
    _few_keys = model_validator(mode="before")(staticmethod(_first_hundred_keys))


class Query(Model):
    model_config = ConfigDict(extra="forbid")


class Reply(Model):
    """Ignores unknown fields, so that a client can read a newer server."""

    model_config = ConfigDict(extra="ignore", strict=False)


NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}"
NAME_RULE = "1 to 128 of A-Z a-z 0-9 . _ -, starting with a letter or digit"
is_name = re.compile(NAME).fullmatch


def named(pattern: str, what: str) -> AfterValidator:
    matches = re.compile(pattern).fullmatch

    def check(text: str) -> str:
        if not matches(text := text.strip()):
            raise ValueError(f"{shown(text)} is not {what} {NAME_RULE}")
        return text

    return AfterValidator(check)


def _pattern_schema(pattern: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": f"^{pattern}$"})


Name = Annotated[str, named(NAME, "a valid name; use"), _pattern_schema(NAME)]
ActionName = Annotated[
    str,
    named(f"{NAME}/{NAME}", "an action; write service/action, each part"),
    _pattern_schema(f"{NAME}/{NAME}"),
]
ScheduleId = Annotated[
    str, named(f"(work:)?{NAME}", "a schedule id; use"), _pattern_schema(f"(work:)?{NAME}")
]
Label = Annotated[str, Field(min_length=1, max_length=256)]
Time = Annotated[
    datetime,
    BeforeValidator(parse_time),
    WithJsonSchema(
        {"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number"}]}, "validation"
    ),
]
Delay = Annotated[
    int,
    BeforeValidator(parse_delay),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 0}, {"type": "string"}]}),
]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class PageQuery(Query):
    limit: int = Field(default=100, ge=1, le=MAX_PAGE)
    cursor: str | None = Field(default=None, max_length=1000)


class Page(Reply, Generic[T]):
    items: list[T]
    next_cursor: str | None = None


class Deleted(Reply):
    deleted: bool = True


def parse(model: type[M], data: object) -> M:
    """Validates outside input. The first error is raised as Invalid, naming field and value."""
    try:
        return model.model_validate(data, by_name=False)
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
        # A misspelt field is also a missing one, and the misspelling is the cause.
        error = next((f for f in errors if f["type"] == "extra_forbidden"), errors[0])
        raise _to_invalid(model, error) from None


class FieldError(ValueError):
    """Raised by a check that spans fields, to say which of them is wrong."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def _to_invalid(model: type[BaseModel], error: ErrorDetails) -> Invalid:
    cause: Any = error.get("ctx", {}).get("error")
    path = [*error["loc"], *([cause.field] if isinstance(cause, FieldError) else [])]
    if path[:1] == ["target"]:
        del path[1:2]  # pydantic names the union's member here.
    steps = (f"[{p}]" if isinstance(p, int) else f".{repr(p[:64])[1:-1]}" for p in path)
    field = "".join(steps).lstrip(".")
    if error["type"] == "extra_forbidden":
        message = f"unknown field; {_suggestion(model, error['loc'])}"
    elif error["type"] == "missing":
        message = "this field is required"
    elif cause:
        message = str(cause)
    else:
        rule = "Input should be a JSON object" if error["type"] == "model_type" else error["msg"]
        # A target holds credentials, which must not come back in an error.
        secret = not field or field.startswith("target")
        value = "the value" if secret else shown(error["input"])
        message = f"{value} is not accepted; {rule[0].lower()}{rule[1:300]}"
    return Invalid(f"{field}: {message}" if field else message, field=field or None)


def _suggestion(kind: object, path: Sequence[int | str]) -> str:
    """Never advises removing the field: a job without its misnamed time would run at once."""
    fields = {f.alias or name: f for m in _models(kind) for name, f in m.model_fields.items()}
    if inner := next((step for step in path[:-1] if step in fields), None):
        return _suggestion(fields[str(inner)].annotation, path[path.index(inner) + 1 :])
    known = {name.lower(): name for name in fields if name != path[-1]}
    if near := get_close_matches(str(path[-1])[:64].lower(), known, 1, cutoff=0.75):
        return f"did you mean {known[near[0]]}?"
    return f"the fields are {', '.join(known.values())}" if known else "this takes none"


def _models(kind: object) -> list[type[BaseModel]]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return [kind]
    return [model for argument in get_args(kind) for model in _models(argument)]
