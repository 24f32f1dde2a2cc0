"""Lists: from index entries to a page of replies, with bounded work and size."""

import logging
import operator
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from duetime.core.errors import Invalid, Unreadable, shown
from duetime.core.ids import derived_id
from duetime.core.limits import FOREVER, MAX_PAGE_BYTES
from duetime.core.models.base import Page, PageQuery
from duetime.core.records.base import R, Record
from duetime.service.change import Change
from duetime.service.ports import IndexEntry, Listing
from duetime.service.runtime import Runtime

V = TypeVar("V", bound=BaseModel)
log = logging.getLogger("duetime")

# A filter reads at most this many records for one page. The cursor carries on from there.
MAX_SCAN = 5000
_CHUNK = 100


class Via(NamedTuple):
    """For a listing of small records, each of which stands in for the record that is wanted."""

    wanted_key: Callable[[str], str]
    stand_in: Callable[[Any], Record | None]


class Source(NamedTuple):
    """A listing, and entries that belong in it but that the store doesn't list."""

    listing: Listing
    extra: Sequence[IndexEntry] = ()
    via: Via | None = None


def page(
    runtime: Runtime,
    kind: type[R],
    source: Source,
    query: PageQuery,
    view: Callable[[Change, R], V | None],
    related: Callable[[R], Iterable[str]] = lambda _: (),
) -> Page[V]:
    """`view` gives None to leave a record out. It will read the keys that `related` names."""
    stamp = derived_id(kind.kind, tuple(source.listing.names))[:6]
    last = read_cursor(query.cursor, stamp) if query.cursor else None
    items: list[V] = []
    size = 0
    found = scan(runtime, kind, source, last, query.limit + 1, related)
    for scanned, (entry, change, record) in enumerate(found):
        full = len(items) == query.limit or size > MAX_PAGE_BYTES or scanned == MAX_SCAN
        if full and last:
            return Page(items=items, next_cursor=write_cursor(last, stamp))
        last = entry
        try:
            item = view(change, record) if record else None
        except Unreadable as damage:
            log.error("left out of a list: %s", damage)
            continue
        if item is not None:
            items.append(item)
            size += len(item.__pydantic_serializer__.to_json(item))
    return Page(items=items)


def everything(runtime: Runtime, kind: type[R], listing: Listing) -> Iterator[R]:
    for _, _, record in scan(runtime, kind, Source(listing), None, 1000):
        if record:
            yield record


def scan(
    runtime: Runtime,
    kind: type[R],
    source: Source,
    after: IndexEntry | None,
    step: int,
    related: Callable[[R], Iterable[str]] = lambda _: (),
) -> Iterator[tuple[IndexEntry, Change, R | None]]:
    """Each entry with its record, or with None if that is damaged or has left the listing."""
    listing, key_of = source.listing, source.via.wanted_key if source.via else str
    beyond = operator.lt if listing.descending else operator.gt
    while True:
        extra = {h for h in source.extra if not after or beyond(h, after)}
        listed = runtime.store.list(listing, after, step) if listing.names else []
        entries = sorted({*listed, *extra}, reverse=listing.descending)[:step]
        for start in range(0, len(entries), _CHUNK):
            chunk = entries[start : start + _CHUNK]
            change = runtime.read(key_of(entry.key) for entry in chunk)
            records = [_current(change, kind, entry, source, entry in extra) for entry in chunk]
            change.snapshot.fetch(key for record in records if record for key in related(record))
            yield from (
                (entry, change, record) for entry, record in zip(chunk, records, strict=True)
            )
        if len(entries) < step and len(listed) < step:
            return
        after, step = entries[-1], min(step * 4, 1000)


def _current(
    change: Change, kind: type[R], entry: IndexEntry, source: Source, extra: bool
) -> R | None:
    """The record behind an entry, unless it has left the listing since the index saw it."""
    listing, _, via = source
    try:
        record: Record | None = change.read(via.wanted_key(entry.key) if via else entry.key)
    except Unreadable as damage:
        log.error("left out of a list: %s", damage)
        return None
    if not isinstance(record, kind):
        return None
    listed = via.stand_in(record) if via else record
    place = listed.listings[listing.index_id] if listed and listed.key == entry.key else None
    return record if extra or (place and place.name in listing.names) else None


def write_cursor(last: IndexEntry, stamp: str) -> str:
    """The stamp ties it to one list."""
    return urlsafe_b64encode(f"{stamp} {last.sort} {last.key}".encode()).decode().rstrip("=")


def read_cursor(cursor: str, stamp: str) -> IndexEntry:
    try:
        given, sort, key = urlsafe_b64decode(cursor + "==").decode("ascii").split(" ")
        if given == stamp and 0 <= int(sort) <= FOREVER and key.isprintable() and key:
            return IndexEntry(int(sort), key)
    except ValueError:
        pass
    raise Invalid(
        f"cursor: {shown(cursor)} is not from this list; pass nextCursor back unchanged, "
        "with the same filters",
        field="cursor",
    )
