"""The parts of a local runtime, wired together."""

import asyncio
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from duetime import console
from duetime.api.app import Api
from duetime.api.routes import ROUTES
from duetime.core.records.actions import Action, ActionSpec, Target
from duetime.core.records.base import DEFAULT_TENANT
from duetime.core.settings import Settings
from duetime.local.clock_watch import ClockWatch
from duetime.local.dispatcher import Dispatcher
from duetime.local.folder import Folder
from duetime.local.metrics import Metrics
from duetime.local.sending.parent import SendingProcess
from duetime.local.timer import Timer
from duetime.service.access import Caller
from duetime.service.engine.engine import Engine
from duetime.service.engine.flow.capacity import Capacity
from duetime.service.lookups import find_action
from duetime.service.ports import Clock, Sender
from duetime.service.runtime import Runtime
from duetime.service.usecases import actions
from duetime.targets.aws import aws_targets
from duetime.targets.python import call_function, echo, load_handler, not_loaded
from duetime.targets.resources import descriptor_shares

# The loop waits this long for another process's write, and then answers 503.
_BUSY_SECONDS = 0.5


class Installation:
    """Everything of a local runtime but its socket."""

    def __init__(
        self, folder: Folder, settings: Settings, clock: Clock, handlers: Mapping[str, str]
    ) -> None:
        functions = {
            Action.key_of(DEFAULT_TENANT, action): partial(call_function, load_handler(name))
            for action, name in handlers.items()
        }
        self.store = folder.open(_BUSY_SECONDS, serving=True)
        self.operator_key = folder.operator_key()
        self._http = SendingProcess()
        timer = Timer(self.store, clock, self._http.is_down)
        watch = ClockWatch(clock, self.store.last_time())
        self.runtime = Runtime(
            self.store,
            timer,
            settings,
            clock,
            private_targets=True,
            settled_time=watch.settled_time,
        )
        self.api = Api(self.runtime, ROUTES, lambda: self.operator_key)
        console.mount(self.api)
        self.targets: dict[str, Sender] = {
            "http": self._http,
            "echo": echo,
            "python": not_loaded,
            **aws_targets(),
            **functions,
        }
        self.engine = Engine(self.runtime, self.targets, Capacity(descriptor_shares().deliveries))
        self.dispatcher = Dispatcher(self.engine, self.store, timer, watch)
        self.metrics = Metrics(self.engine, self.store)
        self.runtime.metrics = self.metrics.text
        timer.listeners.append(self.metrics.noticed)
        for action, handler in handlers.items():
            self._bind(action, handler)
        self.engine.recover()

    async def dispatch(self) -> None:
        """Runs jobs until the dispatcher is stopped."""
        async with asyncio.TaskGroup() as group:
            sending = group.create_task(self._http.run())
            await self._http.started.wait()
            await self.dispatcher.run()
            sending.cancel()

    def _bind(self, name: str, handler: str) -> None:
        """A registered action is left as it is. Another is stored, for other processes to know."""
        before = find_action(self.runtime.read(), DEFAULT_TENANT, name)
        if not before or before.spec.target.type in ("python", "echo"):
            target = Target(type="python", handler=handler)
            spec = before.spec if before else ActionSpec(target=target)
            caller = Caller(self.runtime, role="operator")
            actions.register(caller, name, replace(spec, target=target))
