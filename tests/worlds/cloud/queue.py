"""SQS and its event source. moto's queues accept the messages, which then wait on our clock."""

import heapq
import json
from dataclasses import dataclass
from itertools import count

from moto.sqs.models import SQSBackend

from duetime.core.limits import FOREVER, SECOND
from tests.worlds.cloud.service import Service, require
from tests.worlds.cloud.template import ACCOUNT, REGION

LONGEST_CHAIN = 16


@dataclass
class Envelope:
    id: str
    body: str
    sent_at: int
    # How many invocations led to it, as Lambda counts them to stop a loop.
    chain: int = 0
    receives: int = 0


class Queue(Service):
    def __init__(self, account):
        super().__init__(account)
        self.mapping = self.stack.one("Lambda::EventSourceMapping")
        queues = {queue["Arn"]: queue for queue in self.stack.all("SQS::Queue")}
        self.definition = queues[self.mapping["EventSourceArn"]]
        self._backend = SQSBackend(REGION, ACCOUNT)
        self._queue = self._backend.create_queue(
            self.definition["QueueName"], VisibilityTimeout=self.definition["VisibilityTimeout"]
        )
        self._most_receives = self.definition["RedrivePolicy"]["maxReceiveCount"]
        self._order = count()
        self.waiting = []
        self.dead_letters = []
        self.stopped_chains = 0

    def needs(self, operation, request):
        name = request["QueueUrl"].rpartition("/")[2]
        return [("SendMessage", f"arn:aws:sqs:{REGION}:{ACCOUNT}:{name}")]

    def send_message_batch(self, request):
        entries = request["Entries"]
        require(0 < len({entry["Id"] for entry in entries}) == len(entries) <= 10, "1 to 10 ids")
        self.bill["SQS requests"] += 1
        failed = entries[::2] if self.fault("failed_entries") else []
        for entry in entries:
            if entry not in failed:
                self._accept(entry)
        errors = [{"Id": e["Id"], "SenderFault": False, "Code": "InternalError"} for e in failed]
        done = [{"Id": entry["Id"]} for entry in entries if entry not in failed]
        return {"Successful": done} | ({"Failed": errors} if errors else {})

    def _accept(self, entry):
        body, delay = entry["MessageBody"], entry.get("DelaySeconds", 0)
        require(delay >= 0, "DelaySeconds is negative")
        group = entry.get("MessageGroupId")
        self._backend.send_message(self._queue.name, body, delay_seconds=delay, group_id=group)
        self._queue._messages.clear()
        faults, at = self.faults, self.clock.ms + delay * SECOND
        if faults.hold_early_messages:
            at = max(at, json.loads(body)["at"])
        copies = 0 if faults.strikes("lost_messages") else 1 + faults.strikes("repeated_messages")
        for _ in range(copies):
            self.add(body, at + faults.up_to(faults.message_delay), self.account.chain)

    def add(self, body, at, chain=0):
        self._show(Envelope(f"message-{next(self._order)}", body, self.clock.ms, chain), at)

    def redrive(self):
        while self.dead_letters:
            self.add(self.dead_letters.pop().body, self.clock.ms)

    @property
    def next_at(self):
        return self.waiting[0][0] if self.waiting else FOREVER

    def poll(self, invoke):
        """Hands one batch to `invoke`, which gives the function's reply, or None if it died."""
        if not (batch := self._receive()):
            return
        self.bill["SQS requests"] += 2  # To receive, and to delete.
        hidden_until = self.clock.ms + self._queue.visibility_timeout * SECOND
        chain, reply = max(message.chain for message in batch), None
        if chain >= LONGEST_CHAIN:
            self.stopped_chains += 1
        else:
            reply = invoke({"Records": [self._record(message) for message in batch]}, chain)
        assert self.mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        for message in batch:
            if not reply or {"itemIdentifier": message.id} in reply["batchItemFailures"]:
                self._show(message, hidden_until)

    def _receive(self):
        batch = []
        while self.next_at <= self.clock.ms and len(batch) < self.mapping["BatchSize"]:
            *_, message = heapq.heappop(self.waiting)
            message.receives += 1
            if message.sent_at + self._queue.message_retention_period * SECOND > self.clock.ms:
                dead = message.receives > self._most_receives
                (self.dead_letters if dead else batch).append(message)
        return batch

    def _show(self, message, at):
        heapq.heappush(self.waiting, (at, next(self._order), message))

    def _record(self, message):
        return {
            "messageId": message.id,
            "receiptHandle": f"{message.id}-{message.receives}",
            "body": message.body,
            "attributes": {
                "ApproximateReceiveCount": str(message.receives),
                "SentTimestamp": str(message.sent_at),
            },
            "messageAttributes": {},
            "eventSource": "aws:sqs",
            "eventSourceARN": self.definition["Arn"],
            "awsRegion": REGION,
        }
