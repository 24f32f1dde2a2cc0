"""`duetime action`"""

from contextlib import suppress
from typing import Annotated

import typer

from duetime.cli.fields import Fields, model_options
from duetime.cli.layout import facts, long_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import Replace, Text, argument, given, option, pairs
from duetime.cli.session import Session
from duetime.cli.terminal import note, say
from duetime.client.actions import target_at
from duetime.core.errors import Invalid, NotFound
from duetime.core.models.actions import ActionRequest, ActionView, Limits, RotateRequest
from duetime.core.models.targets import AwsTarget, HttpTarget, PythonTarget

app = typer.Typer()
Name = Annotated[str, argument("SERVICE/ACTION")]


@app.command("set")
@model_options(ActionRequest, skip=["target", "managed_by"], unset=True)
def set_action(
    ctx: typer.Context,
    name: Name,
    target: Annotated[Text, argument("TARGET")] = None,
    method: Annotated[Text, option("VERB", "The HTTP method, if not POST.")] = None,
    header: Annotated[
        list[str] | None, option("'NAME: VALUE'", "A header. 'NAME:' removes it. Repeatable.")
    ] = None,
    *,
    fields: Fields,
    replace: Replace = False,
) -> None:
    """Register an action, or change the settings that you give.

    TARGET is a URL, or the ARN of a Lambda function, queue, state machine or event bus.

    $ duetime action set chat/send http://localhost:8000/chat
    $ duetime action set chat/send --rate 10/s --concurrency 3
    $ duetime action set docs/build http://localhost:8000 --completion callback
    """
    # Someone who means the target by --url would send the API key to it.
    if not target and (source := ctx.get_parameter_source("url")) and source.name == "COMMANDLINE":
        raise Invalid(
            f"the target is missing; write `duetime action set {name} URL`. "
            "--url says where Duetime itself is, and here it must stand before `action`"
        )
    session, exists = Session.of(ctx), False
    if not replace:
        with suppress(NotFound):  # One that the operator shares has no target, and isn't ours.
            exists = session.client.actions.get(name).target is not None
    headers = {key: value or None for key, value in pairs("--header", header or (), ":").items()}
    parts = (target_at(target) if target else {}) | given(method=method)
    if exists:
        parts |= given(headers=headers or None)
        action = session.client.actions.update(name, parts or None, **fields)
    elif target:
        parts |= given(headers=given(**headers) or None)
        action = session.client.actions.put(name, parts, **fields)
    else:
        raise Invalid(f"the target is missing; write `duetime action set {name} URL`")
    session.show(action, _describe)


@app.command("list")
def list_actions(ctx: typer.Context) -> None:
    """List actions.

    $ duetime action list
    """
    session = Session.of(ctx)
    show_list(
        session,
        fetch(session.client.actions.list()),
        ("ACTION", "TYPE", "STATUS", "TARGET"),
        lambda a: (a.name, a.target and a.target.type, a.status, _address(a)),
        empty="No actions yet but system/echo. Try `duetime action set --help`.",
    )


@app.command()
def info(ctx: typer.Context, name: Name) -> None:
    """Show an action, with its signing secret.

    $ duetime action info chat/send
    """
    session = Session.of(ctx)
    session.show(session.client.actions.get(name), _describe)


@app.command()
def pause(ctx: typer.Context, name: Name) -> None:
    """Start no more attempts. Its jobs are still accepted, and wait.

    $ duetime action pause chat/send
    """
    session = Session.of(ctx)
    session.show(session.client.actions.pause(name), _say_status)


@app.command()
def resume(ctx: typer.Context, name: Name) -> None:
    """Deliver the waiting jobs, within the action's limits.

    $ duetime action resume chat/send
    """
    session = Session.of(ctx)
    session.show(session.client.actions.resume(name), _say_status)


@app.command()
@model_options(RotateRequest)
def rotate_secret(ctx: typer.Context, name: Name, fields: Fields) -> None:
    """Replace the signing secret. The new one alone goes to standard output.

    $ duetime action rotate-secret chat/send --overlap 2h
    """
    session = Session.of(ctx)
    session.show(session.client.actions.rotate_secret(name, **fields), _print_secret)


@app.command()
def delete(ctx: typer.Context, name: Name) -> None:
    """Delete an action that no schedule or work uses.

    $ duetime action delete chat/send
    """
    session = Session.of(ctx)
    session.show(session.client.actions.delete(name), lambda _: say(f"Deleted the action {name}"))


def _say_status(action: ActionView) -> None:
    say(f"{action.name} is {action.status}")


def _print_secret(action: ActionView) -> None:
    until = long_time(action.overlap_ends_at)
    note(f"The old secret signs too until {until}." if until else "The old secret has ended.")
    say(str(action.signing_secret))


def _limits(limits: Limits) -> str:
    at_once = f"{limits.concurrency:,} at once" if limits.concurrency else None
    return ", ".join(filter(None, [at_once, limits.rate]))


def _address(action: ActionView) -> str:
    match action.target:
        case HttpTarget(url=address) | AwsTarget(arn=address) | PythonTarget(handler=address):
            return address
    return action.target.type if action.target else "shared by the operator"


def _describe(action: ActionView) -> None:
    http, retry = action.target if isinstance(action.target, HttpTarget) else None, action.retry
    facts(
        f"Action {action.name}",
        {
            "Note": action.note,
            "Status": action.status,
            "Since": long_time(action.status_since),
            "Last error": action.last_error,
            "Target": f"{http.method} {http.url}" if http else _address(action),
            "Headers": http and ", ".join(http.headers),
            "Limits": action.limits and _limits(action.limits),
            "Completion": action.completion,
            "Time-out": action.timeout_seconds and f"{action.timeout_seconds:g} s",
            "Attempts": retry
            and f"up to {retry.max_attempts}; waits start at {retry.delay_seconds:g} s "
            f"and grow {retry.backoff:g} times",
            "Shared": "with every tenant's works" if action.shared else None,
            "Signing secret": http and action.signing_secret,
            "Old secret ends": long_time(action.overlap_ends_at),
            "Managed by": action.managed_by,
            "Updated": long_time(action.updated_at),
        },
    )
