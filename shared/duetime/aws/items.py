"""How a row is laid out as a DynamoDB item, for the indexes and for a person in the console.

An index is sorted by text: the number at a fixed width, and then the key to break ties.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple
from zlib import crc32

from duetime.core.limits import SECOND
from duetime.core.records import lanes
from duetime.core.times import to_datetime, to_ms
from duetime.service.ports import IndexEntry, Row

Item = dict[str, Any]

_LAST_MOMENT = 253_402_300_799_999  # The end of the year 9999.


class Index(NamedTuple):
    name: str
    partition: str
    order: str
    spell: Callable[[int], str]
    read: Callable[[str], int]

    def position(self, entry: IndexEntry) -> str:
        return f"{self.spell(entry.sort)} {entry.key}"

    def entry(self, item: Item) -> IndexEntry:
        return IndexEntry(self.read(item[self.order]["S"].partition(" ")[0]), item["key"]["S"])


def _spell_time(ms: int) -> str:
    return to_datetime(min(ms, _LAST_MOMENT)).isoformat("T", "milliseconds")[:-6] + "Z"


DUE = Index("due", "lane", "dueAt", _spell_time, lambda text: to_ms(datetime.fromisoformat(text)))
LISTS = [Index(f"list{n}", f"list{n}", f"sort{n}", "{:019}".format, int) for n in range(3)]


def pool_of(lane: str) -> str:
    """A tick has to know every lane's name, so tenants and actions share their lanes.

    Parked jobs are read by their gate and not by ticks, so each action has a pool for those.
    """
    pool, _, rest = lane.partition("/")
    return f"{pool}/{rest.rpartition('/')[0]}" if pool == lanes.WAITING else pool


def shard_of(name: str, number: int) -> str:
    return f"{name}#{number}"


def key_of(key: str) -> Item:
    return {"key": {"S": key}}


def to_item(key: str, row: Row, shards: int) -> Item:
    item = key_of(key) | {"version": {"N": str(row.version)}, "body": {"S": row.body.decode()}}
    due = (pool_of(row.due[0]), row.due[1]) if row.due else None
    for index, place in zip((DUE, *LISTS), (due, *row.listings), strict=True):
        if place:
            item[index.partition] = {"S": shard_of(place[0], crc32(key.encode()) % shards)}
            item[index.order] = {"S": index.position(IndexEntry(place[1], key))}
    if row.expires_at is not None:
        item["expiresAt"] = {"N": str(-(-row.expires_at // SECOND))}
    return item


def stored_in(item: Item) -> tuple[int, bytes]:
    """Its version and body. An item that was spoilt by hand reads as a damaged record."""
    try:
        return int(item["version"]["N"]), item["body"]["S"].encode()
    except (KeyError, ValueError):
        return 0, b""
