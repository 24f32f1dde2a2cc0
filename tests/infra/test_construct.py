"""The construct in a user's own stack."""

import inspect
import re
from collections import Counter
from pathlib import Path

import pytest
from aws_cdk import CfnParameter, NestedStack, Stack
from aws_cdk import aws_apigatewayv2 as apigateway
from aws_cdk import aws_certificatemanager as acm
from aws_cdk import aws_events as events
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sqs as sqs
from aws_cdk import aws_stepfunctions as stepfunctions
from aws_cdk.assertions import Template as CdkTemplate

from duetime.cdk import Duetime
from duetime.core.errors import Invalid
from infra.context import Deployment
from tests.infra.stacks import FUNCTIONS, QUEUE, flat, synthesize

ARGUMENTS = inspect.signature(Duetime.__init__).parameters.keys() - {"self", "scope", "id"}


def function(scope, name):
    """Its handler is named as Duetime's are, so that `Template.function` finds it."""
    code, runtime = lambda_.Code.from_inline("pass"), lambda_.Runtime.NODEJS_22_X
    handler = f"functions.{name}.handler"
    return lambda_.Function(scope, name, code=code, runtime=runtime, handler=handler)


def test_every_setting_is_an_argument_and_every_argument_is_documented():
    page = (Path(__file__).parents[2] / "docs/add-to-a-cdk-app.md").read_text()
    settings_page = (Path(__file__).parents[2] / "docs/aws.md").read_text()
    assert Deployment.model_fields.keys() <= ARGUMENTS
    assert [name for name in ARGUMENTS if f"`{name}`" not in page + settings_page] == []


def test_installations_share_no_name_in_one_stack_or_across_stacks(shop):
    other = Stack(shop.node.root, "Other")
    for scope, id in ((shop, "Jobs"), (shop, "Mail"), (other, "Jobs")):
        Duetime(scope, id)
    names = Counter(name for stack in (shop, other) for name in synthesize(stack).names())
    assert len(names) > 75
    assert set(names.values()) == {1}


def test_a_long_or_nested_path_still_gives_names_that_fit(shop):
    nested = NestedStack(shop, "Background processing, for the whole shop")
    Duetime(nested, "The_scheduler of " + "very " * 20)
    functions = CdkTemplate.from_stack(nested).find_resources("AWS::Lambda::Function").values()
    names = [each["Properties"]["FunctionName"] for each in functions]
    assert [bool(re.fullmatch(r"[a-z0-9-]{1,64}", name)) for name in names] == [True] * 5


def test_targets_are_granted_and_listed(shop):
    queue = sqs.Queue(shop, "Orders", encryption=sqs.QueueEncryption.KMS)
    body = stepfunctions.DefinitionBody.from_chainable(stepfunctions.Pass(shop, "Pass"))
    machine = stepfunctions.StateMachine(shop, "Render", definition_body=body)
    duetime = Duetime(shop, "Jobs", targets=[queue, machine, events.EventBus(shop, "Bus"), QUEUE])
    duetime.add_target(function(shop, "mail"))
    template = synthesize(shop)
    listed = flat(template.environment("action_api")["DUETIME_TARGET_ARNS"]).split(",")
    orders, render, bus, by_arn, mail = listed
    (key,) = template.ids("KMS::Key")
    assert by_arn == QUEUE
    grants = {each for each in template.grants("worker") if each[0] != "scheduler:DeleteSchedule"}
    assert {grant for grant in grants if "<Jobs" not in grant[1]} == {
        ("sqs:SendMessage", orders),
        ("kms:Decrypt", f"<{key}>"),
        ("kms:GenerateDataKey", f"<{key}>"),
        ("states:StartExecution", render),
        ("events:DescribeEventBus", bus),
        ("events:PutEvents", bus),
        ("sqs:SendMessage", QUEUE),
        ("lambda:InvokeFunction", mail),
    }


def test_a_function_can_both_use_duetime_and_be_its_target(shop):
    mail = function(shop, "mail")
    Duetime(shop, "Jobs", targets=[mail]).grant_use(mail)
    CdkTemplate.from_stack(shop)  # Raises if the resources depend on each other in a circle.
    template = synthesize(shop)
    (api,), (key,) = template.ids("ApiGatewayV2::Api"), template.ids("SecretsManager::Secret")
    assert template.environment("mail") == {
        "DUETIME_URL": {"Fn::GetAtt": [api, "ApiEndpoint"]},
        "DUETIME_KEY_SECRET_ARN": {"Ref": key},
    }
    assert ("secretsmanager:GetSecretValue", f"<{key}>") in template.grants("mail")


def test_a_domain_serves_the_api_and_takes_its_callbacks(shop):
    certificate = acm.Certificate(shop, "Certificate", domain_name="jobs.example.com")
    domain = apigateway.DomainName(
        shop, "Domain", domain_name="jobs.example.com", certificate=certificate
    )
    Duetime(shop, "Jobs", domain=domain)
    template = synthesize(shop)
    mapping = template.one("ApiGatewayV2::ApiMapping")
    assert template.behind(mapping["DomainName"])["DomainName"] == "jobs.example.com"
    assert template.behind(mapping["Stage"]) == template.one("ApiGatewayV2::Stage")
    urls = {flat(template.environment(name)["DUETIME_PUBLIC_URL"]) for name in FUNCTIONS}
    assert urls == {f"https://{flat(mapping['DomainName'])}"}


def test_an_address_may_be_known_only_at_the_deploy(shop):
    email, host = (CfnParameter(shop, name).value_as_string for name in ("Email", "Host"))
    Duetime(shop, "Jobs", alarm_email=email, public_url=f"https://{host}")
    template = synthesize(shop)
    assert template.one("SNS::Subscription")["Endpoint"] == {"Ref": "Email"}
    assert flat(template.environment("worker")["DUETIME_PUBLIC_URL"]) == "https://<Host>"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"max_workers": 1}, "^max_workers: .* greater than or equal to 2"),
        ({"stage": "my stage"}, "^stage: .*my stage.* is not a stage name"),
        ({"public_url": "jobs.example.com"}, "^public_url: this is not a valid URL"),
        ({"domain": "jobs.example.com"}, "^domain: give an aws_apigatewayv2.DomainName"),
        ({"targets": QUEUE}, "^targets: give a list"),
        ({"targets": ["arn:aws:s3:::bucket"]}, "not the ARN of a function, queue"),
        ({"targets": [object()]}, "not a function, queue, state machine or bus"),
        ({"targets": [f"{QUEUE[:-5]}{n}" for n in range(60)]}, "over the limit of 2,500"),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(shop, arguments, cause):
    with pytest.raises(Invalid, match=cause):
        Duetime(shop, "Jobs", **arguments)


def test_two_of_one_stage_are_refused(shop):
    Duetime(shop, "Jobs", stage="live")
    with pytest.raises(Invalid, match="already has a Duetime of the stage live"):
        Duetime(shop, "Mail", stage=" Live")
