"""Users' JSON. It is checked and written as text once, and passed on untouched from there."""

from array import array
from itertools import accumulate

import msgspec
from pydantic_core import to_json

from duetime.core.errors import Invalid, TooLarge
from duetime.core.limits import MAX_PAYLOAD_BYTES, MAX_PAYLOAD_DEPTH

_IN_OR_OUT = bytes.maketrans(b"[{]}", array("b", [1, 1, -1, -1]))
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def encode_payload(value: object, field: str = "payload", limit: int = MAX_PAYLOAD_BYTES) -> bytes:
    text = to_json(value)
    if len(text) > limit:
        name = "256 KB" if limit == MAX_PAYLOAD_BYTES else f"{limit:,} bytes for this target"
        raise TooLarge(
            f"{field} is {len(text):,} bytes, over the payload limit of {name}; "
            "keep the data elsewhere and send a reference to it",
            field=field,
        )
    if text.count(b"[") + text.count(b"{") > MAX_PAYLOAD_DEPTH or b"Infinity" in text:
        _inspect(text, field)
    return text


def canonical(value: object) -> bytes:
    """The same text for the same value, in whatever order its keys were written."""
    return msgspec.json.encode(value, order="sorted")


def _inspect(text: bytes, field: str) -> None:
    """On the text, as walking a million small values would hold the server up."""
    outside_strings = b"".join(text.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2])
    if b"Infinity" in outside_strings:
        raise Invalid(
            f"{field} holds a number too large for a float; send it as a string", field=field
        )
    steps = array("b", outside_strings.translate(_IN_OR_OUT, _NOT_BRACKETS))
    if max(accumulate(steps), default=0) > MAX_PAYLOAD_DEPTH:
        raise Invalid(
            f"{field} is nested over the limit of {MAX_PAYLOAD_DEPTH} levels; flatten it",
            field=field,
        )


def clip(text: str | bytes, size: int) -> str:
    """At most `size` bytes of the text, cut between characters."""
    raw = text[:size].encode(errors="replace") if isinstance(text, str) else text
    return raw[:size].decode(errors="ignore")
