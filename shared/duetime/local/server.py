"""`duetime serve`: the API and the dispatcher on one event loop."""

import asyncio
import gc
import logging
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from duetime import console
from duetime.api.app import Api
from duetime.api.routes import ROUTES
from duetime.core.errors import Unavailable
from duetime.core.models.actions import ActionTerms
from duetime.core.models.targets import PythonTarget
from duetime.core.records.actions import Action
from duetime.core.records.base import DEFAULT_TENANT
from duetime.core.settings import Settings
from duetime.local.dispatcher import Dispatcher
from duetime.local.folder import Folder
from duetime.local.http import Gateway, worth_logging
from duetime.local.timer import Timer
from duetime.service.access import Caller
from duetime.service.engine.engine import Engine
from duetime.service.lookups import find_action
from duetime.service.ports import Clock, Target
from duetime.service.runtime import Runtime
from duetime.service.usecases import actions
from duetime.targets.aws import aws_targets
from duetime.targets.http import HttpSender
from duetime.targets.python import call_function, echo, load_handler, not_loaded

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
        self.store = folder.open(_BUSY_SECONDS)
        self.operator_key = folder.operator_key()
        timer = Timer(self.store, clock)
        self.runtime = Runtime(self.store, timer, settings, clock, on_own_machine=True)
        self.api = Api(self.runtime, ROUTES, lambda: self.operator_key)
        console.mount(self.api)
        self._http = HttpSender(clock)
        self.targets: dict[str, Target] = {
            "http": self._http,
            "echo": echo,
            "python": not_loaded,
            **aws_targets(),
            **functions,
        }
        self.engine = Engine(self.runtime, self.targets)
        self.dispatcher = Dispatcher(self.engine, self.store, timer)
        for action, handler in handlers.items():
            self._bind(action, handler)
        self.engine.recover()

    async def close(self) -> None:
        await self._http.close()
        self.store.close()

    def _bind(self, name: str, handler: str) -> None:
        """A registered action is left as it is. Another is stored, for other processes to know."""
        before = find_action(self.runtime.read(), DEFAULT_TENANT, name)
        if not before or before.terms.target.type in ("python", "echo"):
            target = PythonTarget(type="python", handler=handler)
            terms = before.terms if before else ActionTerms(target=target)
            caller = Caller(self.runtime, role="operator")
            actions.register(caller, name, terms.model_copy(update={"target": target}))


@dataclass(frozen=True)
class Server:
    url: str
    installation: Installation


@asynccontextmanager
async def serving(
    folder: Folder, host: str, port: int, settings: Settings, handlers: Mapping[str, str]
) -> AsyncIterator[Server]:
    """Serves until the block ends, and then finishes the deliveries in flight."""
    async with AsyncExitStack() as stack:
        folder.create()
        stack.callback(folder.lock().release)
        listener = stack.enter_context(_listen(host, port))
        url = _url(host, listener.getsockname()[1])
        folder.remember(settings)
        settings = settings.model_copy(update={"public_url": settings.public_url or url})
        installation = Installation(folder, settings, Clock(), handlers)
        stack.push_async_callback(installation.close)
        gateway = Gateway(installation.api, installation.store)
        logging.getLogger("aiohttp.server").addFilter(worth_logging)
        runner = web.ServerRunner(web.Server(gateway, access_log=None), shutdown_timeout=2)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener, backlog=1024).start()
        # A batch's short-lived objects would otherwise set the collector off many times over.
        gc.freeze()
        gc.set_threshold(50_000)
        dispatching = asyncio.create_task(installation.dispatcher.run())
        try:
            yield Server(url, installation)
        finally:
            # The API stays up meanwhile, since a target may report before it answers.
            installation.dispatcher.stop()
            await dispatching


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise Unavailable(
            f"can't listen on {host}:{port}: {error}; give another --host or --port"
        ) from None


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
