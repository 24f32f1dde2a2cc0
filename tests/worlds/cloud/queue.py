"""SQS and its event sources. moto's queues accept the messages, which then wait on our clock."""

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


class Sqs(Service):
    def __init__(self, account):
        super().__init__(account)
        backend = SQSBackend(REGION, ACCOUNT)
        mappings = self.stack.all("Lambda::EventSourceMapping")
        self.queues = [Queue(account, backend, mapping) for mapping in mappings]

    def queue(self, reference):
        """By its URL, its ARN, or the end of its name."""
        (queue,) = (
            queue
            for queue in self.queues
            if any(queue.definition[name].endswith(reference) for name in ("Ref", "Arn"))
        )
        return queue

    def needs(self, operation, request):
        arn = self.queue(request["QueueUrl"]).definition["Arn"]
        return [(operation.removesuffix("Batch"), arn)]

    def send_message_batch(self, request):
        entries = self._batch(request)
        failed = entries[::2] if self.fault("failed_entries") else []
        for entry in entries:
            if entry not in failed:
                self.queue(request["QueueUrl"]).accept(entry)
        errors = [{"Id": e["Id"], "SenderFault": False, "Code": "InternalError"} for e in failed]
        done = [{"Id": entry["Id"]} for entry in entries if entry not in failed]
        return {"Successful": done} | ({"Failed": errors} if errors else {})

    def receive_message(self, request):
        """A short poll asks only some of SQS's servers."""
        require(1 <= request["MaxNumberOfMessages"] <= 10, "1 to 10 messages")
        self.bill["SQS requests"] += 1
        missed = not request["WaitTimeSeconds"] and self.faults.strikes("missed_polls")
        most = 0 if missed else request["MaxNumberOfMessages"]
        batch = self.queue(request["QueueUrl"]).receive(most)
        return {
            "Messages": [{"MessageId": m.id, "ReceiptHandle": m.id, "Body": m.body} for m in batch]
        }

    def delete_message_batch(self, request):
        receipts = {entry["ReceiptHandle"] for entry in self._batch(request)}
        self.queue(request["QueueUrl"]).delete(receipts)
        return {}

    def _batch(self, request):
        entries = request["Entries"]
        require(0 < len({entry["Id"] for entry in entries}) == len(entries) <= 10, "1 to 10 ids")
        self.bill["SQS requests"] += 1
        return entries


class Queue(Service):
    def __init__(self, account, backend, mapping):
        super().__init__(account)
        self.mapping = mapping
        self.function = self.stack.function_of(mapping["FunctionName"])
        queues = {queue["Arn"]: queue for queue in self.stack.all("SQS::Queue")}
        self.definition = queues[mapping["EventSourceArn"]]
        self._backend = backend
        self._queue = backend.create_queue(
            self.definition["QueueName"], VisibilityTimeout=self.definition["VisibilityTimeout"]
        )
        self._most_receives = self.definition["RedrivePolicy"]["maxReceiveCount"]
        self._window = mapping.get("MaximumBatchingWindowInSeconds", 0) * SECOND
        self._order = count()
        # Each message with the time from which it is visible.
        self.waiting = []
        self.dead_letters = []
        self.stopped_chains = 0
        self.on_change = lambda: None

    def accept(self, entry):
        body, delay = entry["MessageBody"], entry.get("DelaySeconds", 0)
        require(delay >= 0, "DelaySeconds is negative")
        group = entry.get("MessageGroupId")
        self._backend.send_message(self._queue.name, body, delay_seconds=delay, group_id=group)
        self._queue._messages.clear()
        faults, at = self.faults, self.clock.ms + delay * SECOND
        if faults.hold_early_messages:
            at = max(at, json.loads(body).get("at", 0))
        copies = 0 if faults.strikes("lost_messages") else 1 + faults.strikes("repeated_messages")
        for _ in range(copies):
            self.add(body, at + faults.up_to(faults.message_delay), self.account.chain)

    def add(self, body, at, chain=0):
        self._show(Envelope(f"message-{next(self._order)}", body, self.clock.ms, chain), at)

    def redrive(self):
        while self.dead_letters:
            self.add(self.dead_letters.pop().body, self.clock.ms)

    @property
    def visible_at(self):
        return self.waiting[0][0] if self.waiting else FOREVER

    @property
    def next_at(self):
        """When the event source has its next batch."""
        return min(self.visible_at + self._window, FOREVER)

    def poll(self, invoke):
        """Hands one batch to `invoke`, which gives the function's reply, or None if it died."""
        if not (batch := self.receive(self.mapping["BatchSize"])):
            return
        self.bill["SQS requests"] += 2 * -(-len(batch) // 10)  # To receive, and to delete.
        chain = max(message.chain for message in batch)
        may_loop = self.stack.functions[self.function].get("RecursiveLoop") == "Allow"
        if chain >= LONGEST_CHAIN and not may_loop:
            self.stopped_chains += 1
        elif reply := invoke({"Records": [self._record(message) for message in batch]}, chain):
            reported = "ReportBatchItemFailures" in self.mapping.get("FunctionResponseTypes", ())
            failed = {f["itemIdentifier"] for f in reply["batchItemFailures"]} if reported else ()
            self.delete({message.id for message in batch if message.id not in failed})

    def receive(self, most):
        batch = []
        while self.visible_at <= self.clock.ms and len(batch) < most:
            *_, message = heapq.heappop(self.waiting)
            message.receives += 1
            if message.sent_at + self._queue.message_retention_period * SECOND > self.clock.ms:
                dead = message.receives > self._most_receives
                (self.dead_letters if dead else batch).append(message)
        for message in batch:
            self._show(message, self.clock.ms + self._queue.visibility_timeout * SECOND)
        return batch

    def delete(self, ids):
        self.waiting[:] = [each for each in self.waiting if each[-1].id not in ids]
        heapq.heapify(self.waiting)

    def _show(self, message, at):
        heapq.heappush(self.waiting, (at, next(self._order), message))
        self.on_change()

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
