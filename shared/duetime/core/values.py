"""The base type of everything that is stored, and its JSON form.

During a deploy, an older release rewrites records that a newer one has written. So a value keeps
the fields that it doesn't know, and writes them back.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, inspect

_UNKNOWN = "$unknown"
_UNKNOWN_MARK = f'"{_UNKNOWN}"'.encode()


class Value(
    msgspec.Struct,
    frozen=True,
    kw_only=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
    rename="camel",
):
    # The name and JSON text of each field that this release doesn't know.
    unknown: tuple[tuple[str, str], ...] = msgspec.field(default=(), name=_UNKNOWN)


V = TypeVar("V", bound=Value)

_encode = msgspec.json.Encoder().encode
_members = msgspec.json.Decoder(dict[str, Raw]).decode
_elements = msgspec.json.Decoder(list[Raw]).decode
_decoder = cache(msgspec.json.Decoder)


def encode(value: Value) -> bytes:
    text = _encode(value)
    return _encode(_spread_unknown(value)) if _UNKNOWN_MARK in text else text


def decode(kind: type[V], text: bytes) -> V:
    """Raises msgspec.DecodeError if a known field is missing or has a value of the wrong type."""
    decoder: msgspec.json.Decoder[V] = _decoder(kind)
    try:
        return decoder.decode(text)
    except msgspec.ValidationError:
        return decoder.decode(_encode(_gather_unknown(inspect.type_info(kind), Raw(text))))


def known_fields(value: Value) -> dict[str, Any]:
    """The fields that differ from their defaults, under their names in JSON."""
    return {name: _plain(field) for name, field in _set_fields(value) if name != _UNKNOWN}


def _plain(field: object) -> object:
    if isinstance(field, tuple):
        return [_plain(each) for each in field]
    return known_fields(field) if isinstance(field, Value) else field


def _set_fields(value: Value) -> Iterator[tuple[str, object]]:
    for attribute, name, default in _layout(type(value)):
        if (field := getattr(value, attribute)) != default:
            yield name, field


@cache
def _layout(kind: type[Value]) -> list[tuple[str, str, object]]:
    return [
        (f.name, f.encode_name, f.default if f.default_factory is msgspec.NODEFAULT else {})
        for f in msgspec.structs.fields(kind)
    ]


def _gather_unknown(kind: inspect.Type, text: Raw) -> object:
    """The same JSON, with each value's unknown fields moved into its `unknown`."""
    opening = bytes(text)[:1]
    for option in kind.types if isinstance(kind, inspect.UnionType) else [kind]:
        if isinstance(option, inspect.VarTupleType) and opening == b"[":
            return [_gather_unknown(option.item_type, each) for each in _elements(text)]
        if isinstance(option, inspect.StructType) and opening == b"{":
            members = _members(text)
            types = {field.encode_name: field.type for field in option.fields}
            types[option.tag_field or _UNKNOWN] = inspect.AnyType()
            unknown = [(n, bytes(raw).decode()) for n, raw in members.items() if n not in types]
            known = {n: _gather_unknown(types[n], raw) for n, raw in members.items() if n in types}
            return known | {_UNKNOWN: unknown}
    return text


def _spread_unknown(field: object) -> object:
    if isinstance(field, tuple):
        return [_spread_unknown(each) for each in field]
    if not isinstance(field, Value):
        return field
    config = field.__struct_config__
    tag = {config.tag_field: config.tag} if config.tag_field else {}
    known = {name: _spread_unknown(each) for name, each in _set_fields(field) if name != _UNKNOWN}
    return tag | known | {name: Raw(text) for name, text in field.unknown}
