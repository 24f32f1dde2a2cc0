"""A real server on a loopback port and the real clock, for programs that run outside the tests."""

import asyncio
import os
import sys
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from duetime.core.rules.attempts import Outcome
from duetime.core.settings import Settings
from duetime.local.folder import Folder
from duetime.local.server import serving

BIN = Path(sys.executable).parent


async def _pretend(delivery):
    return Outcome(http_status=200)


@contextmanager
def live_server(path, deliver=False):
    """Unless `deliver`, nothing leaves the process, whatever URL or ARN an action names."""
    started = Future()

    async def serve():
        async with serving(Folder(path), "127.0.0.1", 0, Settings(), {}) as server:
            targets, stop = server.installation.targets, asyncio.Event()
            targets |= dict.fromkeys(targets.keys() - {"echo", deliver and "http"}, _pretend)
            loop = asyncio.get_running_loop()
            started.set_result((server, lambda: loop.call_soon_threadsafe(stop.set)))
            await stop.wait()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    server, stop = started.result(timeout=30)
    try:
        yield server
    finally:
        stop()
        thread.join()


def environment(home, **more):
    """For a child process: this `duetime` comes first, and nothing of the user's is touched."""
    inherited = {name: v for name, v in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return inherited | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / "config"),
        "NO_PROXY": "127.0.0.1",
        **more,
    }
