"""The API behind aiohttp. Requests that arrive together share one commit."""

import asyncio
import logging
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from duetime.api import replies, requests
from duetime.api.app import Api
from duetime.api.requests import Event
from duetime.core.errors import DuetimeError, Invalid
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.local.sqlite import SqliteStore

Reply = dict[str, Any]


class Gateway:
    def __init__(self, api: Api, store: SqliteStore) -> None:
        self._api = api
        self._store = store
        self._waiting: list[tuple[Event, asyncio.Future[Reply]]] = []

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        try:
            body = await _body(request)
            query = request.rel_url.raw_query_string
            event = requests.to_event(request.method, request.path, query, request.headers, body)
            reply = await self._answer(event)
        except DuetimeError as error:
            refusal = replies.failure(error)
            reply = {"statusCode": error.status, "headers": refusal.headers, "body": refusal.body}
        headers = [
            *reply["headers"].items(),
            *(("Set-Cookie", c) for c in reply.get("cookies", ())),
        ]
        body = requests.body_of(reply)
        return web.Response(status=reply["statusCode"], headers=headers, body=body)

    def _answer(self, event: Event) -> asyncio.Future[Reply]:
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
                answers = [self._api(event) for event, _ in waiting]
        except Exception as error:
            for _, reply in waiting:
                reply.set_exception(error)
        else:
            for (_, reply), answer in zip(waiting, answers, strict=True):
                reply.set_result(answer)


def worth_logging(record: logging.LogRecord) -> bool:
    """aiohttp logs a line that it can't parse, which can hold a key. The sender is told anyway."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


async def _body(request: web.BaseRequest) -> bytes:
    if (request.content_length or 0) > MAX_REQUEST_BYTES:
        raise requests.too_large()
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = bytearray()
    try:
        while chunk := await request.content.readany():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise requests.too_large()
    except (web.RequestPayloadError, ConnectionError):
        raise Invalid("the body could not be read; check its length and encoding") from None
    return bytes(body)
