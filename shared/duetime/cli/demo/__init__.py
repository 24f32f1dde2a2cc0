"""`duetime demo`: a throwaway installation with something to look at."""

import asyncio
import shlex
import signal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
import uvloop

from duetime.cli.demo import receiver, shop
from duetime.client import Client
from duetime.console import sign_in_link
from duetime.core.settings import Settings
from duetime.local.folder import Folder
from duetime.local.server import serving


def demo(
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 0,
) -> None:
    """Run a made-up tea shop's schedules, and look around the console.

    Its jobs are really delivered, to a receiver of its own that sometimes fails. Nothing leaves
    this machine, and everything is removed when it stops.

    $ duetime demo
    $ duetime demo --port 8080
    """
    with TemporaryDirectory(prefix="duetime-demo-") as root:
        uvloop.run(_demo(Folder(Path(root)), port))


async def _demo(folder: Folder, port: int) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # The receiver closes first, so that stopping doesn't wait for one of its slow answers.
    async with (
        serving(folder, "127.0.0.1", port, Settings(), {}) as server,
        receiver.listening() as endpoint,
    ):
        with Client(server.url, server.installation.operator_key) as client:
            await asyncio.to_thread(shop.open_for_business, client, endpoint)
        print(
            "The demo is running. Sign in to its console with this link, which works once:\n"
            f"  {sign_in_link(server.installation.api, server.url)}\n\n"
            "Switch to the tenant acme there to see a plan and a bill. Commands work too:\n"
            f"  duetime --path {shlex.quote(str(folder.root))} schedule list\n\n"
            "Press Ctrl-C to stop it and remove its data.",
            flush=True,
        )
        await stop.wait()
