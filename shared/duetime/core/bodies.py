"""What a target is sent for a payload, and which payloads it can't be sent."""

import re
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import msgspec
from msgspec import Raw

from duetime.core.errors import Invalid, shown
from duetime.core.limits import MAX_PAYLOAD_BYTES
from duetime.core.payloads import encode_payload
from duetime.core.records.actions import Target

Encoding = Literal["json", "form", "text", "query"]

_ENVELOPE_BYTES = 2048
# What HTTP asks every server to accept (RFC 9110, section 4.1).
_MAX_URL_LENGTH = 8000
# A job that was given no payload has an empty object.
_NO_PAYLOAD = (b"{}", b"null")
_OTHER_CHARSET = re.compile(r'charset\s*=\s*+"?+(?!utf-?8)')
_SENT_AS = {"form": "a form", "query": "the query of a GET"}


class Encoded(NamedTuple):
    body: bytes
    # To be added to the URL's own query.
    query: str = ""


def payload_for(target: Target, value: object, field: str = "payload") -> bytes:
    """The payload's JSON text. It is refused if the target can't be sent it."""
    payload = encode_payload(value, field, payload_limit(target))
    encode(target, payload, field)
    return payload


def payload_limit(target: Target) -> int:
    """Step Functions takes 256 KB in all, and the envelope needs room in that."""
    tight = target.type == "stepfunctions"
    return MAX_PAYLOAD_BYTES - _ENVELOPE_BYTES if tight else MAX_PAYLOAD_BYTES


def encoding_of(target: Target) -> Encoding:
    if target.method == "GET":
        return "query"
    media_type = _content_type(target).partition(";")[0].strip()
    if media_type == "application/x-www-form-urlencoded":
        return "form"
    return "text" if media_type.startswith("text/") else "json"


def encode(target: Target, payload: bytes, field: str = "payload") -> Encoded:
    """From a payload's JSON text to what is sent. Raises Invalid if it can't be sent that way."""
    encoding = encoding_of(target)
    if encoding == "json":
        return Encoded(payload)
    if payload in _NO_PAYLOAD:
        return Encoded(b"")
    if encoding == "text":
        return Encoded(_text(target, payload, field))
    fields = _fields(payload, _SENT_AS[encoding], field)
    if encoding == "form":
        return Encoded(urlencode(fields, doseq=True).encode())
    return Encoded(b"", _query(target.url, fields, field))


def _content_type(target: Target) -> str:
    for name, value in target.headers.items():
        if name.lower() == "content-type":
            return value.lower()
    return ""


def _text(target: Target, payload: bytes, field: str) -> bytes:
    if not payload.startswith(b'"'):
        raise _refusal(field, "the action's Content-Type is text, so give a string")
    text = msgspec.json.decode(payload, type=str)
    if not text.isascii() and _OTHER_CHARSET.search(_content_type(target)):
        raise _refusal(field, "text is sent as UTF-8, so give the action charset=utf-8")
    return text.encode()


def _fields(payload: bytes, sent_as: str, field: str) -> dict[str, list[str]]:
    """Each field with its values. A list repeats its field."""
    if not payload.startswith(b"{"):
        raise _refusal(field, f"the action sends it as {sent_as}, so give an object")
    fields = {}
    for name, raw in msgspec.json.decode(payload, type=dict[str, Raw]).items():
        is_list = bytes(raw).startswith(b"[")
        values = [*map(bytes, msgspec.json.decode(raw, type=list[Raw]) if is_list else [raw])]
        if any(value.startswith((b"[", b"{")) for value in values):
            raise _refusal(field, f"{shown(name)} is nested, which {sent_as} can't be; flatten it")
        fields[name] = [_scalar(value) for value in values]
    # Checked before the text is made, since a long name and a long list multiply.
    if sum(len(name) * len(values) for name, values in fields.items()) > MAX_PAYLOAD_BYTES:
        raise _refusal(field, f"{sent_as} repeats a list's name for each item, here past 256 KB")
    return fields


def _scalar(value: bytes) -> str:
    """Numbers, true and false are spelt as in JSON, and null is empty."""
    if value.startswith(b'"'):
        return msgspec.json.decode(value, type=str)
    return "" if value == b"null" else value.decode()


def _query(url: str, fields: dict[str, list[str]], field: str) -> str:
    for name, _ in parse_qsl(urlsplit(url).query, keep_blank_values=True):
        if name in fields:
            raise _refusal(field, f"the action's URL has the parameter {shown(name)}; leave it out")
    query = urlencode(fields, doseq=True, quote_via=quote)
    if len(url) + 1 + len(query) > _MAX_URL_LENGTH:
        raise _refusal(
            field, f"it makes the URL of a GET over {_MAX_URL_LENGTH:,} characters long; send less"
        )
    return query


def _refusal(field: str, reason: str) -> Invalid:
    return Invalid(f"{field}: {reason}", field=field)
