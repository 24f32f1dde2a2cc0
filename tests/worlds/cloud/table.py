"""DynamoDB: moto's table and expressions, with lagging indexes, faults and billing."""

import heapq
import re
from math import ceil

from botocore.exceptions import ReadTimeoutError
from moto.dynamodb.comparisons import get_filter_expression
from moto.dynamodb.models import DynamoDBBackend, DynamoType
from moto.dynamodb.models import Table as MotoTable

from duetime.core.limits import DAY, FOREVER, SECOND
from tests.worlds.cloud.index import Index
from tests.worlds.cloud.service import Refusal, Service, require
from tests.worlds.cloud.template import ACCOUNT, REGION

KB = 1024
_RANGE = re.compile(r"(\w+) = (:\w+) AND (\w+) BETWEEN (:\w+) AND (:\w+)")
_EXPIRY_LAG = 2 * DAY
_ACTIONS = {"Put": "PutItem", "Delete": "DeleteItem"}


class Table(Service):
    def __init__(self, account):
        super().__init__(account)
        self.definition = definition = self.stack.one("DynamoDB::Table")
        self.name = definition["Ref"]
        self._backend = DynamoDBBackend(REGION, ACCOUNT)
        self._table = self._backend.tables[self.name] = MotoTable(
            self.name,
            ACCOUNT,
            REGION,
            schema=definition["KeySchema"],
            attr=definition["AttributeDefinitions"],
            billing_mode=definition["BillingMode"],
        )
        indexes = {each["IndexName"]: each for each in definition["GlobalSecondaryIndexes"]}
        self._indexes = {name: Index(each) for name, each in indexes.items()}
        self._true_due = Index(indexes["due"])
        self._expiry = definition["TimeToLiveSpecification"]["AttributeName"]
        self._expiries = []
        # The key and size of every item written.
        self.written = []

    def needs(self, operation, request):
        arn = self.definition["Arn"].removesuffix(self.name)
        if operation == "BatchGetItem":
            return [(operation, arn + table) for table in request["RequestItems"]]
        if operation == "TransactWriteItems":
            actions = [each for action in request["TransactItems"] for each in action.items()]
            return [(_ACTIONS[verb], arn + action["TableName"]) for verb, action in actions]
        index = f"/index/{request['IndexName']}" if "IndexName" in request else ""
        return [(operation, arn + request["TableName"] + index)]

    def item(self, key):
        found = self._table.get_item(DynamoType({"S": key}))
        return found and found.to_json()["Attributes"]

    def first_due(self, wanted):
        """The earliest `dueAt` in the wanted lanes, whatever the index shows so far."""
        self._true_due.catch_up(FOREVER)
        lanes = self._true_due.entries.items()
        return min((each[0][0] for lane, each in lanes if each and wanted(lane)), default=None)

    def catch_up(self):
        for index in self._indexes.values():
            index.catch_up(FOREVER)

    def expire(self):
        while self._expiries and self._expiries[0][0] * SECOND + _EXPIRY_LAG <= self.clock.ms:
            at, key = heapq.heappop(self._expiries)
            if (item := self.item(key)) and item.get(self._expiry) == {"N": str(at)}:
                self._store(key, item, None)

    def batch_get_item(self, request):
        wanted = request["RequestItems"][self.name]
        keys = [key["key"]["S"] for key in wanted["Keys"]]
        require(len(set(keys)) == len(keys) <= 100, "a batch takes up to 100 distinct keys")
        require(wanted.get("ConsistentRead"), "a record is decided on only as it is now")
        done = len(keys) // 2 if self.fault("throttling") else len(keys)
        items = [self.item(key) for key in keys[:done]]
        self.bill["read units"] += sum(_units(_size(item), 4 * KB) for item in items)
        left = {self.name: wanted | {"Keys": wanted["Keys"][done:]}} if keys[done:] else {}
        return {"Responses": {self.name: [*filter(None, items[::-1])]}, "UnprocessedKeys": left}

    def query(self, request):
        index, values = self._indexes[request["IndexName"]], request["ExpressionAttributeValues"]
        partition, name, order, low, high = _RANGE.fullmatch(
            request["KeyConditionExpression"]
        ).groups()
        name, low, high = (values[mark]["S"] for mark in (name, low, high))
        require((partition, order) == (index.partition, index.order), "not this index's keys")
        require(low <= high, "BETWEEN's bounds are the wrong way round")
        require(max(len(low.encode()), len(high.encode())) <= KB, "a sort key holds 1 KB")
        index.catch_up(self.clock.ms)
        start, limit = request.get("ExclusiveStartKey"), request["Limit"]
        if start and self.fault("empty_pages"):
            return {"Items": [], "LastEvaluatedKey": start}
        if limit > 1 and self.fault("empty_pages"):
            limit = 1  # A page can also stop short.
        forward, after = request.get("ScanIndexForward", True), start and index.entry(start)[1]
        items = [index.item(name, e) for e in index.between(name, low, high, forward, after, limit)]
        self.bill["read units"] += _units(sum(map(_size, items)), 4 * KB) / 2
        return {"Items": items} | ({"LastEvaluatedKey": items[-1]} if len(items) == limit else {})

    def put_item(self, request):
        fault = self.fault("conflicts", "lost_replies")
        if fault == "conflicts":
            raise Refusal("TransactionConflictException")
        self._write_alone(request, retries=0)
        if fault == "lost_replies":
            self.between_tries()
            self._write_alone(request, retries=1)
        return self._reply_to_write()

    delete_item = put_item

    def between_tries(self):
        """After a write whose reply was lost, and before the SDK repeats it. Tests replace it."""

    def update_item(self, request):
        key, old = self._checked_alone(request, retries=0)
        self._backend.update_item(
            self.name,
            request["Key"],
            request["UpdateExpression"],
            expression_attribute_names={},
            expression_attribute_values=request["ExpressionAttributeValues"],
        )
        self._bill_write(old, self._store(key, old, self.item(key)))
        return {}

    def transact_write_items(self, request):
        """moto's own copies the table for each action."""
        actions = [each for action in request["TransactItems"] for each in action.values()]
        checks = [self._checked(action) for action in actions]
        require(len({key for key, *_ in checks}) == len(actions) <= 100, "100 distinct items")
        require(sum(_size(each.get("Item")) for each in actions) <= 4 * KB * KB, "over 4 MB")
        codes = ["None" if holds else "ConditionalCheckFailed" for *_, holds in checks]
        if fault := self.fault("conflicts", "throttling"):
            code = "TransactionConflict" if fault == "conflicts" else "ThrottlingError"
            codes = [*["None"] * (len(codes) - 1), code]
        if set(codes) != {"None"}:
            self.bill["write units"] += sum(2 * _units(_size(old), KB) for _, old, _ in checks)
            reasons = [{"Code": code} for code in codes]
            raise Refusal("TransactionCanceledException", CancellationReasons=reasons)
        for action, (key, old, _) in zip(actions, checks, strict=True):
            self._bill_write(old, self._store(key, old, action.get("Item")), times=2)
        return self._reply_to_write()

    def _reply_to_write(self):
        if self.account.caller and self.faults.strikes("unanswered_writes"):
            raise ReadTimeoutError(endpoint_url="dynamodb")
        return {}

    def _write_alone(self, request, retries):
        key, old = self._checked_alone(request, retries)
        self._bill_write(old, self._store(key, old, request.get("Item")))

    def _checked_alone(self, request, retries):
        key, old, holds = self._checked(request)
        if holds:
            return key, old
        self.bill["write units"] += _units(_size(old), KB)
        shown = old and request.get("ReturnValuesOnConditionCheckFailure") == "ALL_OLD"
        fields = {"ResponseMetadata": {"RetryAttempts": retries}} | ({"Item": old} if shown else {})
        raise Refusal("ConditionalCheckFailedException", **fields)

    def _checked(self, request):
        """The key that a write is for, the item there, and whether the condition holds."""
        key = (request.get("Item") or request["Key"])["key"]["S"]
        condition = request.get("ConditionExpression")
        values = request.get("ExpressionAttributeValues", {})
        used = re.findall(r":\w+", f"{condition} {request.get('UpdateExpression')}")
        require(set(used) == set(values), "an expression value is unused or missing")
        current = self._table.get_item(DynamoType({"S": key}))
        return key, self.item(key), get_filter_expression(condition, {}, values).expr(current)

    def _store(self, key, old, new):
        if new:
            self._check_item(new)
            self._table.put_item(new, overwrite=True)
            self.written.append((key, _size(new)))
            if self._expiry in new:
                heapq.heappush(self._expiries, (int(new[self._expiry]["N"]), key))
        else:
            self._table.delete_item(DynamoType({"S": key}), None)
        for index in (self._true_due, *self._indexes.values()):
            if (before := index.entry(old)) != (after := index.entry(new)):
                lag = self.faults.up_to(self.faults.index_lag)
                index.move(before, after, self.clock.ms + lag)
        return new

    def _check_item(self, item):
        require(_size(item) <= 400 * KB, "an item holds 400 KB")
        for each in self.definition["AttributeDefinitions"]:
            if value := item.get(name := each["AttributeName"]):
                text = value.get(each["AttributeType"], "")
                require(0 < len(text.encode()) <= KB, f"{name} is no valid index key")

    def _bill_write(self, old, new, times=1):
        self.bill["write units"] += times * _units(max(_size(old), _size(new)), KB)
        for index in self._indexes.values():
            if (before := index.entry(old)) != (after := index.entry(new)):
                entries = [index.item(*entry) for entry in (before, after) if entry]
                self.bill["index write units"] += sum(_units(_size(e), KB) for e in entries)


def _size(item):
    """As DynamoDB bills it. A number takes a byte for two digits, and one more."""
    return sum(
        len(name) + (len(value["S"].encode()) if "S" in value else ceil(len(value["N"]) / 2) + 1)
        for name, value in (item or {}).items()
    )


def _units(size, unit):
    return max(1, ceil(size / unit))
