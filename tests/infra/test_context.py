import json
from pathlib import Path

import pytest

from duetime.core.errors import Invalid
from infra.context import Deployment
from tests.infra.stacks import LAMBDA, QUEUE

ROOT = Path(__file__).parents[2]


def test_the_shipped_context_gives_the_defaults():
    context = json.loads((ROOT / "cdk.json").read_text())["context"]
    assert Deployment.from_context(context).model_dump() == Deployment().model_dump()


def test_each_stage_has_its_own_settings_and_the_command_line_wins():
    stages = {"prod": {"DUETIME_SHARDS": 32}, "Dev": {"DUETIME_API_RATE": 5, "DUETIME_SHARDS": 2}}
    dev = Deployment.from_context(
        {"stages": stages, "DUETIME_STAGE": " DEV ", "DUETIME_API_RATE": "9"}
    )
    assert (dev.name, dev.shards, dev.api_rate) == ("duetime-dev", 2, 9)
    assert Deployment.from_context({"stages": stages}).shards == 32


@pytest.mark.parametrize(
    "arns", [[LAMBDA, QUEUE], f"{LAMBDA},{QUEUE}", f" {LAMBDA},\r\n {QUEUE}, {LAMBDA},"]
)
def test_target_arns_are_read_however_they_are_listed(arns):
    targets = Deployment.from_context({"DUETIME_TARGET_ARNS": arns}).targets
    assert targets == [LAMBDA, QUEUE]


def test_cdks_own_context_and_blank_settings_are_ignored():
    context = {"@aws-cdk/core:flag": True, "aws:cdk:x": 1, "DUETIME_ALARM_EMAIL": " "}
    assert Deployment.from_context(context).alarm_email is None


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ({"stage": "dev"}, "did you mean DUETIME_STAGE"),
        ({"duetime_stage": "dev"}, "did you mean DUETIME_STAGE"),
        ({"DUETIME_ALARM_MAIL": "a@example.com"}, "did you mean DUETIME_ALARM_EMAIL"),
        ({"DUETIME_RETENTION_DAY": "3"}, "did you mean DUETIME_RETENTION_DAYS"),
        ({"DUETIME_STAGE": "my stage"}, "my stage.* is not a stage name"),
        ({"DUETIME_ALARM_EMAIL": "a@example.com,b@example.com"}, "not one email address"),
        ({"DUETIME_MAX_WORKERS": "1"}, "DUETIME_MAX_WORKERS: .* greater than or equal to 2"),
        ({"SCHEDULED_UPDATES_DISPATCH_INTERVAL_MINUTES": "11"}, "less than or equal to 10"),
        ({"SCHEDULED_UPDATES_ENABLED": "maybe"}, "SCHEDULED_UPDATES_ENABLED: .*maybe"),
        ({"DUETIME_PUBLIC_URL": "jobs.example.com"}, "not a valid URL"),
        ({"DUETIME_TARGET_ARNS": "*"}, "not the ARN of a function, queue"),
        ({"DUETIME_TARGET_ARNS": "arn:aws:sqs:eu-west-1:123456789012:*"}, "ACCOUNT:NAME"),
        ({"DUETIME_TARGET_ARNS": [f"{LAMBDA}{n}" for n in range(50)]}, "over the limit of 2,500"),
        ({"DUETIME_SHARDS": "16"}, "set this in cdk.json"),
        ({"DUETIME_TABLE": "restored"}, "set this in cdk.json"),
        ({"stages": {"prod": {"DUETIME_TABLE": "arn:aws:dynamodb"}}}, "not the name of a"),
        ({"stages": {"DUETIME_SHARDS": 16}}, "stages.DUETIME_SHARDS"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(context, cause):
    with pytest.raises(Invalid, match=cause):
        Deployment.from_context(context)


def test_every_setting_is_documented():
    manual = (ROOT / "docs/aws.md").read_text()
    names = [str(field.validation_alias) for field in Deployment.model_fields.values()]
    assert [name for name in names if f"`{name}`" not in manual] == []
