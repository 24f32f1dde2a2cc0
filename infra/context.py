"""A deployment's settings, read from the CDK context and checked before anything is built."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from duetime.core.errors import Invalid, shown
from duetime.core.models.base import AnyCase, parse
from duetime.core.models.targets import AwsTarget
from duetime.core.settings import Settings

DEFAULT_STAGE = "prod"
# To forget one of these on a later command line would strand jobs, so only cdk.json may set them.
_LASTING = ("DUETIME_SHARDS", "DUETIME_TABLE")
# A function's whole environment holds 4 KB.
_MAX_ARN_BYTES = 2500
_TARGET_TYPES = {
    "lambda": "lambda",
    "sqs": "sqs",
    "states": "stepfunctions",
    "events": "eventbridge",
}


def _shaped(pattern: str, what: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{shown(text)} is not {what}")
        return text

    return AfterValidator(check)


def _targets(given: object) -> list[AwsTarget]:
    """From a JSON list, or from text with commas or spaces between the ARNs."""
    text = ",".join(map(str, given)) if isinstance(given, list) else str(given)
    arns = dict.fromkeys(re.findall(r"[^,\s]+", text))
    if (size := len(",".join(arns))) > _MAX_ARN_BYTES:
        raise ValueError(
            f"{size:,} characters is over the limit of {_MAX_ARN_BYTES:,}; "
            "send several actions to one event bus, and route them from there"
        )
    return [_target(arn) for arn in arns]


def _target(arn: str) -> AwsTarget:
    service = "".join(arn.split(":")[2:3])
    if service not in _TARGET_TYPES:
        raise ValueError(f"{shown(arn)} is not the ARN of a function, queue, state machine or bus")
    try:
        return parse(AwsTarget, {"type": _TARGET_TYPES[service], "arn": arn})
    except Invalid as error:
        raise ValueError(str(error).removeprefix("arn: ")) from None


Stage = Annotated[
    str,
    AnyCase,
    _shaped(r"[a-z0-9][a-z0-9-]{0,19}", "a stage name; use 1 to 20 of a-z, 0-9 and -"),
]
Email = Annotated[str, _shaped(r"[^@\s,;<>]+@[^@\s,;<>]+\.[\w-]+", "one email address")]
TableName = Annotated[str, _shaped(r"[\w.-]{3,255}", "the name of a DynamoDB table")]


class _Saved(BaseModel):
    stages: dict[str, dict[str, Any]]


class Deployment(Settings):
    """The settings of any installation, and those that only AWS has."""

    model_config = ConfigDict(str_strip_whitespace=True)

    stage: Stage = Field(default=DEFAULT_STAGE, alias="DUETIME_STAGE")
    shards: int = Field(default=8, ge=1, le=64, alias="DUETIME_SHARDS")
    table: TableName | None = Field(default=None, alias="DUETIME_TABLE")
    targets: Annotated[list[AwsTarget], BeforeValidator(_targets)] = Field(
        default=[], alias="DUETIME_TARGET_ARNS"
    )
    # Half of a new account's concurrency, which leaves room for the API and the dispatcher.
    workers: int = Field(default=5, ge=2, le=1000, alias="DUETIME_MAX_WORKERS")
    api_rate: int = Field(default=500, ge=1, le=10_000, alias="DUETIME_API_RATE")
    alarm_email: Email | None = Field(default=None, alias="DUETIME_ALARM_EMAIL")

    @classmethod
    def of(cls, context: Mapping[str, Any]) -> Self:
        """The stage's settings under `stages` in cdk.json, overridden by any given with `-c`."""
        given = {name: value for name, value in context.items() if _meant_as_setting(name)}
        if lasting := [name for name in _LASTING if name in given]:
            raise Invalid(f"{lasting[0]}: set this in cdk.json, under context.stages.STAGE")
        stage = str(given.get("DUETIME_STAGE", "")).strip().lower() or DEFAULT_STAGE
        stages = parse(_Saved, {"stages": context.get("stages", {})}).stages
        saved = {name.lower(): terms for name, terms in stages.items()}.get(stage, {})
        settings = {**saved, **given, "DUETIME_STAGE": stage}
        _refuse_unknown(settings)
        return parse(cls, {k: v for k, v in settings.items() if v is not None and str(v).strip()})

    @property
    def name(self) -> str:
        """The stack's name, and the start of every other."""
        return f"duetime-{self.stage}"

    def environment(self) -> dict[str, str]:
        """What every function is told."""
        told = {*Settings.model_fields, "stage", "shards"}
        return {
            str(field.validation_alias): str(value).lower() if type(value) is bool else str(value)
            for name, field in Deployment.model_fields.items()
            if name in told and (value := getattr(self, name)) is not None
        }


def _meant_as_setting(name: str) -> bool:
    """CDK's own keys share the context. `-c stage=dev` must be refused, not deployed to prod."""
    return name.lower().startswith(("duetime", "scheduled")) or name.lower() == "stage"


def _refuse_unknown(names: Iterable[str]) -> None:
    known = [str(field.validation_alias) for field in Deployment.model_fields.values()]
    for name in names:
        if name not in known:
            (nearest,) = get_close_matches(name.upper(), known, 1, cutoff=0)
            raise Invalid(f"{shown(name)} is not a setting; did you mean {nearest}?")
