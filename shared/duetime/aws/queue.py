"""The queue of wake-ups. A message names records, and holds none of their data."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

import boto3
import msgspec

from duetime.aws.calls import FAILURES, IMPATIENT, chunks, code_of, in_parallel, tries
from duetime.core.limits import SECOND
from duetime.service.ports import Clock, Wakeup

log = logging.getLogger("duetime")

# A delay is whole seconds. It is rounded up unless that is nearly a second late: then it is rounded
# down, and the worker waits out the rest. Waiting is billed, so it is kept this short.
_LONGEST_WAIT = 250
# Lambda adds consumers slowly, so a burst is on time only if each invocation takes on many records.
KEYS_A_MESSAGE = 25
_MESSAGES_A_BATCH = 10
_LONGEST_DELAY_SECONDS = 900


class Message(msgspec.Struct, frozen=True):
    keys: list[Annotated[str, msgspec.Meta(pattern=r"\A\w+/[\w.-]+/[!-~]{1,300}\Z")]]
    at: int
    # How many workers in a row led to this message.
    hops: int = 0


class Queue:
    def __init__(self, url: str, clock: Clock) -> None:
        self._client = boto3.client("sqs", config=IMPATIENT)
        self._url = url
        self._clock = clock

    def send(self, wakeups: Iterable[Wakeup], hops: int = 0) -> None:
        """What can't be sent is logged and left: it is still in the due index."""
        groups = defaultdict[tuple[int, str], list[str]](list)
        for key, at in wakeups:
            groups[at, key.split("/")[1]].append(key)
        messages = [
            (tenant, Message(some, at, hops))
            for (at, tenant), keys in groups.items()
            for some in chunks(keys, KEYS_A_MESSAGE)
        ]
        in_parallel(self._send_batch, chunks(messages, _MESSAGES_A_BATCH))

    def _send_batch(self, messages: list[tuple[str, Message]]) -> None:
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

    def _entry(self, number: int, tenant: str, message: Message) -> Any:
        delay = -((self._clock.now() + _LONGEST_WAIT - message.at) // SECOND)
        return {
            "Id": str(number),
            "MessageBody": msgspec.json.encode(message).decode(),
            "DelaySeconds": min(max(delay, 0), _LONGEST_DELAY_SECONDS),
            # Fair queueing: one tenant's burst doesn't hold up the others.
            "MessageGroupId": tenant,
        }
