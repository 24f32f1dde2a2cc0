"""Derives a form's fields from a request model, so that no form keeps a list of its own.

A template lays out the fields that it knows, and gets plain controls for the rest. Saving changes
only the fields whose text was changed, so every other stored setting survives.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel

from duetime.console import forms
from duetime.console.forms import Form
from duetime.core.models.base import M, parse

Data = dict[str, Any]


class Codec(NamedTuple):
    """How one type of value is typed: the control to show, and the ways from and to its text."""

    control: Literal["text", "area", "check", "time"]
    read: Callable[[str], object] = str
    write: Callable[[Any], str] = str


TEXT = Codec("text")
DURATION = Codec("text", forms.duration, forms.as_duration)
_NUMBER = Codec("text", forms.number, lambda number: str(number).removesuffix(".0"))
_TIME = Codec("time")
# A field that may have several types takes the first of them in this order.
_CODECS: dict[object, Codec] = {
    Any: Codec("area", forms.json, forms.as_json),
    dict: Codec("area", forms.pairs, forms.as_pairs),
    list: Codec("area", forms.lines, forms.as_lines),
    datetime: _TIME,
    str: TEXT,
    bool: Codec("check", lambda text: text == "True"),
    int: _NUMBER,
    float: _NUMBER,
}


@dataclass(frozen=True)
class Field:
    # With a dot for each level: `retry.backoff` is `backoff` inside `retry`.
    name: str
    codec: Codec
    choices: tuple[str, ...]
    hint: str
    # What a list or a row of choices shows while the field is unset.
    default: str


class ModelForm(Generic[M]):
    def __init__(self, model: type[M], codecs: Mapping[str, Codec] = {}) -> None:
        """`codecs` is for the fields that people type in some other way than their type's."""
        self.model = model
        self.fields = {
            field.name: replace(field, codec=codecs.get(field.name, field.codec))
            for field in _fields_of(model, "")
        }

    def values(self, stored: Data) -> Form:
        """The stored settings as they would be typed."""
        values = Form()
        for name, field in self.fields.items():
            outer, _, inner = name.rpartition(".")
            if inner in (group := _group(stored, outer)):
                if field.codec is _TIME:
                    values[name] = forms.as_wall_time(group[inner], stored.get("timezone", "UTC"))
                else:
                    values[name] = field.codec.write(group[inner])
        return values

    def read(self, form: Form, stored: Data = {}) -> Data:  # noqa: B006
        """The stored settings with the form's changes. A field that was cleared is unset."""
        data, before = deepcopy(stored), self.values(stored)
        for name, field in self.fields.items():
            if name not in form or _unchanged(field, form, before):
                continue
            if not form[name]:
                _unset(data, name)
            elif field.codec is _TIME:
                _set(data, name, form.time(name))
            else:
                _set(data, name, form.read(name, field.codec.read))
        return data

    def parse(self, form: Form, stored: Data = {}, **fixed: object) -> M:  # noqa: B006
        return parse(self.model, self.read(form, stored) | fixed)


def _fields_of(model: type[BaseModel], prefix: str) -> Iterator[Field]:
    for attribute, info in model.model_fields.items():
        name, types = prefix + (info.alias or attribute), list(_alternatives(info.annotation))
        if inner := [t for t in types if isinstance(t, type) and issubclass(t, BaseModel)]:
            for each in inner:
                yield from _fields_of(each, f"{name}.")
            continue
        origins = [get_origin(each) or each for each in types]
        codec = next((codec for kind, codec in _CODECS.items() if kind in origins), TEXT)
        choices = [word for each in types if get_origin(each) is Literal for word in get_args(each)]
        default = info.default if isinstance(info.default, str) else ""
        yield Field(name, codec, tuple(choices), info.description or "", default)


def _alternatives(annotation: object) -> Iterator[object]:
    """The members of a union, without their `Annotated` wrappers."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (None, Literal, list, dict):
        yield annotation
    else:
        for each in arguments[:1] if origin is Annotated else arguments:
            yield from _alternatives(each)


def _unchanged(field: Field, form: Form, before: Form) -> bool:
    typed, stored = form[field.name], before[field.name] or field.default
    if field.codec is _TIME and stored:
        # A picker can't show milliseconds, or which pass of a repeated hour is meant.
        return form.zone == before.zone and forms.same_wall_time(typed, stored)
    return typed.splitlines() == stored.strip().splitlines()


def _group(data: Data, path: str) -> Data:
    for step in filter(None, path.split(".")):
        data = data.get(step) or {}
    return data


def _set(data: Data, name: str, value: object) -> None:
    outer, _, rest = name.partition(".")
    if rest:
        _set(data.setdefault(outer, {}), rest, value)
    else:
        data[name] = value


def _unset(data: Data, name: str) -> None:
    """A group of settings goes with its last member."""
    outer, _, rest = name.partition(".")
    if rest:
        _unset(data.get(outer, {}), rest)
    if not rest or not data.get(outer):
        data.pop(outer, None)
