"""The endpoint as an ASGI application, a WSGI application and a Django view."""

from collections.abc import Awaitable, Callable, MutableMapping
from dataclasses import dataclass
from http import HTTPStatus
from importlib import import_module
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from duetime.app.endpoint import MAX_READ, Endpoint, Request

Message = MutableMapping[str, Any]


@dataclass(frozen=True)
class Asgi:
    _endpoint: Endpoint

    async def __call__(
        self,
        scope: Message,
        receive: Callable[[], Awaitable[Message]],
        send: Callable[[Message], Awaitable[None]],
    ) -> None:
        if scope["type"] != "http":
            return
        body, more = bytearray(), True
        while more and len(body) < MAX_READ:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
        sent = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        request = Request(scope["method"], scope["path"], sent, bytes(body))
        response = await self._endpoint.respond_async(request)
        headers = [(name.encode(), value.encode()) for name, value in response.headers]
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        await send({"type": "http.response.body", "body": response.body})


@dataclass(frozen=True)
class Wsgi:
    _endpoint: Endpoint

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        length = environ.get("CONTENT_LENGTH") or ""
        body = environ["wsgi.input"].read(min(int(length), MAX_READ) if length.isdecimal() else 0)
        headers = {
            name.removeprefix("HTTP_").replace("_", "-").lower(): value
            for name, value in environ.items()
            if name.startswith("HTTP_") or name == "CONTENT_TYPE"
        }
        request = Request(environ["REQUEST_METHOD"], environ.get("PATH_INFO", ""), headers, body)
        response = self._endpoint.respond(request)
        start_response(f"{response.status} {HTTPStatus(response.status).phrase}", response.headers)
        return [response.body]


@dataclass(frozen=True)
class DjangoView:
    """Django can't mount an application, and only its own requests manage database connections."""

    _endpoint: Endpoint
    # A delivery has neither a CSRF token nor a user. Its signature is what is checked.
    csrf_exempt = True
    login_required = False

    def __call__(self, request: Any, *_: object, **__: object) -> Any:
        headers = {name.lower(): value for name, value in request.headers.items()}
        sent = Request(request.method, request.path, headers, request.read(MAX_READ))
        response = self._endpoint.respond(sent)
        http = import_module("django.http")
        return http.HttpResponse(response.body, status=response.status, headers=response.headers)
