"""`duetime init` and `duetime agent`"""

import os
import sys
from typing import Annotated

import typer

from duetime.cli import agents as saved
from duetime.cli import session
from duetime.cli.agents import Place
from duetime.cli.layout import table
from duetime.cli.options import argument
from duetime.cli.terminal import say
from duetime.client.transport import base_url
from duetime.client.wire import part
from duetime.core.errors import Invalid
from duetime.core.models.base import Deleted, Page, Reply
from duetime.local.folder import Folder

agents = typer.Typer()
Name = Annotated[str, argument("NAME")]


class Store(Reply):
    path: str
    created: bool


class Agent(Reply):
    """A saved place, less its key."""

    name: str
    path: str | None
    url: str | None
    tenant: str | None


def init(ctx: typer.Context) -> None:
    """Create a store in a folder, without starting a server.

    $ duetime init --path ~/reminders
    """
    folder = Folder(session.of(ctx).folder.resolve())
    store = Store(path=str(folder.home), created=not folder.database.exists())
    folder.create()
    news = "Created a store in" if store.created else "There is already a store in"
    session.of(ctx).show(store, lambda _: say(f"{news} {store.path}"))


@agents.command()
def add(ctx: typer.Context, name: Name) -> None:
    """Save --path or --url, and any --tenant, under a name.

    A server's key is saved with it, from DUETIME_API_KEY or a prompt, and goes to no other.

    $ duetime agent add home --path ~/reminders
    $ duetime agent add prod --url https://duetime.example.com
    """
    here, name = session.of(ctx), part(name, "name")
    if not (here.path or here.url):
        raise Invalid("give the place to save: --path DIR or --url URL")
    if here.place.url:
        url = base_url(here.place.url)
        place = Place(url=url, key=_key_for(url), tenant=here.tenant)
    else:
        place = Place(path=str(here.folder.resolve()), tenant=here.tenant)
    saved.save(saved.load() | {name: place})
    here.show(_agent(name, place), lambda _: say(f"Saved {name}. Use it with --agent {name}"))


@agents.command("list")
def list_agents(ctx: typer.Context) -> None:
    """List the saved folders and servers.

    $ duetime agent list
    """
    page = Page[Agent](items=[_agent(name, place) for name, place in saved.load().items()])
    rows = [(agent.name, agent.tenant, agent.url or agent.path) for agent in page.items]
    session.of(ctx).show(
        page, lambda _: table(("AGENT", "TENANT", "PLACE"), rows) if rows else say("No agents yet.")
    )


@agents.command()
def delete(ctx: typer.Context, name: Name) -> None:
    """Forget a saved folder or server, and its key.

    $ duetime agent delete prod
    """
    saved.find(name)
    saved.save({other: place for other, place in saved.load().items() if other != name})
    session.of(ctx).show(Deleted(), lambda _: say(f"Forgot {name}"))


def _key_for(url: str) -> str:
    meant_for = os.environ.get("DUETIME_URL", "").strip().rstrip("/") or url
    if meant_for == url and (key := os.environ.get("DUETIME_API_KEY", "").strip()):
        return key
    if not sys.stdin.isatty():
        raise Invalid(f"{url} needs its API key; set DUETIME_API_KEY, with no other DUETIME_URL")
    return str(typer.prompt(f"API key for {url}", hide_input=True, err=True)).strip()


def _agent(name: str, place: Place) -> Agent:
    return Agent(name=name, path=place.path, url=place.url, tenant=place.tenant)
