"""Targets inside the process: `system/echo`, and the functions given to `serve --handler`."""

import asyncio
import inspect
import logging
import pkgutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, cast

from pydantic_core import from_json, to_json

from duetime.core.errors import Invalid, shown
from duetime.core.limits import MAX_RESPONSE_BYTES
from duetime.core.payloads import clip
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery

log = logging.getLogger("duetime")
Handler = Callable[..., Any]


async def echo(delivery: Delivery) -> Outcome:
    return Outcome(response=clip(delivery.payload, MAX_RESPONSE_BYTES))


def load_handler(name: str) -> Handler:
    try:
        handler = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise Invalid(f"can't load {shown(name)}: {error}; write module:function") from None
    if not callable(handler):
        raise Invalid(f"{shown(name)} is not a function; write module:function")
    return cast("Handler", handler)


class LambdaContext:
    """Enough of Lambda's context for a handler, and Powertools around it, to run unchanged."""

    function_version = "$LATEST"
    memory_limit_in_mb = 1024
    log_group_name = log_stream_name = "duetime"
    identity = client_context = tenant_id = None

    def __init__(self, delivery: Delivery) -> None:
        self.function_name = delivery.job.action.replace("/", "-")
        self.invoked_function_arn = (
            f"arn:aws:lambda:local:000000000000:function:{self.function_name}"
        )
        self.aws_request_id = f"{delivery.job.id}-{delivery.attempt}"
        self._ends = time.monotonic() + delivery.timeout_seconds

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int((self._ends - time.monotonic()) * 1000))


async def call_function(handler: Handler, delivery: Delivery) -> Outcome:
    outcome = Future[Outcome]()
    outcome.set_running_or_notify_cancel()
    # A daemon thread each: a function that hangs blocks neither the others nor the exit.
    threading.Thread(
        target=lambda: outcome.set_result(_call(handler, delivery)), daemon=True
    ).start()
    return await asyncio.wrap_future(outcome)


async def not_loaded(delivery: Delivery) -> Outcome:
    name = delivery.action.spec.target.handler
    return Outcome(f"start serve with --handler {delivery.job.action}={name}")


def _call(handler: Handler, delivery: Delivery) -> Outcome:
    arguments = [from_json(delivery.envelope()), LambdaContext(delivery)]
    try:
        wanted = inspect.signature(handler).parameters.values()
        required = sum(p.default is p.empty and p.kind != p.VAR_KEYWORD for p in wanted)
        takes_context = required > 1 or any(p.name in ("context", "args") for p in wanted)
        result = handler(*arguments[: 1 + takes_context])
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        text = None if result is None else to_json(result, serialize_unknown=True)
    except BaseException as error:  # sys.exit() in a handler fails only its job.
        log.error("the handler of %s raised", delivery.job.id, exc_info=error)
        return Outcome(f"{type(error).__name__}: {error}")
    return Outcome(response=clip(text, MAX_RESPONSE_BYTES) if text else None)
