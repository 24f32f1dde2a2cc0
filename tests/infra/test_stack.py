import asyncio
import json
import re

import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError

from duetime.api.routes import ACTION_ROUTES, ADMIN_ROUTES, SCHEDULE_ROUTES
from duetime.core.errors import Invalid
from duetime.core.limits import MAX_TIMEOUT_SECONDS
from duetime.core.settings import Settings
from duetime.targets.aws import aws_targets
from infra.app import template
from tests.infra.stacks import BUS, EVERY_OPTION, FUNCTIONS, LAMBDA, MACHINE, QUEUE, Template, flat
from tests.targets.test_aws import delivery


def test_the_table_outlives_mistakes(plain):
    (name,) = plain.ids("DynamoDB::Table")
    resource, table = plain.resources[name], plain.one("DynamoDB::Table")
    assert resource["DeletionPolicy"] == resource["UpdateReplacePolicy"] == "Retain"
    assert table["DeletionProtectionEnabled"]
    assert table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]


def test_a_restored_table_takes_the_place_of_the_stacks_own(full):
    assert full.all("DynamoDB::Table") == []
    for name in FUNCTIONS:
        assert full.environment(name)["DUETIME_TABLE"] == "restored"
        tables = [arn for action, arn in full.grants(name) if action.startswith("dynamodb:")]
        assert tables
        assert all(re.search(r":table/restored(/index/\w+)?$", arn) for arn in tables)


def event_source(stack, queue):
    mappings = stack.all("Lambda::EventSourceMapping")
    by_queue = {stack.behind(each["EventSourceArn"])["QueueName"]: each for each in mappings}
    return by_queue[f"duetime-prod-{queue}"]


@pytest.mark.parametrize("name", ["wakeups", "overflow"])
def test_wakeups_are_encrypted_and_end_in_a_dead_letter_queue(plain, name):
    assert all(queue["SqsManagedSseEnabled"] for queue in plain.all("SQS::Queue"))
    mapping = event_source(plain, name)
    queue, worker = plain.behind(mapping["EventSourceArn"]), plain.behind(mapping["FunctionName"])
    dead_letters = plain.behind(queue["RedrivePolicy"]["deadLetterTargetArn"])
    assert dead_letters["QueueName"] == "duetime-prod-dead-letters"
    assert worker == plain.function("worker")
    assert queue["VisibilityTimeout"] >= worker["Timeout"] > MAX_TIMEOUT_SECONDS
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert "MaximumBatchingWindowInSeconds" not in mapping


def test_a_new_accounts_concurrency_is_enough(plain):
    """It runs ten functions at once, and starts a hundred a second."""
    workers = event_source(plain, "wakeups")["ScalingConfig"]["MaximumConcurrency"]
    stage = plain.one("ApiGatewayV2::Stage")
    api = stage["DefaultRouteSettings"]
    assert "ReservedConcurrentExecutions" not in json.dumps(plain.body)
    assert workers + 1 + api["ThrottlingBurstLimit"] <= 10
    routes = {route["RouteKey"] for route in plain.all("ApiGatewayV2::Route")}
    assert routes == {"$default", *stage["RouteSettings"]}
    assert (
        sum(each["ThrottlingRateLimit"] for each in (api, *stage["RouteSettings"].values())) == 60
    )
    for queue in ("overflow", "entries"):
        assert event_source(plain, queue)["ScalingConfig"] == {"MaximumConcurrency": 2}


def test_only_the_worker_may_wake_itself_without_end(plain):
    loops = {name: plain.function(name).get("RecursiveLoop") for name in FUNCTIONS}
    assert loops == dict.fromkeys(FUNCTIONS) | {"worker": "Allow"}


def test_warm_writes_reach_the_table_and_every_index(plain):
    table = Template(template(DUETIME_WARM_WRITES=9000)).one("DynamoDB::Table")
    for part in (table, *table["GlobalSecondaryIndexes"]):
        assert part["WarmThroughput"] == {"WriteUnitsPerSecond": 9000}
    assert "WarmThroughput" not in json.dumps(plain.body)
    with pytest.raises(Invalid, match="a table that the stack doesn't own"):
        template(DUETIME_WARM_WRITES=9000, DUETIME_TABLE="restored")


def test_settings_reach_every_function_as_it_reads_them(full):
    for name in FUNCTIONS:
        assert Settings.read(full.environment(name)) == Settings.read(EVERY_OPTION)
        assert full.environment(name)["DUETIME_SHARDS"] == "16"


def test_callbacks_go_to_the_apis_own_url_by_default(plain):
    (api,) = plain.ids("ApiGatewayV2::Api")
    url = plain.environment("worker")["DUETIME_PUBLIC_URL"]
    assert url == plain.body["Outputs"]["ApiUrl"]["Value"] == {"Fn::GetAtt": [api, "ApiEndpoint"]}


def test_the_rule_ticks_at_the_interval(plain, full):
    for stack, rate in ((plain, "rate(1 minute)"), (full, "rate(10 minutes)")):
        rule = stack.one("Events::Rule")
        assert rule["ScheduleExpression"] == rate
        assert [stack.behind(t["Arn"]) for t in rule["Targets"]] == [stack.function("dispatch")]


def test_the_api_is_throttled_and_logged(plain, full):
    for stack, rate, burst in ((plain, 16, 4), (full, 0.267, 7)):
        stage = stack.one("ApiGatewayV2::Stage")
        limits = {"ThrottlingRateLimit": rate, "ThrottlingBurstLimit": burst}
        assert stage["RouteSettings"]["ANY /jobs"] == limits
        assert "$context.requestId" in stage["AccessLogSettings"]["Format"]
    assert [group["RetentionInDays"] for group in plain.all("Logs::LogGroup")] == [30] * 6


def test_the_stage_is_made_after_the_routes_that_it_names(plain):
    (stage,) = plain.ids("ApiGatewayV2::Stage")
    assert {*plain.resources[stage]["DependsOn"]} >= {*plain.ids("ApiGatewayV2::Route")}


def served_by(stack, path):
    """The function that API Gateway picks for a path, whatever the method."""
    routes = {route["RouteKey"]: route for route in stack.all("ApiGatewayV2::Route")}
    keys = [key for key in routes if re.fullmatch(key.replace("{proxy+}", ".+"), f"ANY {path}")]
    (key,) = keys or ["$default"]
    integration = stack.behind(routes[key]["Target"]["Fn::Join"][1][1])
    assert integration["PayloadFormatVersion"] == "2.0"
    return stack.behind(integration["IntegrationUri"])


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("action_api", [route.path for route in ACTION_ROUTES]),
        ("schedule_api", [route.path for route in SCHEDULE_ROUTES]),
        ("admin_api", [route.path for route in ADMIN_ROUTES]),
        ("admin_api", ["/", "/openapi.json", "/console", "/console/jobs"]),
    ],
)
def test_each_route_reaches_the_function_that_has_it(plain, name, paths):
    assert [path for path in paths if served_by(plain, path) != plain.function(name)] == []


def test_each_function_may_be_invoked_only_by_its_own_source(plain):
    (api,), (rule,) = plain.ids("ApiGatewayV2::Api"), plain.ids("Events::Rule")
    sources = {
        plain.behind(each["FunctionName"])["Handler"]: flat(each["SourceArn"]).split(">:")[-1]
        for each in plain.all("Lambda::Permission")
    }
    expected = dict.fromkeys(FUNCTIONS[:3], f"<{api}>/*") | {"dispatch": f"<{rule}>"}
    assert sources == {f"functions.{name}.handler": arn for name, arn in expected.items()}


def test_each_role_has_only_what_its_function_does(plain):
    items = ("BatchGetItem", "PutItem", "UpdateItem", "DeleteItem")
    shared = {"logs:CreateLogStream", "logs:PutLogEvents", "sqs:SendMessage"}
    shared |= {f"dynamodb:{action}" for action in items}
    api = {"dynamodb:Query", "secretsmanager:GetSecretValue"}
    entries = {"scheduler:CreateSchedule", "scheduler:DeleteSchedule", "iam:PassRole"}
    reading = {"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"}
    assert {name: {action for action, _ in plain.grants(name)} ^ shared for name in FUNCTIONS} == {
        "action_api": api | entries,
        "schedule_api": api,
        "admin_api": api | entries,
        "dispatch": {"dynamodb:Query", *reading},
        "worker": {"dynamodb:Query", "scheduler:DeleteSchedule", *reading},
    }
    assert not any("ManagedPolicyArns" in role for role in plain.all("IAM::Role"))


def test_only_the_worker_may_call_targets_and_only_those_listed(full):
    outside = {name: {g for g in full.grants(name) if "eu-west-1" in g[1]} for name in FUNCTIONS}
    assert outside.pop("worker") == {
        ("lambda:InvokeFunction", LAMBDA),
        ("sqs:SendMessage", QUEUE),
        ("states:StartExecution", MACHINE),
        ("states:StartExecution", f"{MACHINE}2"),
        ("events:DescribeEventBus", BUS),
        ("events:PutEvents", BUS),
    }
    assert not any(outside.values())
    for name in ("action_api", "admin_api"):
        granted = full.environment(name)["DUETIME_TARGET_ARNS"]
        assert granted.split(",") == EVERY_OPTION["DUETIME_TARGET_ARNS"]


@pytest.mark.parametrize(
    ("kind", "arn"),
    [("lambda", LAMBDA), ("sqs", QUEUE), ("stepfunctions", MACHINE), ("eventbridge", BUS)],
)
def test_the_worker_may_make_each_call_that_a_sender_makes(full, monkeypatch, kind, arn):
    needed = set()

    def refuse(client, operation, request):
        action = {"Invoke": "InvokeFunction"}.get(operation, operation)
        needed.add((f"{client.meta.service_model.signing_name}:{action}", arn))
        error = {"Code": "AccessDenied", "Message": ""}
        reply = {"HTTPStatusCode": 403, "HTTPHeaders": {}}
        raise ClientError({"Error": error, "ResponseMetadata": reply}, operation)

    monkeypatch.setattr(BaseClient, "_make_api_call", refuse)
    asyncio.run(aws_targets()[kind](delivery(kind, arn)))
    assert needed == {grant for grant in full.grants("worker") if grant[1] == arn}


def test_a_state_machines_alias_is_granted_as_a_condition(full):
    (grant,) = (each for each in full.statements("worker") if each["Resource"] == f"{MACHINE}2")
    qualifier = {"states:StateMachineQualifier": "live"}
    assert grant["Condition"] == {"ForAnyValue:StringEquals": qualifier}


def test_only_the_stacks_own_entries_can_use_the_scheduler_role(plain):
    role = plain.behind(plain.environment("action_api")["DUETIME_SCHEDULER_ROLE_ARN"])
    (trust,) = role["AssumeRolePolicyDocument"]["Statement"]
    group = plain.behind(trust["Condition"]["StringEquals"]["aws:SourceArn"])
    assert group["Name"] == plain.environment("action_api")["DUETIME_SCHEDULE_GROUP"]


def test_two_stages_share_no_name(plain, full):
    assert len(plain.names()) > 25
    assert plain.names() & full.names() == set()
    assert "prod" not in json.dumps(full.body)


def test_a_deploy_prints_where_to_go_next_but_not_the_key(plain):
    outputs = {name: flat(each["Value"]) for name, each in plain.body["Outputs"].items()}
    assert outputs["ConsoleUrl"] == f"{outputs['ApiUrl']}/console"
    assert f"--secret-id {outputs['OperatorKeyArn']} " in outputs["OperatorKeyCommand"]
    assert "resolve:secretsmanager" not in json.dumps(plain.body)
