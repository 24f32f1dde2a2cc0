"""`duetime key`"""

from typing import Annotated

import typer

from duetime.cli.layout import short_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import Text, argument, given, option
from duetime.cli.session import Session
from duetime.cli.terminal import note, say
from duetime.core.models.accounts import NewKey

app = typer.Typer()


@app.command()
def create(
    ctx: typer.Context,
    role: Annotated[str, option("WORD", "viewer, editor, manager or owner.")],
    name: Annotated[Text, option("TEXT", "What it is for.")] = None,
) -> None:
    """Make a key. It alone goes to standard output, and only this once.

    $ duetime key create --role editor --name backend --tenant acme
    """
    session = Session.of(ctx)
    session.show(session.client.keys.create(**given(role=role, name=name)), _print_key)


@app.command("list")
def list_keys(ctx: typer.Context) -> None:
    """List keys.

    $ duetime key list --tenant acme
    """
    session = Session.of(ctx)
    show_list(
        session,
        fetch(session.client.keys.list()),
        ("KEY ID", "ROLE", "NAME", "CREATED (LOCAL)"),
        lambda key: (key.key_id, key.role, key.name, short_time(key.created_at)),
        empty="No keys yet. Try `duetime key create --help`.",
        wraps="NAME",
    )


@app.command()
def delete(ctx: typer.Context, key_id: Annotated[str, argument("ID")]) -> None:
    """Revoke a key. Its next request fails.

    $ duetime key delete Zq3kP0v8TnW1bXc5 --tenant acme
    """
    session = Session.of(ctx)
    session.show(session.client.keys.delete(key_id), lambda _: say(f"Revoked the key {key_id}"))


def _print_key(new: NewKey) -> None:
    note(f"The {new.role} key {new.key_id} is shown only now:")
    say(new.key)
