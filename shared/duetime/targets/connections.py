"""The connections of HTTP targets: aiohttp's pool, with the address guard and with bounds."""

import asyncio
import re
import socket
from collections import Counter
from contextvars import ContextVar
from functools import partial
from time import monotonic
from typing import Any, cast

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler

from duetime.core import addresses
from duetime.targets.http_requests import Request
from duetime.targets.resources import Shortage, descriptor_shares, in_thread, raise_if_shortage

_MAX_HEADER_BYTES = 64 * 1024
# Past this, closing the connection costs less than reading on in order to reuse it.
_MAX_RECEIVED_BYTES = _MAX_HEADER_BYTES + 64 * 1024
# Under what common servers allow, so that few requests meet a connection as it is closed.
_IDLE_SECONDS = 1.5
_CLOSING_SECONDS = 1
_LINGER_SECONDS = 5
# The engine times the whole delivery.
_NO_TIMEOUT = aiohttp.ClientTimeout()
# Any interim responses, and then the final status line.
_STATUS_LINE = re.compile(rb"(?s)(?:HTTP/1\.[01] 1\d\d.*?\n\r?\n)*+HTTP/1\.[01] ([2-5]\d\d)\s")
_STATUS_LINE_WITHIN = 4096


class PrivateAddressError(Exception):
    """Not an OSError, which the connector would take as a reason to try the next address."""


class Exchange:
    """One request's progress. It is kept up to date, so it holds even when the request fails."""

    def __init__(self) -> None:
        self.status: int | None = None
        self.retry_after: str | None = None
        self.body = b""
        self.complete = False
        # The number of bytes that have come, and the first of them.
        self.received = 0
        self.beginning = b""
        self.reused_at: float | None = None

    def final_status(self) -> int | None:
        """The status, even if what followed its line was malformed or never came."""
        if not self.status and (found := _STATUS_LINE.match(self.beginning)):
            return int(found[1])
        return self.status

    def met_closing_connection(self) -> bool:
        """A kept connection that breaks at once and in silence was already being closed."""
        if self.reused_at is None or self.received:
            return False
        return monotonic() - self.reused_at < _CLOSING_SECONDS


_tenant = ContextVar[str]("tenant")


class Pool:
    """Uses aiohttp's connectors without a session.

    A session's cookies, redirects and silent repeats are unwanted here, and it slows each request.
    """

    def __init__(self) -> None:
        self._connectors: dict[tuple[bool, bool], aiohttp.TCPConnector] = {}
        self._resolver = _Resolver()
        # In order of last use.
        self._idle: dict[_Connection, None] = {}
        self._max_idle = descriptor_shares().idle

    async def send(
        self, request: Request, exchange: Exchange, tenant: str, trusted: bool, fresh: bool
    ) -> None:
        """Sends the request and reads the answer into `exchange`. `fresh` reuses no connection."""
        _tenant.set(tenant)
        loop = asyncio.get_running_loop()
        method, url, headers, body = request
        message = aiohttp.ClientRequest(method, url, headers=headers, data=body or None, loop=loop)
        lease = await self._connector(trusted, fresh).connect(message, [], _NO_TIMEOUT)
        connection = cast("_Connection", lease.protocol)
        try:
            connection.begin(exchange)
            async with await message.send(lease) as response:
                await response.start(lease)
                exchange.status = response.status
                exchange.retry_after = response.headers.get("Retry-After")
                while chunk := await response.content.readany():
                    exchange.body += chunk
                exchange.complete = exchange.received <= _MAX_RECEIVED_BYTES
        except BaseException:
            lease.close()
            raise
        # Another request may have taken the connection already.
        if connection.exchange is exchange:
            self._keep(connection)

    async def close(self) -> None:
        while self._connectors:
            await self._connectors.popitem()[1].close()

    def _keep(self, connection: "_Connection") -> None:
        connection.exchange = None
        if connection.is_connected():
            self._idle[connection] = None
            if len(self._idle) > self._max_idle:
                del self._idle[oldest := next(iter(self._idle))]
                oldest.abort()

    def _connector(self, trusted: bool, fresh: bool) -> aiohttp.TCPConnector:
        # Separate pools, so that no tenant is handed a connection that the guard hasn't judged.
        if (trusted, fresh) not in self._connectors:
            connector = self._connectors[trusted, fresh] = aiohttp.TCPConnector(
                limit=0,
                resolver=self._resolver,
                force_close=fresh,
                keepalive_timeout=None if fresh else _IDLE_SECONDS,
                socket_factory=None if trusted else _public_socket,
            )
            connector._factory = cast("Any", partial(_Connection, self._idle))
        return self._connectors[trusted, fresh]


class _Connection(ResponseHandler):
    def __init__(self, idle: dict["_Connection", None]) -> None:
        super().__init__(asyncio.get_running_loop())
        self._idle = idle
        self._used = False
        self._abort_timer: asyncio.TimerHandle | None = None
        self.exchange: Exchange | None = None

    def begin(self, exchange: Exchange) -> None:
        if self._used:
            exchange.reused_at = monotonic()
        self.exchange, self._used = exchange, True
        self._idle.pop(self, None)
        self.set_response_params(
            read_until_eof=True,
            auto_decompress=False,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADER_BYTES // len("a:\r\n"),
        )

    def data_received(self, data: bytes) -> None:
        # What comes unasked would be taken for the next request's answer.
        if exchange := self.exchange:
            exchange.received += len(data)
            exchange.beginning += data[: _STATUS_LINE_WITHIN - len(exchange.beginning)]
            super().data_received(data)
        if (not exchange or exchange.received > _MAX_RECEIVED_BYTES) and self.transport:
            self.transport.abort()

    def close(self) -> None:
        """A close sends the rest of the body first. A peer that never reads it isn't waited for."""
        if self.transport:
            self._abort_timer = self._loop.call_later(_LINGER_SECONDS, self.transport.abort)
        super().close()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._idle.pop(self, None)
        if self._abort_timer:
            self._abort_timer.cancel()
        super().connection_lost(exc)


class _Resolver(AbstractResolver):
    """Looks each name up in a thread of its own. An event loop has only a few for all names."""

    def __init__(self) -> None:
        # A look-up can't be stopped, so it may outlast its delivery.
        self._by_tenant = Counter[str]()

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        tenant = _tenant.get()
        if self._by_tenant[tenant] >= descriptor_shares().idle:
            raise Shortage("threads for host name look-ups")
        self._by_tenant[tenant] += 1
        try:
            return await in_thread(partial(_look_up, host, port, family))
        finally:
            self._by_tenant[tenant] -= 1

    async def close(self) -> None:
        pass


def _look_up(host: str, port: int, family: socket.AddressFamily) -> list[ResolveResult]:
    try:
        found = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM, 0, socket.AI_ADDRCONFIG)
    except socket.gaierror:
        _require_descriptor()
        raise
    numeric = socket.NI_NUMERICHOST | socket.NI_NUMERICSERV
    return [
        ResolveResult(
            hostname=host,
            # With its zone, if it is a link-local IPv6 address.
            host=socket.getnameinfo(address, numeric)[0],
            port=port,
            family=family,
            proto=protocol,
            flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
        )
        for family, _, protocol, _, address in found
    ]


def _require_descriptor() -> None:
    """The C library reports a look-up that got no descriptor as an unknown name."""
    try:
        socket.socket().close()
    except OSError as error:
        raise_if_shortage(error)


def _public_socket(address_info: aiohttp.AddrInfoType) -> socket.socket:
    """The guard. It judges the very address that is connected to, whatever name led there."""
    family, kind, protocol, _, address = address_info
    if not addresses.is_public(str(address[0])):
        raise PrivateAddressError
    return socket.socket(family, kind, protocol)
