"""The API behind aiohttp. Requests that arrive together share one commit."""

import asyncio
import logging
from contextlib import suppress

from aiohttp import web
from aiohttp.http import HttpProcessingError

from duetime.api import replies, requests
from duetime.api.app import Api
from duetime.api.replies import Response
from duetime.api.requests import SMALL_BODY_BYTES, Event
from duetime.core.errors import DuetimeError, Invalid, TooLarge, Unavailable
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.local.sqlite import SqliteStore

# The time for a body to arrive or a reply to leave. A body needs a credential to get the longer.
_SMALL_BODY_SECONDS = 20
_LARGE_BODY_SECONDS = 120
# For all the large bodies that are being read or answered.
_MAX_HELD_BYTES = 64 * 1024 * 1024
_SMALL_REPLY_BYTES = 64 * 1024


class _TooSlow(DuetimeError):
    status, code = 408, "REQUEST_TIMEOUT"


class Gateway:
    def __init__(self, api: Api, store: SqliteStore) -> None:
        self._api = api
        self._store = store
        self._waiting: list[tuple[Event, asyncio.Future[Response]]] = []
        self._held_bytes = 0
        # The connections with a request under way that is complete, or has shown a credential.
        self.busy: set[web.RequestHandler] = set()

    async def __call__(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            response = await self._respond(request)
        except Exception as error:
            response = replies.failure(error)
        finally:
            self.busy.discard(request.protocol)
        return await _send(request, response)

    async def _respond(self, request: web.BaseRequest) -> Response:
        query, content = request.rel_url.raw_query_string, request.content
        event = requests.to_event(request.method, request.path, query, request.headers, b"")
        if content.is_eof() and content.total_bytes <= SMALL_BODY_BYTES:
            # It came with the headers, so nothing is saved by judging the request first.
            self.busy.add(request.protocol)
            return await self._answer(requests.with_body(event, content.read_nowait()))
        limit = self._api.body_limit(event)
        if limit > SMALL_BODY_BYTES:
            self.busy.add(request.protocol)
        body = bytearray()
        try:
            await self._read(request, body, limit)
            self.busy.add(request.protocol)
            return await self._answer(requests.with_body(event, body))
        finally:
            self._held_bytes -= len(body)
            body.clear()  # An error's traceback would keep it until the next collection.

    async def _read(self, request: web.BaseRequest, body: bytearray, limit: int) -> None:
        if (request.content_length or 0) > limit:
            raise _too_large(limit)
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        seconds = _LARGE_BODY_SECONDS if limit > SMALL_BODY_BYTES else _SMALL_BODY_SECONDS
        try:
            async with asyncio.timeout(seconds):
                while chunk := await request.content.readany():
                    body += chunk
                    self._held_bytes += len(chunk)
                    if len(body) > limit:
                        raise _too_large(limit)
                    if len(body) > SMALL_BODY_BYTES and self._held_bytes > _MAX_HELD_BYTES:
                        raise Unavailable("too many large requests are arriving; try again")
        except TimeoutError:
            raise _TooSlow(f"the body did not arrive within {seconds} s; send it again") from None
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
            raise Invalid("the body could not be read; check its length and encoding") from None

    def _answer(self, event: Event) -> asyncio.Future[Response]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer_all)
        self._waiting.append((event, reply := loop.create_future()))
        return reply

    def _answer_all(self) -> None:
        waiting = [(event, reply) for event, reply in self._waiting if not reply.done()]
        self._waiting = []
        try:
            with self._store.together():
                answers = [self._api.answer(event) for event, _ in waiting]
        except Exception as error:
            answers = [replies.failure(error)] * len(waiting)
        for (_, reply), answer in zip(waiting, answers, strict=True):
            reply.set_result(answer)


def worth_logging(record: logging.LogRecord) -> bool:
    """aiohttp logs a line that it can't parse, which can hold a key. The sender is told anyway."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


def _too_large(limit: int) -> TooLarge:
    if limit == MAX_REQUEST_BYTES:
        return requests.too_large()
    return TooLarge("the body is over 16 KB, the limit before a sign-in or where none is expected")


async def _send(request: web.BaseRequest, response: Response) -> web.StreamResponse:
    reply = replies.for_gateway(response)
    status, body = reply["statusCode"], requests.body_of(reply)
    headers = [*reply["headers"].items(), *(("Set-Cookie", c) for c in reply["cookies"])]
    if len(body) <= _SMALL_REPLY_BYTES:
        return web.Response(status=status, headers=headers, body=body)
    # A connection keeps its last response while it is idle, so a large body isn't put in that.
    stream = web.StreamResponse(status=status, headers=headers)
    stream.content_length = len(body)
    try:
        with suppress(ConnectionError):
            async with asyncio.timeout(_LARGE_BODY_SECONDS):
                await stream.prepare(request)
                await stream.write_eof(body)
    except TimeoutError:
        if request.transport:
            request.transport.abort()
    return stream
