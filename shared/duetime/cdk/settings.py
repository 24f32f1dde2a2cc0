"""The settings of an installation on AWS, checked before anything is built."""

import re
from typing import Annotated, Any, Self

from aws_cdk import Token
from pydantic import AfterValidator, ConfigDict, Field

from duetime.core.errors import Invalid, shown
from duetime.core.models.base import AnyCase, parse
from duetime.core.settings import Settings

DEFAULT_STAGE = "prod"
# With "duetime-" and "-schedule-api" around it, a stage must fit a function's 64-character name.
MAX_STAGE_LENGTH = 40


def matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{shown(text)} is not {expected}")
        return text

    return AfterValidator(check)


Stage = Annotated[
    str,
    AnyCase,
    matching(
        rf"(?!-)[a-z0-9-]{{1,{MAX_STAGE_LENGTH}}}",
        f"a stage name; use 1 to {MAX_STAGE_LENGTH} of a-z, 0-9 and -",
    ),
]
Email = Annotated[str, matching(r"[^@\s,;<>]+@[^@\s,;<>]+\.[\w-]+", "one email address")]


class CloudSettings(Settings):
    """The settings of any installation, and those that only AWS has."""

    model_config = ConfigDict(str_strip_whitespace=True)

    stage: Stage = Field(default=DEFAULT_STAGE, alias="DUETIME_STAGE")
    shards: int = Field(default=8, ge=1, le=64, alias="DUETIME_SHARDS")
    # A new account may run only ten functions at once, and start 100 a second. These defaults give
    # seven to the workers, with those of the overflow queue, and one to the dispatcher. The rest
    # are enough to refuse strangers at the API's whole rate.
    max_workers: int = Field(default=5, ge=2, le=1000, alias="DUETIME_MAX_WORKERS")
    api_rate: int = Field(default=60, ge=1, le=10_000, alias="DUETIME_API_RATE")
    api_burst: int | None = Field(default=None, ge=1, le=5000, alias="DUETIME_API_BURST")
    # A new table takes 4,000 as it is.
    warm_writes: int | None = Field(default=None, ge=4000, alias="DUETIME_WARM_WRITES")
    alarm_email: Email | None = Field(default=None, alias="DUETIME_ALARM_EMAIL")

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        """From the construct's arguments, which errors name. None stands for the default."""
        # A token has no value until the deploy, so it can't be checked.
        tokens = {
            name: arguments.pop(name)
            for name in ("alarm_email", "public_url")
            if Token.is_unresolved(arguments[name] or "")
        }
        names = {str(cls.model_fields[name].validation_alias): name for name in arguments}
        given = {alias: arguments[n] for alias, n in names.items() if arguments[n] is not None}
        try:
            return parse(cls, given).model_copy(update=tokens)
        except Invalid as error:
            alias, _, cause = str(error).partition(": ")
            raise Invalid(f"{names[alias]}: {cause}") from None

    @property
    def name(self) -> str:
        """What the name of each resource starts with."""
        return f"duetime-{self.stage}"

    def environment(self) -> dict[str, str]:
        """The settings that the functions read, as environment variables."""
        read_at_runtime = {*Settings.model_fields, "stage", "shards"}
        return {
            str(field.validation_alias): str(value).lower() if type(value) is bool else str(value)
            for name, field in CloudSettings.model_fields.items()
            if name in read_at_runtime and (value := getattr(self, name)) is not None
        }
