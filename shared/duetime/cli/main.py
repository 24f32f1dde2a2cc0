"""The entry point: the table of commands, loaded one at a time so that start-up stays quick."""

import atexit
import gc
import pkgutil
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from duetime.cli.app_setup import add_options_and_examples, build_command, refuse_repeated_options
from duetime.cli.session import Session, shared_options
from duetime.cli.terminal import report
from duetime.core.errors import DuetimeError, Unavailable

COMMANDS = {
    "serve": ("serve:serve", "Run the API, the console and the dispatcher."),
    "init": ("commands.init:init", "Create a store in a folder."),
    "demo": ("demo:demo", "Look around a console full of sample data."),
    "run": ("commands.run:run", "Run an action now, after a delay, or at a time."),
    "job": ("commands.jobs:app", "List, inspect, move, cancel, retry and erase jobs."),
    "action": ("commands.actions:app", "Name the endpoints that jobs call."),
    "schedule": ("commands.schedules:app", "Run actions again and again."),
    "preview": ("commands.preview:preview", "Show when a cron or an interval would fire."),
    "apply": ("commands.files:apply", "Make actions and schedules match a file or an app."),
    "export": ("commands.files:export", "Write actions and schedules as YAML."),
    "work": ("commands.works:app", "Regenerate a tenant's content on a schedule."),
    "tenant": ("commands.accounts:tenants", "Manage tenants."),
    "plan": ("commands.accounts:plans", "Set what tenants may schedule, and the price."),
    "provider": ("commands.accounts:providers", "Set the providers that works may choose."),
    "key": ("commands.keys:app", "Make and revoke API keys."),
    "usage": ("commands.reports:usage", "Show the runs that were billed."),
    "notifications": ("commands.reports:notifications", "Show pauses, failures and misses."),
    "agent": ("commands.agents:app", "Save a folder or a URL under a name."),
}
# The others take all the shared options. After `run`, most could be payload fields.
_FEWER_OPTIONS = {"run": ["json"], "serve": ["path", "agent"], "init": ["path", "json"], "demo": []}


class Root(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._shared = build_command(shared_options, "shared").params
        add_options_and_examples(self, self._shared)
        self.commands = dict.fromkeys(COMMANDS)  # type: ignore[assignment]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeated_options(self, ctx, args)
        return super().parse_args(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        source, summary = COMMANDS[cmd_name]
        command = build_command(pkgutil.resolve_name(f"duetime.cli.{source}"), cmd_name, summary)
        taken = _FEWER_OPTIONS.get(cmd_name)
        add_options_and_examples(
            command, [p for p in self._shared if taken is None or p.name in taken]
        )
        return command

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except DuetimeError as refusal:
            error = refusal
        except OSError as failure:
            if not failure.filename:
                raise
            error = Unavailable(f"can't use {failure.filename}: {failure.strerror}")
        report(error, as_json=Session.of(ctx).json)
        raise typer.Exit(1)


app = typer.Typer(
    cls=Root, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"duetime {version('duetime')}")
        raise typer.Exit


@app.callback()
def duetime(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Duetime calls your endpoint at the right time, once or on a schedule.

    $ duetime serve
    $ duetime run system echo --text hello --delay 5s --wait
    """


def main() -> None:
    # Imports and large files make many objects and no garbage, so frequent collection is wasted.
    gc.set_threshold(200_000)
    # The collection at exit would walk every object once more, only for the process to end.
    atexit.register(gc.freeze)
    app(prog_name="duetime")
