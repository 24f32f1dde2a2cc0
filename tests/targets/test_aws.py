"""The senders against a stand-in for AWS on loopback, which can answer as moto never does."""

import asyncio
import errno
import json
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import botocore.session
import pytest
from msgspec.structs import replace

from duetime.core.bodies import payload_limit
from duetime.core.limits import MAX_ATTEMPTS, MAX_RESPONSE_BYTES
from duetime.core.records.actions import Target
from duetime.core.records.jobs import Attempt
from duetime.service.delivery import Callback
from duetime.targets.aws import aws_targets
from tests.targets.wire import delivery_to

ARNS = {
    "lambda": "arn:aws:lambda:eu-west-3:123456789012:function:send:live",
    "sqs": "arn:aws:sqs:eu-west-3:123456789012:orders",
    "stepfunctions": "arn:aws:states:eu-west-3:123456789012:stateMachine:render",
    "eventbridge": "arn:aws:events:eu-west-3:123456789012:event-bus/default",
}
JOB_ID = "sched_0123456789abcdef"
CALLBACK = Callback("https://duetime.example/callbacks/default/job", "the-callback-token")
HANG_UP = None
FUNCTION_ERROR = ("X-Amz-Function-Error", "Unhandled")


class Answer(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


def refusal(code, status):
    body = {"__type": code, "message": "about account 123456789012"}
    return Answer(body, status, [("x-amzn-ErrorType", code)])


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["X-Amz-Target"] == "AWSEvents.DescribeEventBus":
            answer = refusal("AccessDeniedException", 400)  # Which must not stop the event.
        else:
            self.server.requests.append((self.headers, body))
            answer = self.server.answer
        if (answer := answer() if callable(answer) else answer) is HANG_UP:
            return
        text = json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for header in (*answer.headers, ("Content-Length", len(text))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture(scope="module")
def server():
    with Server(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        server.targets = aws_targets()
        yield server
        server.shutdown()


@pytest.fixture
def aws(server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
    server.requests, server.answer = [], Answer({"MessageId": "m1"})
    return server


def delivery(kind, arn=None, payload=b"{}", attempt=1, tenant="default", timeout=None):
    job = {"tenant": tenant, "id": JOB_ID, "attempts": (Attempt(attempt, 0, 0),)}
    return delivery_to(Target(type=kind, arn=arn or ARNS[kind]), payload, job, CALLBACK, timeout)


def send(aws, kind, **terms):
    return asyncio.run(aws.targets[kind](delivery(kind, **terms)))


def test_the_call_is_signed_for_the_region_in_the_arn(aws):
    send(aws, "lambda")
    ((headers, _),) = aws.requests
    assert "/eu-west-3/lambda/" in headers["Authorization"]


@pytest.mark.parametrize("kind", ARNS)
@pytest.mark.parametrize("answer", [HANG_UP, refusal("InternalFailure", 500)])
def test_an_attempt_is_one_call_whatever_goes_wrong(aws, kind, answer):
    aws.answer = answer
    outcome = send(aws, kind)
    assert outcome.error
    assert outcome.retryable
    assert len(aws.requests) == 1


@pytest.mark.parametrize(
    ("kind", "code", "status", "retryable"),
    [
        ("lambda", "TooManyRequestsException", 429, True),
        ("lambda", "ResourceConflictException", 409, True),
        ("lambda", "SnapStartNotReadyException", 409, True),
        ("lambda", "ResourceNotFoundException", 404, False),
        ("lambda", "AccessDeniedException", 403, False),
        ("lambda", "ExpiredTokenException", 403, True),
        ("sqs", "RequestThrottled", 403, True),
        ("sqs", "KmsThrottled", 400, True),
        ("sqs", "QueueDoesNotExist", 400, False),
        ("stepfunctions", "ThrottlingException", 400, True),
        ("stepfunctions", "ExecutionLimitExceeded", 400, True),
        ("stepfunctions", "StateMachineDoesNotExist", 400, False),
        ("eventbridge", "ValidationException", 400, False),
    ],
)
def test_a_refusal_is_retried_only_if_it_may_pass(aws, kind, code, status, retryable):
    aws.answer = refusal(code, status)
    outcome = send(aws, kind)
    assert outcome.error == f"AWS answered {code}: about account 123456789012"
    assert outcome.retryable is retryable


@pytest.mark.parametrize(
    ("code", "retryable"),
    [("InternalFailure", True), ("ThrottlingException", True), ("MalformedDetail", False)],
)
def test_a_failed_entry_in_a_200_from_a_bus_is_a_failure(aws, code, retryable):
    entry = {"ErrorCode": code, "ErrorMessage": "no"}
    aws.answer = Answer({"FailedEntryCount": 1, "Entries": [entry]})
    assert send(aws, "eventbridge")[:2] == (f"AWS answered {code}: no", retryable)


def test_a_tenant_learns_nothing_of_a_shared_actions_account(aws):
    aws.answer = refusal("AccessDeniedException", 403)
    assert send(aws, "lambda", tenant="acme").error == "AWS answered AccessDeniedException"


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ({"errorType": "KeyError", "errorMessage": "'text'"}, "KeyError: 'text'"),
        ({"errorMessage": "Task timed out"}, "the function failed: Task timed out"),
        (["anything"], "the function failed"),
    ],
)
def test_a_function_error_in_a_200_is_a_failure(aws, body, error):
    aws.answer = Answer(body, headers=[FUNCTION_ERROR])
    assert send(aws, "lambda")[:2] == (error, True)


def test_a_functions_reply_is_clipped_and_loses_the_callback_token(aws):
    aws.answer = Answer({"token": CALLBACK.token, "more": "é" * 100_000})
    outcome = send(aws, "lambda")
    assert outcome.error is None
    assert outcome.response.startswith('{"token": "[hidden]"')
    assert len(outcome.response.encode()) <= MAX_RESPONSE_BYTES


def test_an_execution_that_has_already_run_counts_as_started(aws):
    aws.answer = refusal("ExecutionAlreadyExists", 400)
    outcome = send(aws, "stepfunctions", attempt=2)
    assert (outcome.error, outcome.response) == (None, f"execution {JOB_ID}-2")


def test_only_a_fifo_queue_gets_a_group_and_a_deduplication_id(aws):
    send(aws, "sqs")
    send(aws, "sqs", arn=f"{ARNS['sqs']}.fifo", attempt=3)
    (_, standard), (_, fifo) = aws.requests
    assert standard.keys() == {"QueueUrl", "MessageBody"}
    assert fifo["QueueUrl"].endswith("/123456789012/orders.fifo")
    assert (fifo["MessageGroupId"], fifo["MessageDeduplicationId"]) == ("default", f"{JOB_ID}-3")


def test_characters_that_sqs_refuses_arrive_escaped(aws):
    text = "\ufffe\\\uffff😀"
    send(aws, "sqs", payload=json.dumps(text, ensure_ascii=False).encode())
    ((_, request),) = aws.requests
    assert not {"\ufffe", "\uffff"} & set(request["MessageBody"])
    assert json.loads(request["MessageBody"])["payload"] == text


def test_slow_functions_all_run_at_once(aws):
    together = threading.Barrier(50, timeout=20)
    aws.answer = lambda: Answer(together.wait())

    async def fifty():
        return await asyncio.gather(*(aws.targets["lambda"](delivery("lambda")) for _ in range(50)))

    assert sorted(int(outcome.response) for outcome in asyncio.run(fifty())) == [*range(50)]


def test_a_connection_is_reused_but_not_once_lambda_may_have_purged_it(aws, monkeypatch):
    connections, setup = [], Endpoint.setup
    monkeypatch.setattr(Endpoint, "protocol_version", "HTTP/1.1")
    monkeypatch.setattr(Endpoint, "setup", lambda self: connections.append(self) or setup(self))
    monkeypatch.setattr("duetime.targets.aws_clients.monotonic", iter([0, 1, 400, 401]).__next__)
    target, made = aws_targets()["sqs"], []
    for _ in range(4):
        assert asyncio.run(target(delivery("sqs"))).error is None
        made.append(len(connections))
    assert made == [1, 1, 2, 2]


def test_credentials_that_were_missing_are_found_on_a_retry(aws, monkeypatch, tmp_path):
    target = aws_targets()["sqs"]
    with monkeypatch.context() as without:
        without.delenv("AWS_ACCESS_KEY_ID")
        without.setenv("HOME", str(tmp_path))
        missing = asyncio.run(target(delivery("sqs")))
    assert missing.retryable
    assert "no AWS credentials" in missing.error
    assert asyncio.run(target(delivery("sqs"))).error is None


def test_the_largest_payload_fits_a_state_machine_with_its_envelope():
    model = botocore.session.get_session().get_service_model("stepfunctions")
    most = model.shape_for("StartExecutionInput").members["input"].metadata["max"]
    made = delivery("stepfunctions", attempt=MAX_ATTEMPTS, tenant="t" * 128)
    made = made._replace(
        job=replace(made.job, schedule_id="work:" + "s" * 128),
        payload=b"1" * payload_limit(made.action.spec.target),
        callback=Callback("u" * 1000, "t" * 128),
    )
    assert len(made.envelope()) <= most


def test_the_sdk_is_not_imported_until_it_is_needed():
    code = "import sys, duetime.targets.aws as a; a.aws_targets(); print('botocore' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (refusal("TooManyRequestsException", 429), "throttled"),
        (refusal("ThrottlingException", 400), "throttled"),
        (refusal("ServiceException", 500), "outage"),
        (refusal("Anything", 503), "outage"),
        (HANG_UP, "outage"),
        (refusal("AccessDeniedException", 403), "error"),
        (Answer({"errorMessage": "Throttled"}, headers=[FUNCTION_ERROR]), "error"),
    ],
)
def test_a_failure_is_classified(aws, answer, kind):
    aws.answer = answer
    assert send(aws, "lambda").kind == kind


def test_a_throttle_passes_on_its_retry_after(aws):
    answer = refusal("TooManyRequestsException", 429)
    aws.answer = answer._replace(headers=[*answer.headers, ("Retry-After", "3")])
    assert send(aws, "lambda").retry_after == 3000


def test_a_shared_functions_error_is_only_in_the_response(aws):
    aws.answer = Answer({"errorType": "E", "errorMessage": "a secret"}, headers=[FUNCTION_ERROR])
    outcome = send(aws, "lambda", tenant="acme")
    assert outcome.error == "the function failed"
    assert "a secret" in outcome.response


def test_a_function_that_raises_non_retryable_is_not_retried(aws):
    aws.answer = Answer({"errorType": "NonRetryable", "errorMessage": "no"}, 200, [FUNCTION_ERROR])
    assert send(aws, "lambda")[:2] == ("NonRetryable: no", False)


def test_a_socket_that_the_system_refuses_leaves_the_job_unsent(aws, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr("urllib3.util.connection.create_connection", refuse)
    assert send(aws, "lambda").kind == "unsent"


def test_actions_share_connections_and_keep_their_own_time_outs(aws, monkeypatch):
    connections, setup, released = [], Endpoint.setup, threading.Event()
    monkeypatch.setattr(Endpoint, "protocol_version", "HTTP/1.1")
    monkeypatch.setattr(Endpoint, "setup", lambda self: connections.append(self) or setup(self))
    target = aws_targets()["lambda"]
    for timeout in (840, 300, 60, 30, 10):
        assert asyncio.run(target(delivery("lambda", timeout=timeout))).error is None
    assert len(connections) == 1
    aws.answer = lambda: released.wait(30) and HANG_UP
    outcome = asyncio.run(target(delivery("lambda", timeout=0.01)))
    released.set()
    assert "ReadTimeoutError" in outcome.error


def test_certificates_are_checked_and_are_loaded_once(monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Server(("127.0.0.1", 0), Endpoint) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        secure.requests, secure.answer = [], Answer({})
        threading.Thread(target=secure.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://127.0.0.1:{secure.server_port}")
        distrusted = asyncio.run(aws_targets()["lambda"](delivery("lambda")))
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        target = aws_targets()["lambda"]
        first = asyncio.run(target(delivery("lambda")))
        certificate.unlink()  # The server closes each connection, so the next call makes a new one.
        second = asyncio.run(target(delivery("lambda")))
        secure.shutdown()
    assert "SSLError" in distrusted.error
    assert (first.error, second.error, len(secure.requests)) == (None, None, 2)
