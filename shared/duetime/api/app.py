"""The API as a function from an API Gateway event to a reply."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Protocol

from duetime.api import replies, requests
from duetime.api.replies import Response
from duetime.api.requests import Event
from duetime.api.route import Route
from duetime.api.router import Router
from duetime.core.errors import NotFound, shown
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.core.records.jobs import Job
from duetime.service.access import Caller, authenticate
from duetime.service.runtime import Runtime
from duetime.service.usecases import callbacks


class Site(Protocol):
    """Pages that are served beside the API, and that have their own way to sign in."""

    def serves(self, method: str, path: str) -> bool: ...

    def body_limit(self, event: Event) -> int: ...

    def answer(self, event: Event) -> Response: ...


class Api:
    def __init__(
        self, runtime: Runtime, routes: Iterable[Route], operator_key: Callable[[], str]
    ) -> None:
        self.runtime = runtime
        self.operator_key = operator_key
        self.site: Site | None = None
        self._router = Router(routes)

    def __call__(self, event: Event, context: Any = None) -> dict[str, Any]:
        return replies.for_gateway(self.answer(event))

    def answer(self, event: Event) -> Response:
        event = requests.normalized(event)
        try:
            if site := self._site_for(event):
                return site.answer(event)
            route, path, caller = self._authorize(event)
            if len(event.get("body") or "") > requests.SMALL_BODY_BYTES:
                _require_callback_token(caller, path)
            return replies.success(route.usecase(caller, **requests.arguments(route, event, path)))
        except Exception as error:
            return replies.failure(error)

    def body_limit(self, event: Event) -> int:
        """How many bytes of body are worth reading, judged by the request's line and headers.

        Raises the refusal if the request would be refused whatever its body.
        """
        event = requests.normalized(event)
        if site := self._site_for(event):
            return site.body_limit(event)
        route, path, caller = self._authorize(event)
        _require_callback_token(caller, path)
        return MAX_REQUEST_BYTES if route.body else requests.SMALL_BODY_BYTES

    def _site_for(self, event: Event) -> Site | None:
        site = self.site
        return site if site and site.serves(requests.method_of(event), event["rawPath"]) else None

    def _authorize(self, event: Event) -> tuple[Route, dict[str, str], Caller]:
        """Comes before the input is read, so that a caller without the role learns nothing."""
        method, path = requests.method_of(event), event["rawPath"]
        # Uptime monitors often ask with HEAD.
        found = self._router.find("GET" if (method, path) == ("HEAD", "/health") else method, path)
        if not found:
            raise NotFound(f"there is no route {shown(f'{method} {path}')}; see /openapi.json")
        route, parameters = found
        caller = self._caller(route, event)
        caller.require(route.role)
        return route, parameters, caller

    def _caller(self, route: Route, event: Event) -> Caller:
        bearer = requests.bearer_of(event)
        if route.role == "anyone":
            return Caller(self.runtime, bearer=bearer)
        tenant = event["headers"].get("duetime-tenant", "").strip()
        caller = authenticate(self.runtime, self.operator_key(), bearer, tenant or None)
        key = requests.idempotency_key_of(event)
        if_match, traceparent = requests.if_match_of(event), requests.traceparent_of(event)
        if key or if_match or traceparent:
            return replace(caller, idempotency_key=key, if_match=if_match, traceparent=traceparent)
        return caller


def _require_callback_token(caller: Caller, path: dict[str, str]) -> None:
    """A report's use case checks this too, but only once its body has been read and parsed."""
    if caller.role == "anyone" and "job_id" in requests.checked_path(path):
        job = caller.runtime.read().get(Job, path["tenant_id"], path["job_id"])
        callbacks.attempt_of(job, caller.bearer)
