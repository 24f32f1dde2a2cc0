"""The signed request that an HTTP target is sent for a delivery."""

from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from multidict import CIMultiDict
from standardwebhooks import Webhook
from yarl import URL

from duetime.core import bodies
from duetime.core.limits import SECOND
from duetime.core.redaction import basic_credentials
from duetime.core.times import to_iso
from duetime.service.delivery import Delivery

_signer = lru_cache(maxsize=4096)(Webhook)
# The deliveries of a burst share their times.
_iso = lru_cache(maxsize=64)(to_iso)
_second = lru_cache(maxsize=1)(partial(datetime.fromtimestamp, tz=UTC))


class Request(NamedTuple):
    method: str
    url: URL
    headers: CIMultiDict[str]
    body: bytes


def request_for(delivery: Delivery, now: int) -> Request:
    """Raises Invalid if the payload doesn't fit the action, which was then edited since."""
    job, target = delivery.job, delivery.action.spec.target
    if job.origin == "notification" and bodies.encoding_of(target) == "text":
        # Nobody chose this payload, and an alert must not be lost over its type.
        body, query = delivery.payload, ""
    else:
        body, query = bodies.encode(target, delivery.payload)
    url, fixed_headers = _fixed_parts(target.method, target.url, *target.headers.items())
    if query:
        url = URL(f"{url}{'&' if url.raw_query_string else '?'}{query}", encoded=True)
    headers = fixed_headers.copy()
    headers.update(_own_headers(delivery, now, body))
    return Request(target.method, url, headers, body)


def _own_headers(delivery: Delivery, now: int, body: bytes) -> dict[str, str]:
    """The headers that differ from one delivery of an action to the next."""
    job, sent_at = delivery.job, _second(now // SECOND)
    secrets = delivery.action.signing_secrets(now)
    headers = {
        "webhook-id": job.id,
        "webhook-timestamp": str(now // SECOND),
        "webhook-signature": " ".join([_signer(s).sign(job.id, sent_at, body) for s in secrets]),
        "duetime-tenant": job.tenant,
        "duetime-attempt": str(delivery.attempt),
        "duetime-scheduled-for": _iso(job.scheduled_for),
    }
    if job.schedule_id:
        headers["duetime-schedule-id"] = job.schedule_id
    if delivery.callback:
        headers["duetime-callback-url"], headers["duetime-callback-token"] = delivery.callback
    if job.traceparent:
        headers["traceparent"] = job.traceparent
    return headers


@lru_cache(maxsize=1024)
def _fixed_parts(method: str, url: str, *given: tuple[str, str]) -> tuple[URL, CIMultiDict[str]]:
    """The URL and the headers that all of an action's deliveries share."""
    parts = urlsplit(url)
    headers = {"user-agent": "Duetime", "accept-encoding": "identity"}
    if method != "GET":
        headers["content-type"] = "application/json"
    if credentials := basic_credentials(parts):
        headers["authorization"] = f"Basic {credentials}"
    headers |= {name.lower(): value for name, value in given}
    # yarl would respell escapes in the path and query, which breaks a signed URL.
    rest = quote(parts.path + (parts.query and f"?{parts.query}"), safe="%/?:@!$&'()*+,;=[]")
    origin = URL(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
    return URL(f"{origin}{rest}", encoded=True), CIMultiDict(headers)
