"""Sending one request with the caller's key, and retrying it where that is safe."""

import string
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from random import uniform
from urllib.parse import quote

from duetime.client import replies, wire
from duetime.client.transport import Answer, Call, Transport
from duetime.core.errors import DuetimeError, Invalid, Unavailable, shown
from duetime.core.ids import random_id
from duetime.core.models.base import M

_NOTHING_DONE = ("UNREACHABLE", "THROTTLED", "CONTENDED")
_PERHAPS_DONE = ("NO_ANSWER", "UNAVAILABLE")
_LONGEST_PAUSE_SECONDS = 10


@dataclass(frozen=True)
class Connection:
    transport: Transport
    key: str = field(repr=False)
    tenant: str | None = None
    retries: int = 4
    if_match: str | None = None

    def __post_init__(self) -> None:
        if not (self.key.isascii() and self.key.isprintable()):
            raise Invalid("the API key holds a character that no key has; copy it again")

    def matching(self, etag: str | None) -> "Connection":
        """The same connection, for a change that is refused unless the record has this ETag."""
        if etag is not None and not (etag.strip() and etag.isascii() and etag.isprintable()):
            raise Invalid(f"{shown(etag)} is not an ETag; give the `etag` of an earlier reply")
        return replace(self, if_match=etag and etag.strip())

    def get(self, model: type[M], path: str, query: Mapping[str, object] = {}) -> M:
        return replies.read(model, self.send("GET", path, query=query, repeatable=True))

    def put(self, model: type[M], path: str, body: object) -> M:
        return replies.read(model, self.send("PUT", path, body, repeatable=True))

    def patch(self, model: type[M], path: str, body: object) -> M:
        return replies.read(model, self.send("PATCH", path, body, repeatable=True))

    def post(self, model: type[M], path: str, body: object = None, repeatable: bool = False) -> M:
        return replies.read(model, self.send("POST", path, body, repeatable=repeatable))

    def post_once(self, model: type[M], path: str, body: object, key: str | None) -> M:
        """Sends an idempotency key, so that a retried request takes effect only once."""
        plain = quote(key or random_id(32), string.punctuation + " ", errors="surrogateescape")
        header = {"Idempotency-Key": plain}
        return replies.read(model, self.send("POST", path, body, headers=header, repeatable=True))

    def delete(self, model: type[M], path: str) -> M:
        return replies.read(model, self.send("DELETE", path, repeatable=False))

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] = {},
        headers: Mapping[str, str] = {},
        repeatable: bool,
    ) -> Answer:
        sent = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        if self.tenant is not None:
            sent["Duetime-Tenant"] = wire.path_part(self.tenant, "tenant")
        if self.if_match:
            # If the first try took effect, a second would be refused as someone else's change.
            sent["If-Match"], repeatable = self.if_match, False
        content = b"" if body is None else wire.encode(body)
        call = Call(method, path, wire.query_string(query), {**sent, **headers}, content)
        return self._send_with_retries(call, _NOTHING_DONE + (_PERHAPS_DONE if repeatable else ()))

    def _send_with_retries(self, call: Call, transient: tuple[str, ...]) -> Answer:
        failures = 0
        while True:
            error: DuetimeError
            try:
                answer = self.transport.send(call)
            except Unavailable as outage:
                error, asked = outage, ""
            else:
                if answer.status == 200:
                    return answer
                error, asked = replies.error_of(answer), answer.headers.get("Retry-After", "")
            if error.code not in transient or failures >= self.retries:
                raise error
            pause = max(uniform(0.1, 0.3) * 2**failures, int(asked) if asked.isdecimal() else 0)
            time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
            failures += 1


@dataclass(frozen=True)
class Resource:
    """The routes under one path."""

    _api: Connection
