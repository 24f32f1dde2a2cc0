"""Jobs delivered to moto's services, from either runtime."""

import json

import boto3
import pytest
from moto import mock_aws
from moto.awslambda.models import LambdaBackend

from tests.worlds.world import User

FUNCTION = "arn:aws:lambda:us-east-1:123456789012:function:target"
QUEUE = "arn:aws:sqs:us-east-1:123456789012:target"
MACHINE = "arn:aws:states:us-east-1:123456789012:stateMachine:target"
BUS = "arn:aws:events:us-east-1:123456789012:event-bus/target"
PAYLOAD = {"text": "naïve 😀", "ratio": 0.1, "empty": "", "nothing": None}

pytestmark = pytest.mark.usefixtures("moto")


@pytest.fixture
def moto(world):
    world.restart(DUETIME_TARGET_ARNS=",".join([FUNCTION, QUEUE, MACHINE, BUS]))
    with mock_aws():
        yield


@pytest.fixture
def function(monkeypatch):
    """The events that the function gets. It fails the first time. moto's own need Docker."""
    events = []

    def invoke(self, name, qualifier, body, headers, response_headers):
        events.append(json.loads(body))
        if len(events) > 1:
            return b'{"sent": true}'
        response_headers["x-amz-function-error"] = "Unhandled"
        return b'{"errorType": "TimeoutError", "errorMessage": "the chat is down"}'

    monkeypatch.setattr(LambdaBackend, "invoke", invoke)
    return events


def run(world, kind, arn, **terms):
    world.action(target={"type": kind, "arn": arn}, **terms)
    job_id = world.post("/jobs", action="chat/send", payload=PAYLOAD, delay="5s")["jobId"]
    world.advance("5s")
    return job_id


def received(queue_url):
    reply = boto3.client("sqs").receive_message(QueueUrl=queue_url, MaxNumberOfMessages=10)
    return [json.loads(message["Body"]) for message in reply.get("Messages", [])]


def test_a_function_that_raises_is_tried_again(world, function):
    job_id = run(world, "lambda", FUNCTION)
    world.advance("10s")
    assert [(e["jobId"], e["attempt"], e["payload"]) for e in function] == [
        (job_id, 1, PAYLOAD),
        (job_id, 2, PAYLOAD),
    ]
    first, second = world.job(job_id)["attempts"]
    assert first["error"] == "TimeoutError: the chat is down"
    assert (second["outcome"], second["response"]) == ("succeeded", '{"sent": true}')


def test_a_queue_gets_the_envelope(world):
    url = boto3.client("sqs").create_queue(QueueName="target")["QueueUrl"]
    job_id = run(world, "sqs", QUEUE)
    assert received(url) == [
        {
            "jobId": job_id,
            "tenantId": "default",
            "action": "chat/send",
            "attempt": 1,
            "scheduledFor": world.now,
            "scheduleId": None,
            "payload": PAYLOAD,
        }
    ]
    assert world.job(job_id)["status"] == "succeeded"


@pytest.mark.parametrize(
    ("kind", "arn"), [("sqs", QUEUE), ("stepfunctions", MACHINE), ("eventbridge", BUS)]
)
def test_a_target_that_is_gone_fails_the_job_at_once(world, kind, arn):
    job = world.job(run(world, kind, arn))
    assert (job["status"], len(job["attempts"])) == ("failed", 1)
    assert "does not exist" in job["error"].lower()


def test_a_rule_on_the_bus_can_match_the_action(world):
    sqs, events = boto3.client("sqs"), boto3.client("events")
    url = sqs.create_queue(QueueName="target")["QueueUrl"]
    events.create_event_bus(Name="target")
    pattern = json.dumps({"source": ["duetime"], "detail-type": ["chat/send"]})
    events.put_rule(Name="chat", EventBusName="target", EventPattern=pattern)
    events.put_targets(Rule="chat", EventBusName="target", Targets=[{"Id": "q", "Arn": QUEUE}])
    job_id = run(world, "eventbridge", BUS)
    (event,) = received(url)
    assert (event["detail"]["jobId"], event["detail"]["payload"]) == (job_id, PAYLOAD)
    assert world.job(job_id)["status"] == "succeeded"


def test_a_state_machine_completes_its_job_by_callback(world):
    states = boto3.client("stepfunctions")
    definition = json.dumps({"StartAt": "Done", "States": {"Done": {"Type": "Succeed"}}})
    role = "arn:aws:iam::123456789012:role/machine"
    states.create_state_machine(name="target", definition=definition, roleArn=role)
    job_id = run(world, "stepfunctions", MACHINE, completion="callback")
    assert world.job(job_id)["status"] == "running"

    (execution,) = states.list_executions(stateMachineArn=MACHINE)["executions"]
    assert execution["name"] == f"{job_id}-1"
    started = states.describe_execution(executionArn=execution["executionArn"])
    callback = json.loads(started["input"])["callback"]
    User(world, callback["token"]).post(f"{callback['url']}/complete", historyId="h1")
    job = world.job(job_id)
    assert (job["status"], job["historyId"]) == ("succeeded", "h1")
