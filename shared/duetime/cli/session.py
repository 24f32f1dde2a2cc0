"""The options that every command shares: where to connect, as whom, and how to answer."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from duetime.cli import agents
from duetime.cli.agents import Place
from duetime.cli.terminal import note, print_json
from duetime.core.errors import Invalid

if TYPE_CHECKING:
    from pydantic import BaseModel

    from duetime.client import Client

M = TypeVar("M", bound="BaseModel")


@dataclass
class Session:
    context: typer.Context
    path: str | None = None
    url: str | None = None
    agent: str | None = None
    tenant: str | None = None
    json: bool = False

    @cached_property
    def place(self) -> Place:
        given = [f"--{name}" for name in ("path", "url", "agent") if getattr(self, name)]
        if len(given) > 1:
            raise Invalid(f"{' and '.join(given)} each say where to connect; keep one of them")
        if self.agent:
            return agents.find(self.agent)
        if self.path:
            return Place(path=self.path)
        url = self.url or os.environ.get("DUETIME_URL", "").strip()
        return Place(url=url) if url else Place(path=".")

    @property
    def folder(self) -> Path:
        """For the commands that make a store. DUETIME_URL means nothing to them."""
        if not (self.path or self.url or self.agent):
            return Path()
        if not self.place.path:
            raise Invalid("this command works on a folder, not a URL; give --path")
        return Path(self.place.path).expanduser()

    @cached_property
    def client(self) -> "Client":
        from duetime.client import Client

        place = self.place
        client = Client(place.url, place.key, path=place.path, tenant=self.tenant or place.tenant)
        return self.context.with_resource(client)

    def any_client(self) -> "Client":
        """For a question that no record bears on. Where there is no store, a scratch one serves."""
        from tempfile import TemporaryDirectory

        from duetime.local.folder import Folder

        if self.place.path and not Folder(self.folder).database.exists():
            scratch = self.context.with_resource(TemporaryDirectory())
            Folder(Path(scratch)).create()
            return Session(self.context, path=scratch).client
        return self.client

    def show(self, reply: M, for_people: Callable[[M], object]) -> None:
        if self.json:
            print_json({"success": True, "data": reply.model_dump(mode="json")})
        else:
            for_people(reply)

    def unattended(self) -> bool:
        """Whether this is a folder that no server is running on."""
        from duetime.local.folder import Folder

        return self.place.path is not None and not Folder(self.folder).served()

    def warn_if_unattended(self) -> None:
        if self.unattended():
            note("No server is running on this folder. Jobs wait until `duetime serve` starts.")


def of(ctx: typer.Context) -> Session:
    root: Any = ctx.find_root()
    root.obj = session = root.obj or Session(root)
    return session


def _remember(ctx: typer.Context, param: typer.CallbackParam, value: Any) -> None:
    if value is None or value is False or ctx.resilient_parsing:
        return
    # An unset shell variable must not turn a command on the current folder, or on `default`.
    if isinstance(value, str) and not value.strip():
        raise typer.BadParameter("it is empty")
    if getattr(of(ctx), str(param.name)) not in (None, False, value):
        raise typer.BadParameter("it was given twice, with different values")
    setattr(of(ctx), str(param.name), value)


def _option(flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, callback=_remember, expose_value=False)


def shared_options(
    path: Annotated[
        str | None, _option("--path", "DIR", "The store's folder. [default: .]")
    ] = None,
    url: Annotated[str | None, _option("--url", "URL", "A server, with DUETIME_API_KEY.")] = None,
    agent: Annotated[str | None, _option("--agent", "NAME", "A saved folder or server.")] = None,
    tenant: Annotated[str | None, _option("--tenant", "ID", "Act in this tenant.")] = None,
    json: Annotated[bool, _option("--json", None, "Print the API's envelope.")] = False,
) -> None:
    """Declares the options. They may stand at any level, so their values go to the session."""
