"""Reading and writing a world's rows, as another release or an accident would."""

import gzip
import json
from types import SimpleNamespace

from duetime.core.records.base import Due, IndexKey, Listings
from duetime.core.records.codec import decode
from duetime.service.ports import MAX_WRITES, Row, Write
from tests.worlds.clock import ms
from tests.worlds.local import LocalWorld


def load(world, path):
    """Puts in the rows of a saved SQLite store. Returns the deliveries that await a report."""
    saved = json.loads(gzip.decompress(path.read_bytes()))
    world.clock.ms = ms(saved["now"])
    writes = [Write(key, None, _row(*columns)) for key, *columns in saved["rows"]]
    world.store.commit([writes[n : n + MAX_WRITES] for n in range(0, len(writes), MAX_WRITES)])
    world.let_indexes_catch_up()
    world.restart()
    return [SimpleNamespace(headers=headers) for headers in saved["callbacks"]]


def _row(version, lane, due, *columns):
    *places, expires_at, body = columns
    pairs = zip(places[::2], places[1::2], strict=True)
    listings = Listings(*(name and IndexKey(name, sort) for name, sort in pairs))
    return Row(version, body.encode(), lane and Due(lane, due), listings, expires_at)


def keys(world, prefix=""):
    if isinstance(world, LocalWorld):
        written = [key for (key,) in world.sql("SELECT key FROM records")]
    else:
        written = {key for key, _ in world.table.written}
    return sorted(world.store.get([key for key in written if key.startswith(prefix)]))


def read(world, key):
    return json.loads(world.store.get([key])[key][1])


def rewrite(world, key, change):
    """`change` alters the record's JSON in place, or returns bytes to take its place."""
    version, body = world.store.get([key])[key]
    record, fields = decode(key, body), json.loads(body)
    body = change(fields) or json.dumps(fields, separators=(",", ":")).encode()
    row = Row(version + 1, body, record.due, record.listings, record.expires_at)
    assert world.store.commit([[Write(key, version, row)]]) == [True]
