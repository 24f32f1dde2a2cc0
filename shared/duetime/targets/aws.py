"""AWS targets: a Lambda function, an SQS queue, a state machine or an event bus, by its ARN."""

import json
import re
from collections.abc import Callable
from contextlib import closing, suppress
from functools import lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING, Any

from duetime.core.limits import MINUTE
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery
from duetime.service.ports import Sender
from duetime.targets.outcomes import failure, is_retryable, kind_of, retry_after_ms, stored_response
from duetime.targets.resources import deliveries, in_thread, raise_if_shortage

if TYPE_CHECKING:
    from duetime.targets.aws_clients import Clients

_MOST_READ = 64 * 1024
# AWS answers 400 to much that passes, so the code counts as well as the status.
_THROTTLED = re.compile(r"Throttl|TooManyRequests|LimitExceeded")
_UNAVAILABLE = re.compile(r"Internal|ServiceException|Unavailable")
_PASSING = re.compile(r"Expired|Pending|NotReady|ResourceConflict")


def aws_targets() -> dict[str, Sender]:
    return dict.fromkeys(_CALLS, AwsSender())


class AwsSender:
    def __init__(self) -> None:
        self._clients: Clients | None = None
        self._lock = Lock()

    async def __call__(self, delivery: Delivery) -> Outcome:
        return await deliveries.send(lambda _: in_thread(partial(self._send, delivery)), delivery)

    def _send(self, delivery: Delivery) -> Outcome:
        try:
            return self._call(self._loaded_clients(), delivery)
        except OSError as error:  # The SDK reads files as it loads.
            raise_if_shortage(error)
            raise

    def _loaded_clients(self) -> "Clients":
        from duetime.targets.aws_clients import Clients

        with self._lock:
            self._clients = self._clients or Clients()
            return self._clients

    def _call(self, clients: "Clients", delivery: Delivery) -> Outcome:
        from botocore import exceptions

        target = delivery.action.spec.target
        service, call = _CALLS[target.type]
        # The SDK gives up after the engine, so that the engine is the one to say why.
        region, seconds = target.arn.split(":")[3], delivery.timeout_seconds + 1
        try:
            return call(clients.get(service, region, seconds), target.arn, delivery)
        except exceptions.ClientError as error:
            fault, reply = error.response["Error"], error.response["ResponseMetadata"]
            refusal = _refused(delivery, fault["Code"], fault["Message"], reply["HTTPStatusCode"])
            began = delivery.job.attempts[-1].started_at
            wait = retry_after_ms(reply["HTTPHeaders"].get("retry-after"), began)
            return refusal._replace(retry_after=wait)
        except exceptions.NoCredentialsError:
            clients.forget()
            advice = "no AWS credentials were found; run aws configure, or set AWS_PROFILE"
            return failure(delivery, "could not call AWS", advice)
        except exceptions.BotoCoreError as error:
            if isinstance(error, exceptions.ConnectionError):  # Nothing has been sent.
                raise_if_shortage(error)
            broken = isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError)
            reason = f"could not call AWS ({type(error).__name__})"
            return Outcome(reason, kind="outage" if broken else "error")


def _invoke(client: Any, arn: str, delivery: Delivery) -> Outcome:
    reply = client.invoke(FunctionName=arn, Payload=delivery.envelope())
    with closing(reply["Payload"]) as stream:
        body = stream.read(_MOST_READ)
    outcome = _raised(delivery, body) if "FunctionError" in reply else Outcome()
    return outcome._replace(response=stored_response(delivery, body) if body != b"null" else None)


def _raised(delivery: Delivery, body: bytes) -> Outcome:
    summary = "the function failed"
    try:
        fault = json.loads(body)
        error_type, message = fault.get("errorType", summary), fault["errorMessage"]
    except (ValueError, KeyError, AttributeError):
        return Outcome(summary)
    return failure(delivery, summary, f"{error_type}: {message}", error_type != "NonRetryable")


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
    kind = kind_of(status)
    if _THROTTLED.search(code):
        kind = "throttled"
    elif _UNAVAILABLE.search(code):
        kind = "outage"
    retryable = kind != "error" or is_retryable(status) or bool(_PASSING.search(code))
    # AWS's text names the account and the target.
    summary = f"AWS answered {code}"
    detail = f"{summary}: {message}" if message else summary
    return failure(delivery, summary, detail, retryable)._replace(kind=kind)
