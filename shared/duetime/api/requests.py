"""From an HTTP request to a use case's arguments. Both runtimes speak API Gateway's events."""

import re
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from pydantic.alias_generators import to_camel
from pydantic_core import from_json

from duetime.api.route import Route
from duetime.core.errors import Invalid, TooLarge, shown
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.core.models.base import NAME_RULE, Query, Request, is_name, parse
from duetime.core.records.schedules import WORK_PREFIX

Event = dict[str, Any]

# The most that is read from a sender who has shown no credential, or on a route that takes no body.
SMALL_BODY_BYTES = 16 * 1024
_PLAIN = ("", "identity", "utf-8", "utf8")  # Some clients name a charset here.
# W3C Trace Context, version 00. Neither id may be all zeros.
_TRACEPARENT = re.compile(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")


def to_event(method: str, path: str, query: str, headers: Mapping[str, str], body: bytes) -> Event:
    """The event that an HTTP API would make of this request. The path is already decoded."""
    lowered = {name.lower(): value for name, value in headers.items()}
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "headers": lowered,
        "cookies": lowered.pop("cookie").split("; ") if "cookie" in lowered else [],
        "requestContext": {"http": {"method": method, "path": path}, "stage": "$default"},
        "body": b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def with_body(event: Event, body: bytes | bytearray) -> Event:
    """For an event that stays in the process, and so needn't spell its body as text."""
    return {**event, "body": bytes(body)}


def normalized(event: Event) -> Event:
    """With headers even if none were sent, and without a slash at the end of the path."""
    return {"headers": {}, **event, "rawPath": event["rawPath"].rstrip("/") or "/"}


def method_of(event: Event) -> str:
    return str(event["requestContext"]["http"]["method"])


def body_of(message: Mapping[str, Any]) -> bytes:
    """The body of an event, or of a reply."""
    text = message.get("body") or ""
    if isinstance(text, bytes):
        return text
    return b64decode(text) if message.get("isBase64Encoded") else text.encode(errors="replace")


def too_large() -> TooLarge:
    return TooLarge("the request is over the limit of 5 MB; send less at a time")


def bearer_of(event: Event) -> str:
    scheme, _, token = event["headers"].get("authorization", "").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def idempotency_key_of(event: Event) -> str | None:
    key: str = event["headers"].get("idempotency-key", "").strip()
    if len(key) > 256:
        raise Invalid("Idempotency-Key is over the limit of 256 characters; shorten it")
    return key or None


def if_match_of(event: Event) -> str | None:
    return str(event["headers"].get("if-match", "")).strip() or None


def traceparent_of(event: Event) -> str | None:
    """An invalid one is dropped, as the standard asks, and the request goes on without it."""
    found = _TRACEPARENT.fullmatch(event["headers"].get("traceparent", "").strip().lower())
    return found[0] if found else None


def checked_path(parts: dict[str, str]) -> dict[str, str]:
    for name, part in parts.items():
        if not is_name(part.removeprefix(WORK_PREFIX) if name == "schedule_id" else part):
            field = to_camel(name)
            raise Invalid(f"{field}: {shown(part)} is not valid; use {NAME_RULE}", field=field)
    return parts


def arguments(route: Route, event: Event, path: dict[str, str]) -> dict[str, object]:
    """What a route doesn't take is refused too: `?delay=5m` must not run a job at once."""
    found: dict[str, object] = dict(checked_path(path))
    query = dict(parse_qsl(event.get("rawQueryString", "")))
    if model := route.query:
        if "format" in model.model_fields and "text/csv" in event["headers"].get("accept", ""):
            query.setdefault("format", "csv")
        found["query"] = parse(model, query)
    elif query:
        parse(Query, query)
    if event.get("body") and event["headers"].get("content-encoding", "").lower() not in _PLAIN:
        raise Invalid("the body is compressed; send it plain, with no Content-Encoding")
    body = _json(body_of(event))
    if model := route.body:
        found["body"] = parse(model, body)
    elif body:
        parse(Request, body)
    return found


def _json(raw: bytes) -> object:
    """The body is JSON whatever its Content-Type says, as `curl -d` calls it a form."""
    if len(raw) > MAX_REQUEST_BYTES:
        raise too_large()
    try:
        return from_json(raw.removeprefix(BOM_UTF8).strip() or b"{}", allow_inf_nan=False)
    except ValueError as error:
        if "recursion" in str(error):
            raise Invalid("the body is nested over the limit of 32 levels; flatten it") from None
        raise Invalid(f"the body is not JSON in UTF-8: {error}", code="INVALID_JSON") from None
