"""A stage's settings, read from the CDK context."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field

from duetime.cdk.settings import DEFAULT_STAGE, CloudSettings, matching
from duetime.cdk.targets import check_arn, check_list_length
from duetime.core.errors import Invalid, shown
from duetime.core.models.base import parse

# To forget one of these on a later command line would strand jobs, so only cdk.json may set them.
_ONLY_IN_CDK_JSON = ("DUETIME_SHARDS", "DUETIME_TABLE")


def _target_arns(given: object) -> list[str]:
    """From a JSON list, or from text with commas or spaces between the ARNs."""
    text = ",".join(map(str, given)) if isinstance(given, list) else str(given)
    arns = list(dict.fromkeys(re.findall(r"[^,\s]+", text)))
    try:
        check_list_length(arns)
        for arn in arns:
            check_arn(arn)
    except Invalid as error:
        raise ValueError(str(error)) from None
    return arns


TableName = Annotated[str, matching(r"[\w.-]{3,255}", "the name of a DynamoDB table")]


class _CdkJson(BaseModel):
    stages: dict[str, dict[str, Any]]


class Deployment(CloudSettings):
    """The construct's arguments, with a table and targets given as text."""

    table: TableName | None = Field(default=None, alias="DUETIME_TABLE")
    targets: Annotated[list[str], BeforeValidator(_target_arns)] = Field(
        default=[], alias="DUETIME_TARGET_ARNS"
    )

    @classmethod
    def from_context(cls, context: Mapping[str, Any]) -> Self:
        """The stage's settings under `stages` in cdk.json, overridden by any given with `-c`."""
        given = {name: value for name, value in context.items() if _looks_like_setting(name)}
        if misplaced := [name for name in _ONLY_IN_CDK_JSON if name in given]:
            raise Invalid(f"{misplaced[0]}: set this in cdk.json, under context.stages.STAGE")
        stage = str(given.get("DUETIME_STAGE", "")).strip().lower() or DEFAULT_STAGE
        stages = parse(_CdkJson, {"stages": context.get("stages", {})}).stages
        saved = {name.lower(): values for name, values in stages.items()}.get(stage, {})
        settings = {**saved, **given, "DUETIME_STAGE": stage}
        _refuse_unknown(settings)
        return parse(cls, {k: v for k, v in settings.items() if v is not None and str(v).strip()})


def _looks_like_setting(name: str) -> bool:
    """CDK's own keys share the context. `-c stage=dev` must be refused, not deployed to prod."""
    return name.lower().startswith(("duetime", "scheduled")) or name.lower() == "stage"


def _refuse_unknown(names: Iterable[str]) -> None:
    known = [str(field.validation_alias) for field in Deployment.model_fields.values()]
    for name in names:
        if name not in known:
            (nearest,) = get_close_matches(name.upper(), known, 1, cutoff=0)
            raise Invalid(f"{shown(name)} is not a setting; did you mean {nearest}?")
