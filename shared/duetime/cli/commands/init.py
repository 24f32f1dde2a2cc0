"""`duetime init`"""

import typer

from duetime.cli.session import Session
from duetime.cli.terminal import say
from duetime.core.models.base import Reply
from duetime.local.folder import Folder


class Store(Reply):
    path: str
    created: bool


def init(ctx: typer.Context) -> None:
    """Create a store in a folder, without starting a server.

    $ duetime init --path ~/reminders
    """
    session = Session.of(ctx)
    folder = Folder(session.folder.resolve())
    store = Store(path=str(folder.home), created=not folder.database.exists())
    folder.create()
    message = "Created a store in" if store.created else "There is already a store in"
    session.show(store, lambda _: say(f"{message} {store.path}"))
