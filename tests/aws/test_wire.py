"""The README's story with nothing simulated: botocore, plain moto, threads, a socket, real time."""

import json
import logging
import os
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from unittest.mock import patch

import boto3
import pytest
from standardwebhooks import Webhook

from tests.worlds.cloud.wire import on_moto
from tests.worlds.world import OPERATOR_KEY, User

CONTEXT = SimpleNamespace(aws_request_id="1", get_remaining_time_in_millis=lambda: 900_000)


@pytest.fixture
def receiver(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append(
                (self.rfile.read(int(self.headers["Content-Length"])), self.headers)
            )
            self.send_response(204)
            self.end_headers()

    # On AWS no action may reach a loopback address, so this test's own passes for a public one.
    monkeypatch.setattr("duetime.core.addresses.is_public", lambda address: address == "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def functions(stack):
    log = logging.getLogger("duetime")
    with on_moto(stack) as settings, patch.multiple(log, handlers=[], propagate=True, level=0):
        loaded = {}
        for name, function in stack.functions.items():
            with patch.dict(os.environ, function["Environment"]["Variables"] | settings):
                loaded[name] = runpy.run_module(f"functions.{name}")
        yield {name: module["handler"] for name, module in loaded.items()}
        worker = loaded["worker"]["worker"]
        worker.loop.run_until_complete(worker.engine.targets["http"].close())
        worker.loop.close()


def test_a_delayed_action_and_a_schedule_reach_a_real_receiver(stack, functions, receiver):
    def handle(event):
        _, name = stack.route(event["requestContext"]["http"]["method"], event["rawPath"])
        return functions[name](event, CONTEXT)

    operator = User(SimpleNamespace(handle=handle), OPERATOR_KEY)
    target = {"type": "http", "url": f"http://127.0.0.1:{receiver.server_port}/hook"}
    webhook = Webhook(operator.action(target=target)["signingSecret"])
    later = operator.post("/service/chat/send", text="tomorrow", delay="1d")["jobId"]
    assert [e["Name"] for e in boto3.client("scheduler").list_schedules()["Schedules"]] == [later]
    operator.post(f"/jobs/{later}/cancel")
    assert boto3.client("scheduler").list_schedules()["Schedules"] == []
    operator.post("/service/chat/send", text="tonight", delay="1s")
    terms = {"every": "1s", "maxRuns": 2, "missed": "all", "overlap": "allow"}
    operator.put("/schedules/pulse", action="chat/send", payload={"text": "beat"}, **terms)
    assert functions["dispatch"]({}, CONTEXT)["claimed"] == 2
    assert operator.get("/health") == {"status": "ok"}

    sqs = boto3.client("sqs")
    url = stack.functions["worker"]["Environment"]["Variables"]["DUETIME_QUEUE_URL"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["QueueArn"]
    while len(receiver.calls) < 3:
        (message,) = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20)["Messages"]
        record = {"messageId": message["MessageId"], "body": message["Body"], "eventSourceARN": arn}
        event = {"Records": [record]}
        assert functions["worker"](event, CONTEXT) == {"batchItemFailures": []}

    texts = [webhook.verify(body, dict(headers))["text"] for body, headers in receiver.calls]
    assert sorted(texts) == ["beat", "beat", "tonight"]
    done = operator.get("/jobs?status=succeeded")["items"]
    assert [job["attempts"][0]["httpStatus"] for job in done] == [204] * 3, json.dumps(done)
