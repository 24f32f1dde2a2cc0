"""For the other end: checking a delivery, and reporting on long work."""

from collections.abc import Mapping
from contextlib import closing
from datetime import datetime
from typing import Any, Protocol, Self

from pydantic import Field, ValidationError
from pydantic_core import from_json

from duetime.client import wire
from duetime.client.connection import Connection
from duetime.client.transport import Http
from duetime.core.errors import Invalid, Unauthorized
from duetime.core.models.base import Reply
from duetime.core.models.jobs import Receipt

_TIMEOUT_SECONDS = 35


class Headers(Protocol):
    """Any web framework's, in any letter case."""

    def items(self) -> Any: ...


class Callback(Reply):
    url: str
    token: str = Field(repr=False)


class Delivery(Reply):
    """One attempt at a job. A repeat of it has the same `job_id` and `attempt`."""

    job_id: str
    tenant_id: str
    attempt: int
    scheduled_for: datetime
    schedule_id: str | None = None
    payload: Any
    callback: Callback | None = None

    @classmethod
    def verify(
        cls, secret: str, body: bytes | str, headers: Headers, *, duetime_url: str | None = None
    ) -> Self:
        """Reads an HTTP delivery, or raises Unauthorized. `body` is the raw one, as it arrived.

        The signature covers the job id, the time and the body. With `duetime_url`, a callback
        URL that leads anywhere else is refused too.
        """
        from standardwebhooks import Webhook, WebhookVerificationError

        sent = {name.lower(): value for name, value in headers.items()}
        try:
            Webhook(secret.strip()).verify(body, sent, json_parse=False)
            delivery = cls.model_validate(_envelope(sent) | {"payload": from_json(body)})
        except (WebhookVerificationError, ValidationError) as error:
            cause = "its duetime- headers are amiss" if isinstance(error, ValueError) else error
            raise _not_genuine(cause) from None
        if duetime_url and delivery.callback:
            base = f"{duetime_url.rstrip('/')}/callbacks/"
            if not delivery.callback.url.startswith(base):
                raise _not_genuine(f"its callback URL is not under {base}")
        return delivery

    @classmethod
    def from_envelope(cls, envelope: Mapping[str, Any] | str | bytes) -> Self:
        """Reads what a Python handler or an AWS target receives."""
        if isinstance(envelope, str | bytes):
            return cls.model_validate_json(envelope)
        return cls.model_validate(envelope)

    def complete(self, result: Any = None, *, history_id: str | None = None) -> Receipt:
        return self._report("complete", {"result": result, "historyId": history_id})

    def fail(self, error: str | BaseException) -> Receipt:
        """The job's retry policy decides what follows."""
        text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
        return self._report("fail", wire.fields(error=text))

    def heartbeat(self) -> Receipt:
        """Starts the time-out afresh. Raises Conflict once the attempt is over: stop work then."""
        return self._report("heartbeat", None)

    def _report(self, verb: str, body: object) -> Receipt:
        if not self.callback:
            raise Invalid('this delivery takes no reports; set "completion": "callback"')
        with closing(Http(self.callback.url, _TIMEOUT_SECONDS)) as http:
            api = Connection(http, self.callback.token)
            return api.post(Receipt, f"/{verb}", body, repeatable=True)


def _envelope(headers: dict[str, str]) -> dict[str, object]:
    url, token = headers.get("duetime-callback-url"), headers.get("duetime-callback-token")
    return {
        "jobId": headers["webhook-id"],
        "tenantId": headers.get("duetime-tenant"),
        "attempt": headers.get("duetime-attempt"),
        "scheduledFor": headers.get("duetime-scheduled-for"),
        "scheduleId": headers.get("duetime-schedule-id"),
        "callback": {"url": url, "token": token} if url else None,
    }


def _not_genuine(cause: object) -> Unauthorized:
    return Unauthorized(f"this is not a genuine delivery: {cause}", code="INVALID_SIGNATURE")
