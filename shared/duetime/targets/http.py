"""HTTP targets: signed requests, guarded against private addresses."""

import socket
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache, partial
from urllib.parse import quote, urlsplit

import aiohttp
from standardwebhooks import Webhook
from yarl import URL

from duetime.core import addresses
from duetime.core.limits import MAX_RESPONSE_BYTES, SECOND
from duetime.core.payloads import clip
from duetime.core.redaction import HIDDEN, secrets_of
from duetime.core.rules.attempts import Outcome
from duetime.core.times import to_iso
from duetime.service.delivery import Delivery
from duetime.service.ports import Clock

# Past this, closing the connection costs less than reading on in order to reuse it.
_MOST_READ = 64 * 1024
# Under what common servers allow, so that a request doesn't meet a connection as it is closed.
_IDLE_SECONDS = 1.5
_signer = lru_cache(maxsize=4096)(Webhook)
# The deliveries of a burst share their times.
_iso = lru_cache(maxsize=64)(to_iso)
_second = lru_cache(maxsize=1)(partial(datetime.fromtimestamp, tz=UTC))


class PrivateAddressError(Exception):
    """Not an OSError, which the connector would take as a reason to try the next address."""


class HttpSender:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # Two pools, so that no tenant is handed a connection that the guard hasn't judged.
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def __call__(self, delivery: Delivery) -> Outcome:
        target = delivery.action.spec.target
        session = self._session(delivery.action.trusted)
        headers = signed_headers(delivery, self._clock.now())
        try:
            async with session.request(
                target.method,
                _as_written(target.url),
                data=delivery.payload,
                headers=headers,
                allow_redirects=False,
            ) as response:
                body = await _beginning(response)
        except PrivateAddressError:
            return Outcome("the URL leads to a loopback, private or link-local address", False)
        except aiohttp.ClientError as error:
            return _unreached(error)
        retry_after = response.headers.get("Retry-After")
        return answered(delivery, response.status, body, retry_after, self._clock.now())

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _session(self, trusted: bool) -> aiohttp.ClientSession:
        if trusted not in self._sessions:
            self._sessions[trusted] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0,
                    keepalive_timeout=_IDLE_SECONDS,
                    socket_factory=None if trusted else _public_socket,
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                # The engine times the whole delivery.
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                headers={"User-Agent": "Duetime", "Accept-Encoding": "identity"},
            )
        return self._sessions[trusted]


def signed_headers(delivery: Delivery, now: int) -> dict[str, str]:
    job, action = delivery.job, delivery.action
    sent_at = _second(now // SECOND)
    headers = {
        "content-type": "application/json",
        "webhook-id": job.id,
        "webhook-timestamp": str(now // SECOND),
        "webhook-signature": _signer(action.signing_secret).sign(job.id, sent_at, delivery.payload),
        "duetime-tenant": job.tenant,
        "duetime-attempt": str(delivery.attempt),
        "duetime-scheduled-for": _iso(job.scheduled_for),
    }
    if job.schedule_id:
        headers["duetime-schedule-id"] = job.schedule_id
    if delivery.callback:
        headers["duetime-callback-url"], headers["duetime-callback-token"] = delivery.callback
    for name, value in action.spec.target.headers.items():
        headers[name.lower()] = value
    return headers


def answered(
    delivery: Delivery, status: int, body: bytes, retry_after: str | None, now: int
) -> Outcome:
    response = clip(_without_secrets(delivery, body), MAX_RESPONSE_BYTES) if body else None
    if 200 <= status < 300:
        return Outcome(http_status=status, response=response)
    redirect = "; redirects aren't followed" if 300 <= status < 400 else ""
    return Outcome(
        f"the target answered HTTP {status}{redirect}",
        retryable=status in (408, 429) or status >= 500,
        http_status=status,
        response=response,
        retry_after=_wait(retry_after.strip(), now) if retry_after else 0,
    )


@lru_cache(maxsize=4096)
def _as_written(url: str) -> URL:
    """yarl would respell escapes in the path and query, which breaks a signed URL."""
    parts = urlsplit(url)
    rest = quote(parts.path + (parts.query and f"?{parts.query}"), safe="%/?:@!$&'()*+,;=[]")
    return URL(str(URL(f"{parts.scheme}://{parts.netloc}")) + rest, encoded=True)


def _public_socket(address_info: aiohttp.AddrInfoType) -> socket.socket:
    """The guard. It judges the very address that is connected to, whatever name led there."""
    family, kind, protocol, _, address = address_info
    if not addresses.is_public(str(address[0])):
        raise PrivateAddressError
    return socket.socket(family, kind, protocol)


async def _beginning(response: aiohttp.ClientResponse) -> bytes:
    body = b""
    while len(body) < _MOST_READ and (chunk := await response.content.readany()):
        body += chunk
    return body


def _without_secrets(delivery: Delivery, body: bytes) -> bytes:
    """A receiver may echo its request, and viewers read the response."""
    secrets = secrets_of(delivery.action.spec.target.url, delivery.action.spec.target.headers)
    for secret in (*secrets, delivery.callback.token) if delivery.callback else secrets:
        body = body.replace(secret.encode(), HIDDEN.encode())
    return body


def _wait(retry_after: str, now: int) -> int:
    try:
        if date := parsedate_tz(retry_after):
            return mktime_tz(date) * SECOND - now
        return int(float(retry_after) * SECOND)
    except (ValueError, OverflowError):
        return 0


def _unreached(error: aiohttp.ClientError) -> Outcome:
    """The error's own text holds the URL, which not every reader of a job may see."""
    match error:
        case aiohttp.InvalidURL():
            return Outcome("the URL's host is not a usable name or address", retryable=False)
        case aiohttp.ClientConnectorDNSError():
            return Outcome("the host name could not be resolved")
        case aiohttp.ClientSSLError():
            return Outcome("the TLS handshake failed; check the target's certificate")
        case aiohttp.ClientConnectorError():
            return Outcome("could not connect to the target")
    return Outcome(f"the connection broke ({type(error).__name__})")
