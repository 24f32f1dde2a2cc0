"""For receivers: verifying a delivery, and reporting on long work."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol, Self
from urllib.parse import parse_qs

from pydantic import Field
from pydantic_core import from_json

from duetime.client.connection import Connection
from duetime.client.transport import Http, Transport
from duetime.core.errors import Invalid, Unauthorized
from duetime.core.models.base import Reply
from duetime.core.models.jobs import Receipt

if TYPE_CHECKING:
    from standardwebhooks import Webhook

_TIMEOUT_SECONDS = 35
_SECRET = re.compile(r"(whsec_)?(?=[^=]{2})([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2,3}={0,2})?")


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
    # An HTTP request doesn't say which action it is for, except by its URL.
    action: str | None = None
    attempt: int
    scheduled_for: datetime
    schedule_id: str | None = None
    payload: Any
    callback: Callback | None = None
    _transport: Transport | None = None

    @classmethod
    def verify(
        cls,
        secret: str | Sequence[str] | None,
        body: bytes | str,
        headers: Headers,
        *,
        duetime_url: str | None = None,
    ) -> Self:
        """Reads an HTTP delivery, or raises Unauthorized. `body` is the raw one, as it arrived.

        The signature covers the job id, the time and the body, and may be by any secret of a
        list. With `duetime_url`, a callback URL that leads anywhere else is refused too.
        """
        sent = {name.lower(): value for name, value in headers.items()}
        _check_signature(_verifiers(secret), body, sent)
        try:
            delivery = cls.model_validate(_envelope(sent) | {"payload": _payload(body, sent)})
        except ValueError:
            raise _not_genuine("its headers are missing or malformed") from None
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

    def reporting_over(self, transport: Transport) -> Self:
        """A copy whose reports go over this transport, such as a sandbox's, and not over HTTP."""
        copy = self.model_copy()
        copy._transport = transport
        return copy

    def complete(self, result: Any = None, *, history_id: str | None = None) -> Receipt:
        return self._report("complete", {"result": result, "historyId": history_id})

    def fail(self, error: str | BaseException) -> Receipt:
        """The job's retry policy decides what follows."""
        text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
        return self._report("fail", {"error": text})

    def heartbeat(self) -> Receipt:
        """Starts the time-out afresh. Raises Conflict once the attempt is over: stop work then."""
        return self._report("heartbeat", None)

    def _report(self, verb: str, body: object) -> Receipt:
        if not self.callback:
            raise Invalid('this delivery takes no reports; set "completion": "callback"')
        origin, mark, job = self.callback.url.rpartition("/callbacks/")
        with closing(self._transport or Http(origin, _TIMEOUT_SECONDS)) as transport:
            api = Connection(transport, self.callback.token)
            return api.post(Receipt, f"{mark}{job}/{verb}", body, repeatable=True)


def _verifiers(secret: str | Sequence[str] | None) -> list["Webhook"]:
    """A missing secret is the receiver's own mistake, so it is not reported as a forgery."""
    from standardwebhooks import Webhook

    secrets = [secret] if isinstance(secret, str) else secret or []
    if not secrets or not all(isinstance(each, str) and each.strip() for each in secrets):
        raise Invalid(
            "the signing secret is missing; give the action's signing_secret, "
            "which only a manager's key can read"
        )
    if not all(_SECRET.fullmatch(each.strip()) for each in secrets):
        raise Invalid("this is not a signing secret; copy the action's, which starts with whsec_")
    return [Webhook(each.strip()) for each in secrets]


def _check_signature(verifiers: list["Webhook"], body: bytes | str, sent: dict[str, str]) -> None:
    from standardwebhooks import WebhookVerificationError

    for verifier in verifiers:
        try:
            verifier.verify(body, sent, json_parse=False)
        except (WebhookVerificationError, UnicodeError) as error:
            cause = error
        else:
            return
    raise _not_genuine(cause)


def _payload(body: bytes | str, headers: dict[str, str]) -> Any:
    """The body follows the action's Content-Type. A GET has none, so its payload is None."""
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    text = body if isinstance(body, str) else bytes(body).decode()
    if media_type.startswith("text/"):
        return text
    if media_type == "application/x-www-form-urlencoded":
        form = parse_qs(text, keep_blank_values=True)
        return {name: values if len(values) > 1 else values[0] for name, values in form.items()}
    return from_json(text) if text else None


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
