"""`duetime serve`: the API and the dispatcher on one event loop."""

import asyncio
import gc
import logging
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from duetime.core.errors import Unavailable
from duetime.core.settings import Settings
from duetime.local.connections import BoundedServer
from duetime.local.folder import Folder
from duetime.local.http import Gateway, worth_logging
from duetime.local.installation import Installation
from duetime.service.ports import Clock
from duetime.targets.resources import raise_descriptor_limit

log = logging.getLogger("duetime")

# How long a stop waits for deliveries. ECS and Kubernetes kill a process after 30 s.
DRAIN_SECONDS = 20


@dataclass(frozen=True)
class Server:
    url: str
    installation: Installation


@asynccontextmanager
async def serving(
    folder: Folder, host: str, port: int, settings: Settings, handlers: Mapping[str, str]
) -> AsyncIterator[Server]:
    """Serves until the block ends, and then gives the deliveries in flight time to finish."""
    raise_descriptor_limit()
    async with AsyncExitStack() as stack:
        folder.create()
        stack.callback(folder.lock().release)
        listener = stack.enter_context(_listen(host, port))
        url = _url(host, listener.getsockname()[1])
        folder.remember(settings)
        settings = settings.model_copy(update={"public_url": settings.public_url or url})
        installation = Installation(folder, settings, Clock(), handlers)
        stack.callback(installation.store.close)
        gateway = Gateway(installation.api, installation.store)
        logging.getLogger("aiohttp.server").addFilter(worth_logging)
        runner = web.ServerRunner(BoundedServer(gateway), shutdown_timeout=1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener, backlog=1024).start()
        # A batch's short-lived objects would otherwise set the collector off many times over.
        gc.freeze()
        gc.set_threshold(50_000)
        stack.callback(asyncio.create_task(installation.metrics.failure_log.run()).cancel)
        dispatching = asyncio.create_task(installation.dispatch())
        try:
            yield Server(url, installation)
        finally:
            # The API stays up meanwhile, since a target may report before it answers.
            installation.dispatcher.stop()
            try:
                await asyncio.wait_for(dispatching, DRAIN_SECONDS)
            except TimeoutError:
                log.warning("deliveries were cut short, and will be repeated at the next start")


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
