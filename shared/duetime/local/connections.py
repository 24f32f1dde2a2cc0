"""The server's connections. Their number, their memory and the time that they take are bounded."""

import asyncio
from collections.abc import Awaitable
from typing import cast

from aiohttp import web
from aiohttp.streams import EMPTY_PAYLOAD, StreamReader

from duetime.local.http import Gateway
from duetime.targets.resources import descriptor_shares

_MAX_CONNECTIONS = 1024
# For a request's line and headers together.
_MAX_HEAD_BYTES = 32 * 1024
_HEAD_SECONDS = 20
# Longer than the 60 s of common proxies, so that they are the ones to close.
_IDLE_SECONDS = 75
_READ_BUFFER_BYTES = 32 * 1024


class Connection(web.RequestHandler):
    def __init__(self, server: "BoundedServer") -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            access_log=None,  # type: ignore[arg-type]
            keepalive_timeout=_IDLE_SECONDS,
            read_bufsize=_READ_BUFFER_BYTES,
            auto_decompress=False,
        )
        self._socket: asyncio.Transport | None = None
        self._body: StreamReader = EMPTY_PAYLOAD
        self._head_bytes = 0
        self._head_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast("asyncio.Transport", transport)
        self._await_head()
        super().connection_made(transport)

    def connection_lost(self, exc: BaseException | None) -> None:
        self.request_began()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        between_requests, parsed = self._body.is_eof(), self._request_count
        super().data_received(data)
        if self._request_count > parsed:
            self._body = self._messages[-1][1]
        elif between_requests and data:
            self._head_bytes += len(data)
            self._await_head()
        if len(self._messages) > 1:  # Pipelined requests wait in memory too.
            self._head_bytes += len(data)
        if self._head_bytes > _MAX_HEAD_BYTES:
            self.abort()

    def request_began(self) -> None:
        self._head_bytes = 0
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def abort(self) -> None:
        """Unlike a close, this doesn't wait for a peer that has stopped reading."""
        if self._socket:
            self._socket.abort()

    def _await_head(self) -> None:
        self._head_timer = self._head_timer or self._loop.call_later(_HEAD_SECONDS, self.abort)


class BoundedServer(web.Server):
    """When it is full, a new connection takes the place of the one that has been quiet longest."""

    def __init__(self, gateway: Gateway) -> None:
        super().__init__(self._handle)
        self._gateway = gateway
        self._most = min(_MAX_CONNECTIONS, descriptor_shares().inbound)
        # In the order of their latest requests.
        self._open: dict[Connection, None] = {}

    def __call__(self) -> Connection:
        return Connection(self)

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        self._open[cast("Connection", handler)] = None
        if len(self._open) > self._most:
            quietest = next(each for each in self._open if each not in self._gateway.busy)
            del self._open[quietest]
            quietest.abort()

    def connection_lost(
        self, handler: web.RequestHandler, exc: BaseException | None = None
    ) -> None:
        super().connection_lost(handler, exc)
        self._open.pop(cast("Connection", handler), None)

    def _handle(self, request: web.BaseRequest) -> Awaitable[web.StreamResponse]:
        connection = cast("Connection", request.protocol)
        connection.request_began()
        if connection in self._open:
            self._open[connection] = self._open.pop(connection)
        return self._gateway(request)
