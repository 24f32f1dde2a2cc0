"""The outcomes that every type of target has in common."""

from collections.abc import Iterable
from email.utils import mktime_tz, parsedate_tz

from duetime.core.limits import MAX_RESPONSE_BYTES, SECOND
from duetime.core.payloads import clip
from duetime.core.redaction import HIDDEN
from duetime.core.rules.attempts import FailureKind, Outcome
from duetime.service.delivery import Delivery

_CUT = "… [cut]"
_KINDS: dict[int, FailureKind] = {429: "throttled", 502: "outage", 503: "outage", 504: "outage"}


def kind_of(status: int) -> FailureKind:
    return _KINDS.get(status, "error")


def is_retryable(status: int) -> bool:
    return status in (408, 429) or status >= 500


def retry_after_ms(header: str | None, now: int) -> int:
    """The wait that a Retry-After asks for, in seconds or as a date. Zero if it asks for none."""
    try:
        if date := parsedate_tz(header):
            return max(0, mktime_tz(date) * SECOND - now)
        return max(0, int(float(header or 0) * SECOND))
    except (ValueError, OverflowError):
        return 0


def stored_response(
    delivery: Delivery, body: bytes, secrets: Iterable[str] = (), complete: bool | None = None
) -> str | None:
    """The beginning of a response, which ends in a mark if there was more.

    A target may repeat its request, and viewers read the response, so credentials are hidden.
    """
    if complete is None:
        complete = len(body) <= MAX_RESPONSE_BYTES
    if not body and complete:
        return None
    for secret in (*secrets, delivery.callback.token) if delivery.callback else secrets:
        body = body.replace(secret.encode(), HIDDEN.encode())
    if complete:
        return clip(body, MAX_RESPONSE_BYTES)
    return clip(body, MAX_RESPONSE_BYTES - len(_CUT.encode())) + _CUT


def failure(delivery: Delivery, summary: str, detail: str, retryable: bool = True) -> Outcome:
    """A failure whose detail was written by the operator's code or by AWS.

    A job's error is read by its tenant, and goes into notifications. So for a shared action the
    error is only the summary, and the detail goes in the response, which only the operator sees.
    """
    job = delivery.job
    if job.uses_shared_action or job.tenant != delivery.action.tenant:
        response = stored_response(delivery, detail.encode(errors="replace"))
        return Outcome(summary, retryable, response=response)
    token = delivery.callback and delivery.callback.token
    return Outcome(detail.replace(token, HIDDEN) if token else detail, retryable)
