"""The store on DynamoDB: one table, with a due index and three listing indexes, all sharded."""

import heapq
import logging
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import boto3
from botocore.exceptions import ClientError

from duetime.aws import telemetry
from duetime.aws.calls import (
    CONFIG,
    chunks,
    code_of,
    in_parallel,
    manage_connections,
    reaching_store,
    tries,
    unavailable,
)
from duetime.aws.commits import Commit, Committer, Verdict
from duetime.aws.items import DUE, LISTS, Index, Item, key_of, pool_of, shard_of, stored_in
from duetime.core.records import lanes
from duetime.service.ports import Clock, IndexEntry, Listing

log = logging.getLogger("duetime")

# The pools that ticks read.
POOLS = (lanes.JOBS, lanes.SCHEDULES, lanes.RUNNING, lanes.GATES, lanes.CHORES)
_KEYS_A_READ = 100


class DynamoStore:
    """`shards` may grow, since the old shards are still read. Lowering it would hide records."""

    def __init__(self, table: str, shards: int, clock: Clock) -> None:
        self._client = manage_connections(boto3.client("dynamodb", config=CONFIG), clock)
        self._table = table
        self.shards = shards
        self._clock = clock
        self._commit = Committer(self._client, table, shards, clock)

    def get(self, keys: Collection[str]) -> dict[str, tuple[int, bytes]]:
        with reaching_store():
            found = in_parallel(self._read, chunks(dict.fromkeys(keys), _KEYS_A_READ))
        return {item["key"]["S"]: stored_in(item) for items in found for item in items}

    def commit(self, commits: Sequence[Commit]) -> Sequence[Verdict]:
        return self._commit(commits)

    def lanes(self, prefix: str = "") -> Sequence[str]:
        """An action's waiting jobs are one lane, whose shards are read at once and merged."""
        if prefix.startswith(lanes.WAITING):
            return [pool_of(prefix)]
        return self._shards_of([pool_of(prefix)] if prefix else POOLS)

    def due(
        self, lane: str, until: int, after: IndexEntry | None, limit: int
    ) -> Sequence[IndexEntry]:
        shards = self._shards_of([lane]) if lane.startswith(lanes.WAITING) else [lane]
        bounds = after or IndexEntry(0, ""), IndexEntry(until, "~")
        return self._merged(DUE, shards, bounds, after, limit)

    def postpone(self, key: str, until: int) -> None:
        telemetry.count("UnreadableRecords")
        with reaching_store():
            try:
                self._client.update_item(
                    TableName=self._table,
                    Key=key_of(key),
                    UpdateExpression="SET dueAt = :at",
                    ConditionExpression="attribute_exists(dueAt)",
                    ExpressionAttributeValues={":at": {"S": DUE.position(IndexEntry(until, key))}},
                )
            except ClientError as error:
                if code_of(error) != "ConditionalCheckFailedException":
                    raise

    def _read(self, keys: Sequence[str]) -> Sequence[Item]:
        items: list[Item] = []
        wanted: Any = {self._table: {"Keys": [*map(key_of, keys)], "ConsistentRead": True}}
        for _ in tries(self._clock):
            # Large items come a part at a time, which is no reason to pause or to give up.
            while wanted:
                reply = self._client.batch_get_item(RequestItems=wanted)
                items += (part := reply["Responses"].get(self._table, []))
                if (wanted := reply.get("UnprocessedKeys")) and not part:
                    break
            else:
                return items
        raise unavailable("reads are throttled")

    def _shards_of(self, names: Sequence[str]) -> Sequence[str]:
        return [shard_of(name, n) for name in names for n in range(self.shards)]

    def _merged(
        self,
        index: Index,
        shards: Sequence[str],
        bounds: tuple[IndexEntry, IndexEntry],
        after: IndexEntry | None,
        limit: int,
        descending: bool = False,
    ) -> Sequence[IndexEntry]:
        # Keys spread evenly, so twice its share nearly always saves a shard a second request.
        step = min(limit, 2 * limit // min(len(shards) or 1, self.shards) + 8) + bool(after)

        def opened(name: str) -> Iterator[IndexEntry]:
            entries = self._scan(index, name, *bounds, step, descending)
            return chain([*islice(entries, 1)], entries)

        with reaching_store():
            merged = heapq.merge(*in_parallel(opened, shards), reverse=descending)
            return [*islice((entry for entry in merged if entry != after), limit)]

    def _scan(
        self,
        index: Index,
        name: str,
        low: IndexEntry,
        high: IndexEntry,
        step: int,
        descending: bool = False,
    ) -> Iterator[IndexEntry]:
        """One partition between inclusive bounds, fetched a page at a time as it is read."""
        bounds = {":name": name, ":low": index.position(low), ":high": index.position(high)}
        query: Any = {
            "TableName": self._table,
            "IndexName": index.name,
            "KeyConditionExpression": (
                f"{index.partition} = :name AND {index.order} BETWEEN :low AND :high"
            ),
            "ExpressionAttributeValues": {mark: {"S": text} for mark, text in bounds.items()},
            "ScanIndexForward": not descending,
        }
        more = low <= high
        while more:
            page = self._client.query(**query, Limit=step)
            for item in page["Items"]:
                try:
                    yield index.entry(item)
                except (ValueError, TypeError):
                    telemetry.count("UnreadableRecords")
                    log.error("the %s of %s is damaged", index.order, item["key"]["S"])
            if more := "LastEvaluatedKey" in page:
                query["ExclusiveStartKey"], step = page["LastEvaluatedKey"], step * 2

    # Last, because from here on `list` in the class means this method.
    def list(self, listing: Listing, after: IndexEntry | None, limit: int) -> Sequence[IndexEntry]:
        slot, names, descending, least, most, _ = listing  # An index for facets would cost writes.
        low, high = IndexEntry(max(least, 0), ""), IndexEntry(most, "~")
        if after:
            low, high = (low, min(after, high)) if descending else (max(after, low), high)
        shards = self._shards_of(names)
        return self._merged(LISTS[slot], shards, (low, high), after, limit, descending)
