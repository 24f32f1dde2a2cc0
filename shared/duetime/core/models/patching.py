"""Applying a merge patch to a stored spec.

Only the fields that the patch names are checked again, with the rules that span fields. So a rule
that has tightened since the rest was stored doesn't stand in the way, and unknown fields are kept.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import asdict, replace
from pydantic import BaseModel, create_model, field_validator

from duetime.core.models.base import parse
from duetime.core.models.conversion import model_for, to_reply
from duetime.core.values import V, Value, known_fields

M = TypeVar("M", bound=BaseModel)
Json = dict[str, Any]


class _Unchanged(NamedTuple):
    value: object


def patched(model: type[M], spec: V, patch: Json, superseded: Collection[str] = ()) -> tuple[V, M]:
    """The new spec, and the request that would state it. Names are JSON's.

    The `superseded` fields are reset, unless the patch sets them.
    """
    stored = {name: value for name, value in known_fields(spec).items() if name not in superseded}
    kept = {name: value for name, value in stored.items() if name not in patch}
    attributes, before = _attributes(model), to_reply(model, spec)
    unchanged = {name: _Unchanged(getattr(before, attributes[name])) for name in kept}
    request = parse(_trusting(model), _merged(model, stored, patch) | unchanged)

    dumped = set(spec.__struct_fields__) - {attributes[name] for name in kept}
    changed = request.model_dump(include=dumped, exclude_unset=True)
    return _with_unknown_of(spec, msgspec.convert(kept | changed, type(spec))), request


def _merged(annotation: object, stored: object, patch: object) -> Any:
    """RFC 7396, except that a null for an unknown field stays, so that it is refused."""
    if not isinstance(patch, dict):
        return patch
    if not isinstance(stored, dict) or _changes_type(stored, patch):
        stored = {}
    if not (model := model_for(annotation, stored | _with_plain_type(patch))):
        return patch
    merged, attributes = dict(stored), _attributes(model)
    for name, value in patch.items():
        if name not in attributes:
            merged[name] = value
        elif value is None:
            merged.pop(name, None)
        elif name == "headers" and isinstance(value, dict):
            merged[name] = _merged_headers(merged.get(name, {}), value)
        else:
            inner = model.model_fields[attributes[name]].annotation
            merged[name] = _merged(inner, merged.get(name), value)
    return merged


def _changes_type(stored: Json, patch: Json) -> bool:
    """A target of another type has none of the old one's fields."""
    return "type" in patch and _with_plain_type(patch)["type"] != stored.get("type")


def _with_plain_type(patch: Json) -> Json:
    return {"type": str(patch["type"]).strip().lower()} if "type" in patch else {}


def _merged_headers(stored: Json, patch: Json) -> Json:
    """A header's name means the same in any letter case."""
    named = set(map(str.lower, patch))
    rest = {name: value for name, value in stored.items() if name.lower() not in named}
    return rest | {name: value for name, value in patch.items() if value is not None}


def _with_unknown_of(old: V, new: V) -> V:
    inner = {
        name: _with_unknown_of(before, after)
        for name, after in asdict(new).items()
        if isinstance(after, Value)
        and isinstance(before := getattr(old, name), Value)
        and getattr(before, "type", None) == getattr(after, "type", None)
    }
    return replace(new, unknown=old.unknown, **inner)


@cache
def _attributes(model: type[BaseModel]) -> dict[str, str]:
    """The attribute for each field's name in JSON."""
    return {field.alias or name: name for name, field in model.model_fields.items()}


@cache
def _trusting(model: type[M]) -> type[M]:
    """The model, but it takes an `_Unchanged` value as it is."""

    def check_if_changed(value: object, check: Callable[[object], object]) -> object:
        return value.value if isinstance(value, _Unchanged) else check(value)

    validators: Any = {"check": field_validator("*", mode="wrap")(check_if_changed)}
    return create_model(model.__name__, __base__=model, __validators__=validators)
