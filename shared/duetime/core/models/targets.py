"""Where an action's deliveries go."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from duetime.core.errors import shown
from duetime.core.models.base import FewKeys, FieldError, Request
from duetime.core.redaction import HIDDEN

_RESERVED_HEADER = re.compile(
    r"webhook-.*|duetime-.*|host|content-length|transfer-encoding|connection|upgrade|expect", re.I
)


def checked_url(url: str) -> str:
    """Errors leave the URL out, as it may hold credentials."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("this is not a valid URL; write it like https://example.com/hook")
    return url


def _checked_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]{1,128}", name, re.ASCII):
            told = shown(re.sub(r"(?s)(?<=[:=]).+", HIDDEN, name))  # It may be a whole header line.
            raise ValueError(f"{told} is not a header name; use letters, digits and -")
        if _RESERVED_HEADER.fullmatch(name):
            raise ValueError(f"Duetime sets the header {shown(name)} itself; remove it")
        if len(value) > 4096 or not value.strip().isprintable():
            raise ValueError(f"the value of {name} must be one line of at most 4,096 characters")
    return {name: value.strip() for name, value in headers.items()}


class HttpTarget(Request):
    type: Literal["http"]
    url: Annotated[str, Field(max_length=4096), AfterValidator(checked_url)]
    method: Annotated[
        Literal["POST", "PUT", "PATCH", "DELETE", "GET"],
        BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word),
    ] = "POST"
    headers: Annotated[
        dict[str, str], Field(max_length=20), FewKeys, AfterValidator(_checked_headers)
    ] = {}

    @model_validator(mode="after")
    def _one_credential(self) -> Self:
        if "@" in urlsplit(self.url).netloc and "authorization" in map(str.lower, self.headers):
            raise FieldError("url", "give credentials in the URL or in Authorization, not both")
        return self

    def redacted(self) -> Self:
        parts = urlsplit(self.url)
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        return self.model_copy(
            update={"url": origin, "headers": dict.fromkeys(self.headers, HIDDEN)}
        )


_ARN_SHAPES = {
    "lambda": ("lambda", r"function:[\w-]{1,64}(:[\w$-]{1,128})?", "function:NAME"),
    "sqs": ("sqs", r"[\w-]{1,80}(\.fifo)?", "NAME"),
    "stepfunctions": ("states", r"stateMachine:[\w.-]{1,80}(:[\w.-]{1,80})?", "stateMachine:NAME"),
    "eventbridge": ("events", r"event-bus/[\w.-]{1,256}", "event-bus/NAME"),
}


class AwsTarget(Request):
    type: Literal["lambda", "sqs", "stepfunctions", "eventbridge"]
    arn: Annotated[str, AfterValidator(str.strip)]

    @model_validator(mode="after")
    def _arn_fits_type(self) -> Self:
        service, resource, example = _ARN_SHAPES[self.type]
        shape = rf"arn:aws[a-z-]*:{service}:[a-z0-9-]{{1,30}}:\d{{12}}:{resource}"
        if not re.fullmatch(shape, self.arn, re.ASCII):
            told = "a URL" if "://" in self.arn else shown(self.arn)
            raise FieldError(
                "arn",
                f"{told} is not the ARN of a {self.type} target; "
                f"write arn:aws:{service}:REGION:ACCOUNT:{example}",
            )
        return self


class PythonTarget(Request):
    """Set by `duetime serve --handler` alone. The stored name is never imported."""

    type: Literal["python"]
    handler: str


class EchoTarget(Request):
    type: Literal["echo"]


def _with_plain_type(target: object) -> object:
    if not isinstance(target, dict):
        return target
    kind = target.get("type")
    if not isinstance(kind, str) or (kind := kind.strip().lower()) not in ("http", *_ARN_SHAPES):
        told = shown(kind) if isinstance(kind, str) and kind.isalpha() else "the value"
        raise ValueError(f'{told} is not a type; give "type": http, {", ".join(_ARN_SHAPES)}')
    return target | {"type": kind}


SettableTarget = Annotated[
    HttpTarget | AwsTarget, Field(discriminator="type"), BeforeValidator(_with_plain_type)
]
Target = Annotated[HttpTarget | AwsTarget | PythonTarget | EchoTarget, Field(discriminator="type")]
