"""`duetime run`, whose free flags become the payload."""

import re
from difflib import get_close_matches
from typing import Annotated, Any

import typer

from duetime.cli import session
from duetime.cli.options import (
    IdempotencyKey,
    MaxAttempts,
    Payload,
    Text,
    Wait,
    argument,
    given,
    option,
    read_json,
)
from duetime.cli.stories import announce
from duetime.cli.terminal import note
from duetime.core.errors import Invalid, shown

_FLAG = re.compile(r"--(?P<name>\w[\w.-]*)(?:=(?P<value>.*))?", re.DOTALL)
_PLACE_FLAGS = ("path", "url", "agent", "tenant")
# What people write when they mean an option. As a payload field it would run the job at once.
_GUESSES = {
    **dict.fromkeys(("at", "runat", "runatms", "when", "startat"), "--time"),
    **dict.fromkeys(("in", "after", "delayms", "delayseconds", "delayminutes"), "--delay"),
    **dict.fromkeys(("every", "cron", "cadence"), "`duetime schedule set`"),
    "apikey": "to set DUETIME_API_KEY",
}


def run(
    ctx: typer.Context,
    words: Annotated[
        list[str],
        argument("SERVICE ACTION [--FIELD VALUE]"),
    ],
    payload: Payload = None,
    delay: Annotated[Text, option("DELAY", "Milliseconds, or a duration: 90s, 10m, 2h.")] = None,
    time: Annotated[Text, option("TIME", "ISO with an offset, or a Unix timestamp.")] = None,
    max_attempts: MaxAttempts = None,
    idempotency_key: IdempotencyKey = None,
    wait: Wait = False,
) -> None:
    """Run an action now, after a delay, or at a time.

    Any other flag becomes a text field of the payload: --chat-key gives chatKey. So --path, --url,
    --agent and --tenant go before `run`.

    $ duetime run system echo --text hello --wait
    $ duetime run chat send --chat-key ctx_1 --time 2027-03-25T21:00:00+08:00
    $ duetime run memory flush --payload '{"sessionId": "s1"}' --delay 10m
    """
    names, fields = _split(words)
    if "/".join(names).count("/") != 1:
        raise Invalid(
            f"{shown(' '.join(names))} is not a service and an action; write `duetime run chat "
            "send`, and put quotes around a value with spaces"
        )
    here, body = session.of(ctx), _merged(read_json("--payload", payload, {}), fields)
    retry = given(max_attempts=max_attempts) or None
    options = given(delay=delay, time=time, retry=retry, idempotency_key=idempotency_key)
    ticket = here.client.run("/".join(names), body, **options)
    for name in fields:
        near = get_close_matches(name.lower(), ("delay", "time", "payload"), 1, 0.75)
        if meant := _GUESSES.get(name.lower()) or (near and f"--{near[0]}"):
            note(f"--{name} became a payload field. Did you mean {meant}?")
    announce(here, ticket, wait)


def _split(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """The plain words, and the payload fields that the flags among them give."""
    names: list[str] = []
    fields: dict[str, str] = {}
    rest = iter(words)
    for word in rest:
        if not (flag := _FLAG.fullmatch(word)):
            names.append(word)
            continue
        name, value = flag.groups()
        _refuse_if_place(name)
        if value is None and ((value := next(rest, None)) is None or _FLAG.fullmatch(value)):
            raise Invalid(f"--{name} needs a value; write --{name} VALUE or --{name}=VALUE")
        field = re.sub(r"(?<=.)[-_]+(.)", lambda found: found[1].upper(), name)
        if field in fields:
            raise Invalid(f"--{name} is given twice; for a list, use --payload")
        fields[field] = value
    return names, fields


def _refuse_if_place(name: str) -> None:
    if name in _PLACE_FLAGS:
        raise Invalid(
            f"after `run`, --{name} could be an option or a payload field. For the option, "
            f"write `duetime --{name} VALUE run ...`. For the field, "
            f'write --payload \'{{"{name}": "VALUE"}}\''
        )


def _merged(payload: Any, fields: dict[str, str]) -> Any:
    if not fields:
        return payload
    if not isinstance(payload, dict):
        raise Invalid("--payload is not a JSON object, so flags can't add fields to it")
    if both := sorted(payload.keys() & fields):
        raise Invalid(f"{shown(both[0])} is both in --payload and a flag; keep one of them")
    return payload | fields
