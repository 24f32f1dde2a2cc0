"""What a new AWS account allows, and how long things take in it. The durations are assumed."""

from collections import Counter, defaultdict, deque
from contextlib import contextmanager
from dataclasses import dataclass, field

from duetime.core.limits import SECOND
from tests.worlds.cloud.account import Account
from tests.worlds.cloud.service import Refusal
from tests.worlds.cloud.timeline import Signal


@dataclass
class Limits:
    concurrency: int = 10
    descriptors: int = 1024

    # Each of these is for a second.
    table_writes: int = 4000
    partition_writes: int = 1000

    # In milliseconds. A call takes from half to one and a half times as long.
    cold_start: int = 800
    invocation: int = 10
    event_source: int = 20
    calls: dict[str, int] = field(
        default_factory=lambda: {
            "BatchGetItem": 6,
            "Query": 6,
            "PutItem": 8,
            "DeleteItem": 8,
            "UpdateItem": 8,
            "TransactWriteItems": 20,
            "SendMessageBatch": 15,
            "ReceiveMessage": 10,
            "DeleteMessageBatch": 10,
            "CreateSchedule": 50,
            "DeleteSchedule": 50,
            "GetSecretValue": 30,
        }
    )


class Meter:
    """How much was used in the last second."""

    def __init__(self, clock):
        self._clock, self._uses, self._total = clock, deque(), 0

    def add(self, amount=1):
        self._uses.append((self._clock.ms, amount))
        self._total += amount

    @property
    def total(self):
        while self._uses and self._uses[0][0] <= self._clock.ms - SECOND:
            self._total -= self._uses.popleft()[1]
        return self._total


class LimitedAccount(Account):
    """Its calls take time and a descriptor each, and DynamoDB throttles writes."""

    def __init__(self, stack, clock, faults, limits):
        super().__init__(stack, clock, faults)
        self.limits = limits
        self.throttled = Counter()
        self._sockets = Counter()
        self._writes = defaultdict(lambda: Meter(clock))
        self._in_transactions = {}
        self.arrivals = {queue: Signal() for queue in self.sqs.queues}
        for queue, signal in self.arrivals.items():
            queue.on_change = lambda signal=signal: clock.notify(signal)

    @contextmanager
    def socket(self):
        instance = id(self.instance)
        self._sockets[instance] += 1
        if self._sockets[instance] > self.limits.descriptors:
            self.mistakes.append(f"{self.caller} ran out of file descriptors")
        try:
            yield
        finally:
            self._sockets[instance] -= 1

    def _call(self, service, method, **request):
        if not self.caller:
            return super()._call(service, method, **request)
        duration = self.limits.calls[method.title().replace("_", "")]
        duration *= self.faults.random.uniform(0.5, 1.5)
        with self.socket():
            self.clock.sleep(duration / 2)
            if wait_seconds := request.get("WaitTimeSeconds"):
                self._wait_for_message(self.sqs.queue(request["QueueUrl"]), wait_seconds)
            try:
                if writes := _writes_of(method, request):
                    return self._write(method, request, writes)
                return super()._call(service, method, **request)
            finally:
                self.clock.sleep(duration / 2)

    def _wait_for_message(self, queue, seconds):
        until = self.clock.ms + seconds * SECOND
        while (at := min(queue.visible_at, until)) > self.clock.ms:
            self.clock.wait(self.arrivals[queue], at)

    def _write(self, method, request, writes):
        keys = [(write.get("Item") or write["Key"])["key"]["S"] for write in writes]
        items = [write.get("Item", {}) for write in writes]
        partitions = keys + [(n, item[n]["S"]) for item in items for n in _INDEXED if n in item]
        is_transaction = "TransactItems" in request
        self._wait_for_capacity(method, partitions, is_transaction)
        if any(self._in_transactions.get(key, 0) > self.clock.ms for key in keys):
            raise _refusal(method, "TransactionConflict", is_transaction)
        if is_transaction:
            self._in_transactions |= dict.fromkeys(keys, self.clock.ms + _LOCKED_FOR)
        billed = self.bill["write units"]
        try:
            return super()._call("dynamodb", method, **request)
        finally:
            units = self.bill["write units"] - billed
            self._writes[None].add(units)
            for partition in partitions:
                self._writes[partition].add(units / len(keys) if partition in keys else 2)

    def _wait_for_capacity(self, method, partitions, is_transaction):
        """The SDK tries a throttled write twice more, but not a cancelled transaction."""
        limits = self.limits
        for longest_pause in (0,) if is_transaction else (0, SECOND, 2 * SECOND):
            self.clock.sleep(self.faults.up_to(longest_pause))
            busiest = max(self._writes[partition].total for partition in partitions)
            if self._writes[None].total < limits.table_writes and busiest < limits.partition_writes:
                return
            self.throttled["dynamodb"] += 1
        raise _refusal(
            method, "ThrottlingError" if is_transaction else "Throttling", is_transaction
        )


_INDEXED = ("lane", "list0", "list1", "list2")
# How long a transaction keeps other writes from its items.
_LOCKED_FOR = 10


def _writes_of(method, request):
    if method == "transact_write_items":
        return [write for action in request["TransactItems"] for write in action.values()]
    return [request] if method in ("put_item", "delete_item", "update_item") else []


def _refusal(method, code, is_transaction):
    if is_transaction:
        return Refusal("TransactionCanceledException", CancellationReasons=[{"Code": code}]).of(
            method
        )
    return Refusal(f"{code}Exception").of(method)
