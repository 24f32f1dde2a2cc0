"""The options that every command shares: where to connect, as whom, and how to answer."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from duetime.cli import profiles
from duetime.cli.profiles import Profile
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

    @staticmethod
    def of(ctx: typer.Context) -> "Session":
        root: Any = ctx.find_root()
        root.obj = session = root.obj or Session(root)
        return session

    @cached_property
    def profile(self) -> Profile:
        given = [f"--{name}" for name in ("path", "url", "agent") if getattr(self, name)]
        if len(given) > 1:
            raise Invalid(f"{' and '.join(given)} each say where to connect; keep one of them")
        if self.agent:
            return profiles.find(self.agent)
        if self.path:
            return Profile(path=self.path)
        url = self.url or os.environ.get("DUETIME_URL", "").strip()
        return Profile(url=url) if url else Profile(path=".")

    @property
    def folder(self) -> Path:
        """For the commands that make a store. DUETIME_URL means nothing to them."""
        if not (self.path or self.url or self.agent):
            return Path()
        if not self.profile.path:
            raise Invalid("this command works on a folder, not a URL; give --path")
        return Path(self.profile.path).expanduser()

    @cached_property
    def client(self) -> "Client":
        from duetime.client import Client

        profile = self.profile
        tenant = self.tenant or profile.tenant
        client = Client(profile.url, profile.key, path=profile.path, tenant=tenant)
        return self.context.with_resource(client)

    def any_client(self) -> "Client":
        """For a request that reads no records. Without a store, it uses a temporary one."""
        from tempfile import TemporaryDirectory

        from duetime.local.folder import Folder

        if self.profile.path and not Folder(self.folder).database.exists():
            scratch = self.context.with_resource(TemporaryDirectory())
            Folder(Path(scratch)).create()
            return Session(self.context, path=scratch).client
        return self.client

    def show(self, reply: M, for_people: Callable[[M], object]) -> None:
        if self.json:
            print_json({"success": True, "data": reply.model_dump(mode="json", warnings=False)})
        else:
            for_people(reply)

    def has_no_server(self) -> bool:
        """Whether this is a folder that no server is running on."""
        if self.profile.path is None:
            return False
        from duetime.local.folder import Folder

        return not Folder(self.folder).served()

    def warn_if_no_server(self) -> None:
        if self.has_no_server():
            note("No server is running on this folder. Jobs wait until `duetime serve` starts.")


def _remember(ctx: typer.Context, param: typer.CallbackParam, value: Any) -> None:
    if value is None or value is False or ctx.resilient_parsing:
        return
    # An unset shell variable must not turn a command on the current folder, or on `default`.
    if isinstance(value, str) and not value.strip():
        raise typer.BadParameter("it is empty")
    if getattr(Session.of(ctx), str(param.name)) not in (None, False, value):
        raise typer.BadParameter("it was given twice, with different values")
    setattr(Session.of(ctx), str(param.name), value)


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
