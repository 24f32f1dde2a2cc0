"""HTTP targets: sending a request, and judging its answer by the status line."""

import asyncio

import aiohttp
from aiohttp.http import HttpProcessingError

from duetime.core.errors import Invalid
from duetime.core.limits import MAX_RESPONSE_BYTES
from duetime.core.redaction import secrets_of
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery
from duetime.service.ports import Clock
from duetime.targets.connections import Exchange, Pool, PrivateAddressError
from duetime.targets.http_requests import Request, request_for
from duetime.targets.outcomes import is_retryable, kind_of, retry_after_ms, stored_response
from duetime.targets.resources import deliveries, drop_tracebacks, raise_if_shortage


class HttpSender:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._pool = Pool()

    async def __call__(self, delivery: Delivery) -> Outcome:
        return await deliveries.send(self._deliver, delivery)

    async def close(self) -> None:
        await self._pool.close()

    async def _deliver(self, delivery: Delivery) -> Outcome:
        try:
            request = request_for(delivery, self._clock.now())
        except Invalid as error:
            return Outcome(f"not sent, as the action has changed; {error.message}", False)
        return await self._send(delivery, request, fresh=False)

    async def _send(self, delivery: Delivery, request: Request, fresh: bool) -> Outcome:
        exchange, tenant, trusted = Exchange(), delivery.job.tenant, delivery.action.trusted
        try:
            await self._pool.send(request, exchange, tenant, trusted, fresh)
        except PrivateAddressError:
            return Outcome("the URL leads to a loopback, private or link-local address", False)
        except asyncio.CancelledError:
            # The time-out. Once the status line has come, it only ends the reading.
            if not exchange.final_status():
                raise
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            drop_tracebacks(error)
            if not exchange.final_status() and not exchange.met_closing_connection():
                return _unanswered(error, exchange)
        if not (status := exchange.final_status()):
            return await self._send(delivery, request, fresh=True)
        complete = exchange.complete and len(exchange.body) <= MAX_RESPONSE_BYTES
        now = self._clock.now()
        return answered(delivery, status, exchange.body, exchange.retry_after, now, complete)


def answered(
    delivery: Delivery,
    status: int,
    body: bytes,
    retry_after: str | None,
    now: int,
    complete: bool = True,
) -> Outcome:
    target = delivery.action.spec.target
    secrets = secrets_of(target.url, target.headers) if body else ()
    response = stored_response(delivery, body, secrets, complete)
    if 200 <= status < 300:
        return Outcome(http_status=status, response=response)
    redirect = "; redirects aren't followed" if 300 <= status < 400 else ""
    return Outcome(
        f"the target answered HTTP {status}{redirect}",
        retryable=is_retryable(status),
        http_status=status,
        response=response,
        retry_after=retry_after_ms(retry_after, now),
        kind=kind_of(status),
    )


def _unanswered(error: Exception, exchange: Exchange) -> Outcome:
    """The error's own text holds the URL, which not every reader of a job may see."""
    match error:
        case aiohttp.InvalidURL():
            return Outcome("the URL's host is not a usable name or address", retryable=False)
        case aiohttp.ClientSSLError():
            reason = "the TLS handshake failed; check the target's certificate"
            return Outcome(reason, kind="outage")
        case aiohttp.ClientConnectorError():
            raise_if_shortage(error)
            if isinstance(error, aiohttp.ClientConnectorDNSError):
                return Outcome("the host name could not be resolved", kind="outage")
            return Outcome("could not connect to the target", kind="outage")
    if exchange.received:
        return Outcome("the target's answer had no HTTP status line")
    return Outcome(f"the connection broke ({type(error).__name__})", kind="outage")
