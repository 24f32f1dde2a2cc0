"""`duetime agent`"""

import os
import sys
from typing import Annotated

import typer

from duetime.cli import profiles
from duetime.cli.layout import table
from duetime.cli.options import argument
from duetime.cli.profiles import Profile
from duetime.cli.session import Session
from duetime.cli.terminal import say
from duetime.client.transport import base_url
from duetime.client.wire import path_part
from duetime.core.errors import Invalid
from duetime.core.models.base import Deleted, Page, Reply

app = typer.Typer()
Name = Annotated[str, argument("NAME")]


class Agent(Reply):
    """A saved profile, without its key."""

    name: str
    path: str | None
    url: str | None
    tenant: str | None


@app.command()
def add(ctx: typer.Context, name: Name) -> None:
    """Save --path or --url, and any --tenant, under a name.

    A server's key is saved with it, from DUETIME_API_KEY or a prompt, and goes to no other.

    $ duetime agent add home --path ~/reminders
    $ duetime agent add prod --url https://duetime.example.com
    """
    session, name = Session.of(ctx), path_part(name, "name")
    if not (session.path or session.url):
        raise Invalid("say what to save: --path DIR or --url URL")
    if session.profile.url:
        url = base_url(session.profile.url)
        profile = Profile(url=url, key=_key_for(url), tenant=session.tenant)
    else:
        profile = Profile(path=str(session.folder.resolve()), tenant=session.tenant)
    profiles.save(profiles.load() | {name: profile})
    session.show(_agent(name, profile), lambda _: say(f"Saved {name}. Use it with --agent {name}"))


@app.command("list")
def list_agents(ctx: typer.Context) -> None:
    """List the saved folders and servers.

    $ duetime agent list
    """
    page = Page[Agent](items=[_agent(name, profile) for name, profile in profiles.load().items()])
    rows = [(agent.name, agent.tenant, agent.url or agent.path) for agent in page.items]
    Session.of(ctx).show(
        page,
        lambda _: (
            table(("AGENT", "TENANT", "CONNECTS TO"), rows) if rows else say("No agents yet.")
        ),
    )


@app.command()
def delete(ctx: typer.Context, name: Name) -> None:
    """Forget a saved folder or server, and its key.

    $ duetime agent delete prod
    """
    profiles.find(name)
    profiles.save({other: profile for other, profile in profiles.load().items() if other != name})
    Session.of(ctx).show(Deleted(), lambda _: say(f"Forgot {name}"))


def _key_for(url: str) -> str:
    meant_for = os.environ.get("DUETIME_URL", "").strip().rstrip("/") or url
    if meant_for == url and (key := os.environ.get("DUETIME_API_KEY", "").strip()):
        return key
    if not sys.stdin.isatty():
        raise Invalid(f"{url} needs its API key; set DUETIME_API_KEY, with no other DUETIME_URL")
    return str(typer.prompt(f"API key for {url}", hide_input=True, err=True)).strip()


def _agent(name: str, profile: Profile) -> Agent:
    return Agent(name=name, path=profile.path, url=profile.url, tenant=profile.tenant)
