"""Targets inside the process: `system/echo`, and the functions given to `serve --handler`."""

import asyncio
import inspect
import logging
import pkgutil
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, cast

from pydantic_core import from_json, to_json

from duetime.core.errors import Invalid, NonRetryable, shown
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery
from duetime.targets.outcomes import failure, stored_response
from duetime.targets.resources import Shortage, deliveries, in_thread

log = logging.getLogger("duetime")
Handler = Callable[..., Any]


async def echo(delivery: Delivery) -> Outcome:
    return Outcome(response=stored_response(delivery, delivery.payload))


def load_handler(name: str | Handler) -> Handler:
    """The function with this `module:function` name. A function stands for itself."""
    try:
        handler = pkgutil.resolve_name(name) if isinstance(name, str) else name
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
    try:
        loop = _handlers_loop()
        if inspect.iscoroutinefunction(handler):
            called = _call(handler, delivery)
        else:
            called = await in_thread(partial(_call, handler, delivery))
    except Shortage as shortage:
        return deliveries.unsent(shortage)
    if isinstance(called, Outcome):
        return called
    running = asyncio.run_coroutine_threadsafe(_await(called, delivery), loop)
    return await asyncio.wrap_future(running)


async def not_loaded(delivery: Delivery) -> Outcome:
    name = delivery.action.spec.target.handler
    advice = f"start serve with --handler {delivery.job.action}={name}"
    return failure(delivery, "the action's function is not loaded", advice)


@cache
def _handlers_loop() -> asyncio.AbstractEventLoop:
    """The loop of all async handlers, so that they can share clients and locks between calls.

    It is not the server's loop, which a handler that blocks would stall.
    """
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # From a task that a handler started.
                loop.run_forever()

    threading.Thread(target=run, name="duetime-handlers", daemon=True).start()
    return loop


def _call(handler: Handler, delivery: Delivery) -> Outcome | Awaitable[object]:
    arguments = [from_json(delivery.envelope()), LambdaContext(delivery)]
    try:
        wanted = inspect.signature(handler).parameters.values()
        required = sum(p.default is p.empty and p.kind != p.VAR_KEYWORD for p in wanted)
        takes_context = required > 1 or any(p.name in ("context", "args") for p in wanted)
        result = handler(*arguments[: 1 + takes_context])
        return result if inspect.isawaitable(result) else _returned(result, delivery)
    except BaseException as error:  # sys.exit() in a handler fails only its job.
        return _raised(error, delivery)


async def _await(result: Awaitable[object], delivery: Delivery) -> Outcome:
    try:
        return _returned(await result, delivery)
    except BaseException as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise  # The time-out, which the engine reports.
        return _raised(error, delivery)


def _returned(result: object, delivery: Delivery) -> Outcome:
    text = b"" if result is None else to_json(result, serialize_unknown=True)
    return Outcome(response=stored_response(delivery, text))


def _raised(error: BaseException, delivery: Delivery) -> Outcome:
    log.error("the handler of %s raised", delivery.job.id, exc_info=error)
    detail = f"{type(error).__name__}: {error}"
    return failure(delivery, "the function failed", detail, not isinstance(error, NonRetryable))
