"""A queue of wake-ups. A message names records, and holds none of their data."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import boto3
import msgspec

from duetime.aws.calls import (
    FAILURES,
    IMPATIENT,
    chunks,
    code_of,
    in_parallel,
    manage_connections,
    tries,
)
from duetime.core.limits import SECOND
from duetime.core.records.base import split_key
from duetime.service.ports import Clock, Wakeup

log = logging.getLogger("duetime")

# A delay is whole seconds. It is rounded up unless that is nearly a second late: then it is rounded
# down, and the worker waits out the rest. Waiting is billed, so it is kept this short.
_LONGEST_WAIT = 250
# Lambda adds consumers slowly, so a burst is on time only if each invocation takes on many records.
_KEYS_A_MESSAGE = 25
_MESSAGES_A_BATCH = 10
_LONGEST_DELAY_SECONDS = 900
_LONGEST_BACKOFF = 16 * SECOND

Key = Annotated[str, msgspec.Meta(pattern=r"\A\w+/[\w.-]+/[!-~]{1,300}\Z")]


class ExactWakeup(Wakeup):
    """Its delay is always rounded down, because lateness would add up from one to the next."""


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    keys: list[Key]
    at: int
    # How many times in a row a worker has put these keys back.
    returns: int = 0
    # On the overflow queue: whether this is the first or the second time that they are sent there.
    offers: int = 0


def parse_message(id: str, body: str) -> Message | None:
    try:
        return msgspec.json.decode(body, type=Message)
    except msgspec.DecodeError:
        log.error("the message %s is not a wake-up", id)
        return None


class Queue:
    """What can't be sent is logged and left: it is still in the due index."""

    def __init__(self, url: str, clock: Clock) -> None:
        self._client = manage_connections(boto3.client("sqs", config=IMPATIENT), clock)
        self._url = url
        self._clock = clock

    def has_arn(self, arn: str) -> bool:
        return arn.rpartition(":")[2] == self._url.rpartition("/")[2]

    def send(self, wakeups: Iterable[Wakeup], returns: int = 0, offers: int = 0) -> None:
        groups = defaultdict[tuple[int, int, str], list[str]](list)
        for wakeup in wakeups:
            wait = SECOND - 1 if isinstance(wakeup, ExactWakeup) else _LONGEST_WAIT
            groups[wakeup.at, wakeup.at - wait, split_key(wakeup.key).tenant].append(wakeup.key)
        messages = [
            (Message(some, at, returns, offers), earliest, tenant)
            for (at, earliest, tenant), keys in groups.items()
            for some in chunks(keys, _KEYS_A_MESSAGE)
        ]
        in_parallel(self._send_batch, chunks(messages, _MESSAGES_A_BATCH))

    def put_back(self, returns: Mapping[str, int]) -> None:
        """Each key comes again after a pause, which grows each time that it is put back."""
        by_pause = defaultdict[int, list[str]](list)
        for key, count in returns.items():
            by_pause[min(2 ** (count // 2) * SECOND, _LONGEST_BACKOFF)].append(key)
        for pause, keys in by_pause.items():
            # Round times bring stragglers together, so that they go on in one message.
            at = (self._clock.now() + pause * 3 // 2) // pause * pause
            self.send([Wakeup(key, at) for key in keys], 1 + min(returns[key] for key in keys))

    def receive(self, wait_seconds: int) -> list[Message]:
        """Takes messages for good. If the worker then dies, a tick sends their wake-ups again."""
        messages, receipts = list[Message](), list[Any]()
        try:
            reply = self._client.receive_message(
                QueueUrl=self._url,
                MaxNumberOfMessages=_MESSAGES_A_BATCH,
                WaitTimeSeconds=wait_seconds,
            )
            for number, each in enumerate(reply.get("Messages", ())):
                if message := parse_message(each["MessageId"], each["Body"]):
                    messages.append(message)
                    receipts.append({"Id": str(number), "ReceiptHandle": each["ReceiptHandle"]})
            if receipts:
                self._client.delete_message_batch(QueueUrl=self._url, Entries=receipts)
        except FAILURES as error:
            log.warning("the queue could not be polled (%s)", code_of(error))
        return messages

    def _send_batch(self, messages: list[tuple[Message, int, str]]) -> None:
        unsent = dict(enumerate(messages))
        for _ in tries(self._clock):
            entries = [self._entry(n, *message) for n, message in unsent.items()]
            try:
                reply = self._client.send_message_batch(QueueUrl=self._url, Entries=entries)
            except FAILURES as error:
                cause = code_of(error)
                break
            if not (failed := reply.get("Failed")):
                return
            unsent, cause = {int(f["Id"]): unsent[int(f["Id"])] for f in failed}, failed[0]["Code"]
        log.warning("%d messages were not queued (%s); a tick will make up", len(unsent), cause)

    def _entry(self, number: int, message: Message, earliest: int, tenant: str) -> Any:
        delay = -((self._clock.now() - earliest) // SECOND)
        return {
            "Id": str(number),
            "MessageBody": msgspec.json.encode(message).decode(),
            "DelaySeconds": min(max(delay, 0), _LONGEST_DELAY_SECONDS),
            # Fair queueing: one tenant's burst doesn't hold up the others.
            "MessageGroupId": tenant,
        }
