"""From a checked request to what is stored, and from what is stored to a reply."""

from typing import Any, TypeVar, get_args

import msgspec
from pydantic import BaseModel

from duetime.core.values import V, Value, known_fields

M = TypeVar("M", bound=BaseModel)


def to_stored(kind: type[V], request: BaseModel, *leave_out: str) -> V:
    return msgspec.convert(request.model_dump(exclude_unset=True, exclude={*leave_out}), kind)


def to_reply(model: type[M], stored: Value, **more: Any) -> M:
    """No validator runs, so a rule that has tightened since can't refuse what is stored."""
    return _construct(model, known_fields(stored), more)


def _construct(model: type[M], fields: dict[str, Any], more: dict[str, Any]) -> M:
    values = {}
    for name, field in model.model_fields.items():
        if (alias := field.alias or name) in fields:
            values[name] = value = fields[alias]
            if isinstance(value, dict) and (inner := model_for(field.annotation, value)):
                values[name] = _construct(inner, value, {})
    return model.model_construct(**(values | more))


def model_for(annotation: object, value: dict[str, Any]) -> type[BaseModel] | None:
    """In a union of models, the one whose `type` the value has."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        tag = annotation.model_fields.get("type")
        return annotation if not tag or value.get("type") in get_args(tag.annotation) else None
    return next(filter(None, (model_for(each, value) for each in get_args(annotation))), None)
