"""AWS targets: a Lambda function, an SQS queue, a state machine or an event bus, by its ARN."""

import asyncio
import json
import math
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import lru_cache
from time import monotonic
from typing import Any, cast

from duetime.core.limits import MAX_RESPONSE_BYTES, MINUTE
from duetime.core.payloads import clip
from duetime.core.redaction import HIDDEN
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery
from duetime.service.ports import Sender

# A call holds its thread for as long as the function runs. Threads start only when needed.
_MOST_AT_ONCE = 1024
_MOST_READ = 64 * 1024
# Lambda purges idle connections, and to meet a dead one would cost the job an attempt.
_IDLE_SECONDS = 30
# AWS answers 400 to much that passes, so the code counts as well as the status.
_PASSING = re.compile(r"Throttl|LimitExceeded|Internal|Expired|Pending|NotReady|ResourceConflict")


def aws_targets() -> dict[str, Sender]:
    return dict.fromkeys(_CALLS, AwsSender())


class AwsSender:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST_AT_ONCE, "duetime-aws")
        # Each with the time of its last use.
        self._clients: dict[tuple[str, str, int], tuple[Any, float]] = {}
        self._lock = threading.Lock()  # boto3's clients are thread-safe, but making one isn't.

    async def __call__(self, delivery: Delivery) -> Outcome:
        return await asyncio.wrap_future(self._threads.submit(self._send, delivery))

    def _send(self, delivery: Delivery) -> Outcome:
        # Importing the SDK is slow, and most processes never have an AWS target.
        from botocore import exceptions

        target = delivery.action.spec.target
        service, call = _CALLS[target.type]
        region, seconds = target.arn.split(":")[3], math.ceil(delivery.timeout_seconds)
        try:
            return call(self._client((service, region, seconds)), target.arn, delivery)
        except exceptions.ClientError as error:
            fault, status = error.response["Error"], error.response["ResponseMetadata"]
            return _refused(delivery, fault["Code"], fault["Message"], status["HTTPStatusCode"])
        except exceptions.NoCredentialsError:
            with self._lock:
                self._clients.clear()  # A client looks for credentials only when it is made.
            return Outcome("no AWS credentials were found; run aws configure, or set AWS_PROFILE")
        except exceptions.BotoCoreError as error:
            return Outcome(f"could not call AWS ({type(error).__name__})")

    def _client(self, kind: tuple[str, str, int]) -> Any:
        with self._lock:
            now = monotonic()
            for client, last_used in self._clients.values():
                if now - last_used > _IDLE_SECONDS:
                    client.close()  # Only its idle connections. It can still be used.
            client = self._clients[kind][0] if kind in self._clients else _new_client(*kind)
            self._clients[kind] = client, now
            return client


def _new_client(service: str, region: str, seconds: int) -> Any:
    import boto3
    from botocore.config import Config

    config = Config(
        # A retry by the SDK could run a function twice in one attempt. The job's policy retries.
        retries={"total_max_attempts": 1},
        connect_timeout=min(seconds, 10),
        # After the engine has given up, so that it is the one to say why.
        read_timeout=seconds + 1,
        max_pool_connections=_MOST_AT_ONCE,
        tcp_keepalive=True,
    )
    return cast("Any", boto3.Session()).client(service, region, config=config)


def _invoke(client: Any, arn: str, delivery: Delivery) -> Outcome:
    reply = client.invoke(FunctionName=arn, Payload=delivery.envelope())
    with closing(reply["Payload"]) as stream:
        text = _without_token(delivery, stream.read(_MOST_READ).decode(errors="ignore"))
    error = _raised(text) if "FunctionError" in reply else None
    return Outcome(error, response=clip(text, MAX_RESPONSE_BYTES) if text != "null" else None)


def _raised(text: str) -> str:
    try:
        fault = json.loads(text)
        return f"{fault.get('errorType', 'the function failed')}: {fault['errorMessage']}"
    except (ValueError, KeyError, AttributeError):
        return "the function failed"


def _enqueue(client: Any, arn: str, delivery: Delivery) -> Outcome:
    account, name = arn.split(":")[4:]
    # SQS refuses these two characters. Escaped, they are the same JSON value.
    body = delivery.envelope().decode().replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
    fifo = {"MessageGroupId": delivery.job.tenant, "MessageDeduplicationId": _once(delivery)}
    reply = client.send_message(
        QueueUrl=f"{client.meta.endpoint_url}/{account}/{name}",
        MessageBody=body,
        **(fifo if name.endswith(".fifo") else {}),
    )
    return Outcome(response=f"message {reply['MessageId']}")


def _start(client: Any, arn: str, delivery: Delivery) -> Outcome:
    name = _once(delivery)
    with suppress(client.exceptions.ExecutionAlreadyExists):
        client.start_execution(stateMachineArn=arn, name=name, input=delivery.envelope().decode())
    return Outcome(response=f"execution {name}")


def _publish(client: Any, arn: str, delivery: Delivery) -> Outcome:
    _require_bus(client, arn, delivery.job.attempts[-1].started_at // MINUTE)
    event = {
        "EventBusName": arn,
        "Source": "duetime",
        "DetailType": delivery.job.action[:128],
        "Detail": delivery.envelope().decode(),
    }
    (entry,) = client.put_events(Entries=[event])["Entries"]
    if code := entry.get("ErrorCode"):
        return _refused(delivery, code, entry.get("ErrorMessage", ""), 200)
    return Outcome(response=f"event {entry['EventId']}")


@lru_cache
def _require_bus(client: Any, arn: str, minute: int) -> None:
    """PutEvents reports success for a bus that doesn't exist, so this asks, once in a minute.

    See "Handling failures with PutEvents" in the EventBridge user guide.
    """
    try:
        client.describe_event_bus(Name=arn)
    except client.exceptions.ResourceNotFoundException:
        raise
    except client.exceptions.ClientError:
        return  # Another account's bus may take events from those who may not see it.


_CALLS: dict[str, tuple[str, Callable[[Any, str, Delivery], Outcome]]] = {
    "lambda": ("lambda", _invoke),
    "sqs": ("sqs", _enqueue),
    "stepfunctions": ("stepfunctions", _start),
    "eventbridge": ("events", _publish),
}


def _once(delivery: Delivery) -> str:
    """The same when an attempt is delivered again, and new for a retry."""
    return f"{delivery.job.id}-{delivery.attempt}"


def _refused(delivery: Delivery, code: str, message: str, status: int) -> Outcome:
    # AWS's text names the account and the target, which a borrowing tenant may not learn.
    own = message and delivery.job.tenant == delivery.action.tenant
    return Outcome(
        f"AWS answered {code}" + (f": {_without_token(delivery, message)}" if own else ""),
        retryable=status in (408, 429) or status >= 500 or bool(_PASSING.search(code)),
    )


def _without_token(delivery: Delivery, text: str) -> str:
    """A function may echo its event, and viewers read the response."""
    return text.replace(delivery.callback.token, HIDDEN) if delivery.callback else text
