"""`duetime action`"""

from typing import Annotated

import typer

from duetime.cli.fields import Fields, model_options
from duetime.cli.layout import facts, long_time
from duetime.cli.lists import fetch, show_list
from duetime.cli.options import Text, argument, given, option, pairs
from duetime.cli.session import Session
from duetime.cli.terminal import say
from duetime.client.actions import target_at
from duetime.core.errors import Invalid
from duetime.core.models.actions import ActionRequest, ActionView
from duetime.core.models.targets import AwsTarget, HttpTarget, PythonTarget

app = typer.Typer()
Name = Annotated[str, argument("SERVICE/ACTION")]


@app.command("set")
@model_options(ActionRequest, skip=["target", "managed_by"])
def set_action(
    ctx: typer.Context,
    name: Name,
    target: Annotated[Text, argument("TARGET")] = None,
    method: Annotated[Text, option("VERB", "The HTTP method, if not POST.")] = None,
    header: Annotated[list[str] | None, option("'NAME: VALUE'", "A header. Repeatable.")] = None,
    *,
    fields: Fields,
) -> None:
    """Register an action, or replace all of its settings.

    TARGET is a URL, or the ARN of a Lambda function, queue, state machine or event bus.

    $ duetime action set chat/send http://localhost:8000/chat
    $ duetime action set docs/build http://localhost:8000 --completion callback
    """
    if not target:
        raise Invalid(
            f"the target is missing; write `duetime action set {name} https://example.com/hook`. "
            "(--url says where Duetime itself is.)"
        )
    session, headers = Session.of(ctx), pairs("--header", header, ":") if header else None
    whole_target = target_at(target) | given(method=method, headers=headers)
    session.show(session.client.actions.put(name, whole_target, **fields), _describe)


@app.command("list")
def list_actions(ctx: typer.Context) -> None:
    """List actions.

    $ duetime action list
    """
    session = Session.of(ctx)
    show_list(
        session,
        fetch(session.client.actions.list()),
        ("ACTION", "TYPE", "TARGET"),
        lambda action: (action.name, action.target and action.target.type, _address(action)),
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
def delete(ctx: typer.Context, name: Name) -> None:
    """Delete an action that no schedule or work uses.

    $ duetime action delete chat/send
    """
    session = Session.of(ctx)
    session.show(session.client.actions.delete(name), lambda _: say(f"Deleted the action {name}"))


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
            "Target": f"{http.method} {http.url}" if http else _address(action),
            "Headers": http and ", ".join(http.headers),
            "Completion": action.completion,
            "Time-out": action.timeout_seconds and f"{action.timeout_seconds:g} s",
            "Attempts": retry
            and f"up to {retry.max_attempts}; waits start at {retry.delay_seconds:g} s "
            f"and grow {retry.backoff:g} times",
            "Shared": "with every tenant's works" if action.shared else None,
            "Signing secret": http and action.signing_secret,
            "Managed by": action.managed_by,
            "Updated": long_time(action.updated_at),
        },
    )
