"""Running a server in the foreground."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Mapping
from pathlib import Path

import uvloop

from duetime.core.settings import Settings
from duetime.local.folder import Folder
from duetime.local.server import serving


def serve(path: Path, host: str, port: int, handlers: Mapping[str, str]) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    sys.path.insert(0, str(Path.cwd()))  # Where a handler's module is looked for first.
    uvloop.run(_serve(Folder(path), host, port, handlers))


async def _serve(folder: Folder, host: str, port: int, handlers: Mapping[str, str]) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    signals = (signal.SIGINT, signal.SIGTERM)
    for number in signals:
        loop.add_signal_handler(number, stop.set)
    async with serving(folder, host, port, Settings.read(os.environ), handlers) as server:
        print(f"Duetime is serving {server.url}", flush=True)
        await stop.wait()
        print("Finishing the deliveries in flight. Press Ctrl-C again to stop now.", flush=True)
        for number in signals:
            loop.add_signal_handler(number, os._exit, 1)
