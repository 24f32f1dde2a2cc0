"""`duetime run`, whose free flags become the payload."""

import re
from difflib import get_close_matches
from typing import Annotated, Any

import typer

from duetime.cli.fields import Fields, model_options
from duetime.cli.job_output import show_ticket
from duetime.cli.options import Wait, argument
from duetime.cli.session import Session
from duetime.core.errors import Invalid, shown
from duetime.core.models.jobs import JobRequest

_FLAG = re.compile(r"--(?P<name>\w[\w.-]*)(?:=(?P<value>.*))?", re.DOTALL)
_CONNECTION_FLAGS = ("path", "url", "agent", "tenant")
# The other options start with --job-, so that they take no more names away from payloads.
_UNPREFIXED = ("--payload", "--delay", "--time", "--max-attempts", "--idempotency-key")

# What people write when they mean a time option, matched against the field's name in lower case.
_MEANS_TIME = re.compile(r"at|when|eta|time|notbefore|(run|start|schedule)(d?at|dfor|on)(ms)?")
_MEANS_DELAY = re.compile(r"in|after|countdown|(run|start)(in|after)|delay(by|for|ms|\w+s)?")
_MEANS_SCHEDULE = re.compile(r"every|cron|cadence|rrule")
# These are ordinary payload fields too, so they count only with a value that looks like a time.
_MAY_MEAN_TIME = re.compile(
    r"on|for|due(at)?|later|schedule|(run|start)?(date)?(time)?|(send|fire|execute)(at|in|after)"
)
_LOOKS_LIKE_TIME = re.compile(
    r"\s*\+?(\d{4}-\d\d-\d\d|\d\d?:\d\d|\d{4,}\s*$|[\d.]+ ?(ms|[smhdw]|[ap]m)(\b|\d)"
    r"|[\d.]+ ?(sec|min|hour|hr|day|week)|today|tonight|tomorrow|noon)",
    re.IGNORECASE,
)


def _prefixed(flag: str) -> str:
    return flag if flag in _UNPREFIXED else flag.replace("--", "--job-")


@model_options(JobRequest, skip=["action"], rename=_prefixed)
def run(
    ctx: typer.Context,
    words: Annotated[list[str], argument("SERVICE ACTION [--FIELD VALUE]")],
    fields: Fields,
    wait: Wait = False,
) -> None:
    """Run an action now, after a delay, or at a time.

    Any other flag becomes a text field of the payload: --chat-key gives chatKey. So --path, --url,
    --agent and --tenant go before `run`.

    $ duetime run system echo --text hello --wait
    $ duetime run chat send --chat-key ctx_1 --time 2027-03-25T21:00:00+08:00
    $ duetime run memory flush --payload '{"sessionId": "s1"}' --delay 10m
    $ duetime run chat send --delay 1h --job-key hello:7 --job-tag user:7
    """
    names, flags = _split(words)
    if "/".join(names).count("/") != 1:
        raise Invalid(
            f"{shown(' '.join(names))} is not a service and an action; write `duetime run chat "
            "send`, and put quotes around a value with spaces"
        )
    for name, value in flags.items():
        _refuse_if_mistaken(name, value, has_time="delay" in fields or "time" in fields)
    session, payload = Session.of(ctx), _merged(fields.pop("payload", {}), flags)
    try:
        ticket = session.client.run("/".join(names), payload, **fields)
    except Invalid as error:
        # Here --timezone and --key would be payload fields.
        error.message = re.sub(r"give (timezone|key)\b", r"give --job-\1", error.message)
        raise
    show_ticket(session, ticket, wait)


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
        _refuse_if_connection_flag(name)
        if value is None and ((value := next(rest, None)) is None or _FLAG.fullmatch(value)):
            raise Invalid(f"--{name} needs a value; write --{name} VALUE or --{name}=VALUE")
        field = re.sub(r"(?<=.)[-_]+(.)", lambda found: found[1].upper(), name)
        if field in fields:
            raise Invalid(f"--{name} is given twice; for a list, use --payload")
        fields[field] = value
    return names, fields


def _refuse_if_connection_flag(name: str) -> None:
    if name in _CONNECTION_FLAGS:
        raise Invalid(
            f"after `run`, --{name} could be an option or a payload field. For the option, "
            f"write `duetime --{name} VALUE run ...`. For the field, "
            f'write --payload \'{{"{name}": "VALUE"}}\''
        )


def _refuse_if_mistaken(name: str, value: str, has_time: bool) -> None:
    """As a payload field, a mistaken time option would make the job run at once."""
    if meant := _option_meant(name.lower(), value, has_time):
        raise Invalid(
            f"{name} is not an option of `run`. Did you mean {meant}? "
            f'For a payload field, write --payload \'{{"{name}": "VALUE"}}\''
        )


def _option_meant(name: str, value: str, has_time: bool) -> str | None:
    if _MEANS_SCHEDULE.fullmatch(name):
        return "`duetime schedule set`"
    if name == "apikey" and value.startswith("dt_"):
        return "to set DUETIME_API_KEY"
    if get_close_matches(name, ["payload"], cutoff=0.85):
        return "--payload"
    if has_time:
        return None
    if _MEANS_TIME.fullmatch(name):
        return "--time"
    if _MEANS_DELAY.fullmatch(name):
        return "--delay"
    if not _LOOKS_LIKE_TIME.match(value):
        return None
    if misspelt := get_close_matches(name.removeprefix("job"), ["delay", "time"], 1, 0.75):
        return f"--{misspelt[0]}"
    return "--time or --delay" if _MAY_MEAN_TIME.fullmatch(name) else None


def _merged(payload: Any, fields: dict[str, str]) -> Any:
    if not fields:
        return payload
    if not isinstance(payload, dict):
        raise Invalid("--payload is not a JSON object, so flags can't add fields to it")
    if both := sorted(payload.keys() & fields):
        raise Invalid(f"{shown(both[0])} is both in --payload and a flag; keep one of them")
    return payload | fields
