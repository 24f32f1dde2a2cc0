"""The API as a function from an event to a reply."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from duetime.api import replies, requests
from duetime.api.requests import Event
from duetime.api.route import Route
from duetime.core.errors import NotFound, shown
from duetime.service.access import Caller, authenticate
from duetime.service.runtime import Runtime


class Api:
    def __init__(
        self, runtime: Runtime, routes: Iterable[Route], operator_key: Callable[[], str]
    ) -> None:
        self.runtime = runtime
        self.operator_key = operator_key
        self.resolver = APIGatewayHttpResolver()
        self._one_at_a_time = threading.RLock()
        for route in routes:
            # Uptime monitors often ask with HEAD.
            methods = [route.method, *(["HEAD"] if route.path == "/health" else [])]
            self.resolver.route(route.path, methods)(self._endpoint(route))
        self.resolver.not_found(self._no_route)
        self.resolver.exception_handler(Exception)(replies.failure)

    def __call__(self, event: Event, context: Any = None) -> dict[str, Any]:
        event = {"headers": {}, **event, "rawPath": event["rawPath"].rstrip("/") or "/"}
        with self._one_at_a_time:
            # Powertools keeps the event on its class, where another thread's API could replace it.
            self.resolver.current_event = APIGatewayProxyEventV2(event)
            return self.resolver.resolve(event, context)

    @property
    def event(self) -> Event:
        return self.resolver.current_event.raw_event

    def _endpoint(self, route: Route) -> Callable[..., Response[str]]:
        def endpoint(**path: str) -> Response[str]:
            caller = self._caller(route)
            # Before the input is read, so that a caller without the role learns nothing from it.
            caller.require(route.role)
            arguments = requests.arguments(route, self.event, path)
            return replies.success(route.usecase(caller, **arguments))

        return endpoint

    def _caller(self, route: Route) -> Caller:
        event = self.event
        bearer = requests.bearer_of(event)
        if route.role == "anyone":
            return Caller(self.runtime, bearer=bearer)
        tenant = event["headers"].get("duetime-tenant", "").strip()
        caller = authenticate(self.runtime, self.operator_key(), bearer, tenant or None)
        key = requests.idempotency_key_of(event)
        return replace(caller, idempotency_key=key) if key else caller

    def _no_route(self, _: Exception) -> Response[str]:
        asked = f"{self.resolver.current_event.http_method} {self.event['rawPath']}"
        return replies.failure(NotFound(f"there is no route {shown(asked)}; see /openapi.json"))
