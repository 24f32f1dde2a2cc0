"""`duetime serve`: a server in the foreground."""

import asyncio
import logging
import os
import shlex
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer
import uvloop

from duetime.app.hosting import host as host_app
from duetime.app.redirection import enqueue_to
from duetime.cli.apps import LoadedApp, load_app
from duetime.cli.options import Text, option, pairs
from duetime.cli.session import Session
from duetime.cli.terminal import escaped
from duetime.client import Client
from duetime.console import sign_in_link
from duetime.core.errors import Invalid, Unavailable, shown
from duetime.core.models.base import is_name
from duetime.core.settings import Settings
from duetime.local import LOG_FORMAT
from duetime.local.folder import Folder
from duetime.local.server import DRAIN_SECONDS, Server, serving

# The process ends this long after a signal, even if a handler's threads or the loop are stuck.
_EXIT_SECONDS = DRAIN_SECONDS + 4


def serve(
    ctx: typer.Context,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 5314,
    app: Annotated[
        Text, option("MODULE:APP", "Run a duetime.App's functions and schedules.")
    ] = None,
    handler: Annotated[
        list[str] | None,
        option("ACTION=FUNCTION", "Run an action as a Python function. Repeatable."),
    ] = None,
) -> None:
    """Run the API, the console and the dispatcher from a folder's .duetime store.

    The store is made if there is none. Ctrl-C gives the deliveries in flight 20 s to finish.

    $ duetime serve
    $ duetime serve --app myapp:app
    $ duetime serve --port 8080 --handler chat/send=myapp:send
    """
    handlers = pairs("--handler", handler or (), "=")
    for name in handlers:
        service, _, action = name.partition("/")
        if not (is_name(service) and is_name(action)):
            raise Invalid(f"--handler: {shown(name)} is not an action; write chat/send=myapp:send")
    logging.basicConfig(format=LOG_FORMAT)
    sys.path.insert(0, str(Path.cwd()))  # Where a handler's module is looked for first.
    folder, loaded = Folder(Session.of(ctx).folder), None if app is None else load_app(app)
    if loaded and (both := handlers.keys() & loaded.app.actions):
        raise Invalid(f"--handler: {min(both)} is an action of the app too; keep one of them")
    uvloop.run(_serve(folder, host, port, handlers, loaded))


async def _serve(
    folder: Folder, host: str, port: int, handlers: Mapping[str, str], app: LoadedApp | None
) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    # The stack ends last, since a function may still enqueue while the server is stopping.
    async with (
        AsyncExitStack() as stack,
        serving(folder, host, port, Settings.read(os.environ), handlers) as server,
    ):
        if app:
            host_app(app.app, server.installation, app.labels[0])
            client = stack.enter_context(Client(server.url, server.installation.operator_key))
            stack.enter_context(enqueue_to(client))
        _say(escaped(_welcome(server, folder)))
        await stop.wait()
        deadline = threading.Timer(_EXIT_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        _say("Finishing the deliveries in flight. Press Ctrl-C again to stop now.")
        # Not on a second SIGTERM, which a parent such as make sends by passing the first one on.
        loop.add_signal_handler(signal.SIGINT, os._exit, 1)


def _welcome(server: Server, folder: Folder) -> str:
    from_environment = os.environ.get("DUETIME_API_KEY", "").strip()
    elsewhere = folder.root != Path() or "DUETIME_URL" in os.environ
    command = shlex.join([_own_command(), *(["--path", str(folder.root)] if elsewhere else [])])
    return f"""\
Duetime is serving {server.url}

The API key is in {"DUETIME_API_KEY" if from_environment else folder.key_file}

{_how_to_sign_in(server)}

Try a first job, from this folder in another terminal:
  {command} run system echo --text hello --delay 3s --wait
"""


def _how_to_sign_in(server: Server) -> str:
    """A link signs in whoever reads it, so it goes only to a terminal and never into a log."""
    if sys.stdout.isatty():
        with suppress(Unavailable):  # A full disk can't store the link's token.
            link = sign_in_link(server.installation.api, server.url)
            return f"Sign in to the console with this link, which works once:\n  {link}"
    public_url = server.installation.runtime.settings.public_url
    return f"Sign in to the console with that key:\n  {public_url}/console/login"


def _say(text: str) -> None:
    with suppress(OSError):  # The output may be a file on a full disk, or a closed pipe.
        print(text, flush=True)


def _own_command() -> str:
    """By its path, since a virtual environment may be on the PATH of this terminal alone."""
    program = Path(sys.argv[0]).absolute()
    inside = Path.cwd() in program.parent.parents
    return str(program.relative_to(Path.cwd()) if inside else program)
