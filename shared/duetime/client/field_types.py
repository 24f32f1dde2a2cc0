"""What a model's field accepts. Requests, keyword arguments and CLI options are derived from it."""

from datetime import timedelta
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator
from pydantic.fields import FieldInfo


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, without None and without their validators."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return alternatives(arguments[0])
    if origin in (Union, UnionType):
        return [each for argument in arguments for each in alternatives(argument)]
    return [] if annotation is NoneType else [annotation]


def is_model(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)


def accepted(field: FieldInfo) -> list[Any]:
    """The field's types. A whole number that is parsed from text is a duration, such as `10m`."""
    kinds, annotation = alternatives(field.annotation), field.rebuild_annotation()
    marks = [*field.metadata, *(m for a in get_args(annotation) for m in get_args(a)[1:])]
    parsed = any(isinstance(mark, BeforeValidator) for mark in marks)
    return [timedelta, str, int] if kinds == [int] and parsed else kinds


def nested_model(field: FieldInfo) -> type[BaseModel] | None:
    """The model of a field that holds an object of further fields, such as `retry`."""
    kinds = alternatives(field.annotation)
    return kinds[0] if len(kinds) == 1 and is_model(kinds[0]) else None
