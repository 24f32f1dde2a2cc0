"""`Sandbox`: an installation in memory, whose deliveries are recorded and never sent."""

import logging
import math
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_json

from duetime.app import App
from duetime.app.action import AnyAction
from duetime.app.hosting import host
from duetime.app.redirection import enqueue_to
from duetime.client import Client, Delivery, NonRetryable
from duetime.client.transport import InProcess
from duetime.core.records.base import DEFAULT_TENANT
from duetime.core.rules.attempts import Outcome
from duetime.core.settings import Settings
from duetime.core.times import parse_delay, parse_time, to_datetime, to_iso, to_ms
from duetime.local.installation import Installation
from duetime.service.delivery import Delivery as Outgoing
from duetime.targets.http import answered
from duetime.targets.outcomes import failure, stored_response
from duetime.targets.python import echo
from duetime.testing.engine_thread import EngineThread
from duetime.testing.memory import MemoryFolder
from duetime.testing.stepping import SteppedClock, run_until

log = logging.getLogger("duetime")

# Callback URLs need a host. No name under .invalid ever resolves.
_SETTINGS = Settings(public_url="http://sandbox.invalid")


class Sandbox:
    """The real engine on a stepped clock. Nothing runs until `advance` is called.

    The functions of `app` are called. Any other target succeeds, unless `fail` says otherwise.
    Inside a `with` block, every app's `enqueue` comes here.
    """

    def __init__(self, app: App | None = None, *, now: datetime | str | None = None) -> None:
        # Every attempt so far, oldest first.
        self.deliveries: list[Delivery] = []
        self._functions = app.actions if app else {}
        # For an action that is to fail: the status, and how many more times.
        self._failures: dict[str, tuple[int, float]] = {}
        start = parse_time(now or datetime.now(UTC).replace(microsecond=0))
        self._clock = SteppedClock(to_ms(start))
        self._thread = EngineThread()
        self._exit = ExitStack()
        self._installation = Installation(MemoryFolder(Path()), _SETTINGS, self._clock, {})
        if app:
            host(app, self._installation, app.name or "sandbox")
        targets = self._installation.targets
        targets |= dict.fromkeys(targets, self._deliver)
        self._transport = InProcess(self._handle, lambda: None)
        self.client = Client(key=self._installation.operator_key, transport=self._transport)

    @property
    def now(self) -> datetime:
        return to_datetime(self._clock.now())

    def advance(self, duration: timedelta | str = "0s") -> None:
        """Moves the clock on, and runs all that comes due, in order. By default, what is due."""
        self._run_until(self._clock.now() + parse_delay(duration))

    def advance_to(self, time: datetime | str) -> None:
        if (instant := to_ms(parse_time(time))) < self._clock.now():
            raise ValueError(f"{to_iso(instant)} is past; it is {to_iso(self._clock.now())} here")
        self._run_until(instant)

    def fail(self, action: str, *, times: int | None = None, status: int = 500) -> None:
        """The action's next attempts get this HTTP status: all, or so many. `times=0` ends that."""
        self._failures[action] = status, math.inf if times is None else times

    def close(self) -> None:
        self._exit.close()
        with self._thread.store_lock:
            self._installation.store.close()

    def __enter__(self) -> Self:
        self._exit.enter_context(enqueue_to(self.client))
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run_until(self, instant: int) -> None:
        # A function's own jobs belong here, even if another sandbox was opened since.
        with enqueue_to(self.client):
            dispatcher = self._installation.dispatcher
            self._thread.run(partial(run_until, dispatcher, self._clock, instant))

    def _handle(self, event: dict[str, Any]) -> dict[str, Any]:
        with self._thread.store_lock:
            return self._installation.api(event)

    async def _deliver(self, outgoing: Outgoing) -> Outcome:
        delivery = Delivery.from_envelope(outgoing.envelope()).reporting_over(self._transport)
        self.deliveries.append(delivery)
        name = outgoing.job.action
        status, times = self._failures.get(name, (0, 0))
        if times > 0:
            self._failures[name] = status, times - 1
            return answered(outgoing, status, b"", None, self._clock.now())
        if outgoing.action.tenant == DEFAULT_TENANT and (function := self._functions.get(name)):
            return self._thread.call_back(partial(_call, function, delivery, outgoing))
        return await echo(outgoing) if outgoing.action.spec.target.type == "echo" else Outcome()


def _call(function: AnyAction, delivery: Delivery, outgoing: Outgoing) -> Outcome:
    try:
        result = function.run(delivery)
    except Exception as error:
        log.error("the handler of %s raised", delivery.job_id, exc_info=error)
        detail, retryable = f"{type(error).__name__}: {error}", not isinstance(error, NonRetryable)
        return failure(outgoing, "the function failed", detail, retryable)
    text = b"" if result is None else to_json(result, serialize_unknown=True)
    return Outcome(response=stored_response(outgoing, text))
