"""Lists: from index entries to a page of replies, with bounded work and size."""

import logging
import operator
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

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


class Source(NamedTuple):
    """A listing, and entries that belong in it but that the store doesn't list."""

    listing: Listing
    extra: Sequence[IndexEntry] = ()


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
    last = _read_cursor(query.cursor, stamp) if query.cursor else None
    items: list[V] = []
    size = 0
    found = _scan(runtime, kind, source, last, query.limit + 1, related)
    for scanned, (entry, change, record) in enumerate(found):
        full = len(items) == query.limit or size > MAX_PAGE_BYTES or scanned == MAX_SCAN
        if full and last:
            cursor = urlsafe_b64encode(f"{stamp} {last.sort} {last.key}".encode())
            return Page(items=items, next_cursor=cursor.decode().rstrip("="))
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
    for _, _, record in _scan(runtime, kind, Source(listing), None, 1000, lambda _: ()):
        if record:
            yield record


def _scan(
    runtime: Runtime,
    kind: type[R],
    source: Source,
    after: IndexEntry | None,
    step: int,
    related: Callable[[R], Iterable[str]],
) -> Iterator[tuple[IndexEntry, Change, R | None]]:
    listing = source.listing
    beyond = operator.lt if listing.descending else operator.gt
    while True:
        extra = {h for h in source.extra if not after or beyond(h, after)}
        listed = runtime.store.list(listing, after, step) if listing.names else []
        entries = sorted({*listed, *extra}, reverse=listing.descending)[:step]
        for start in range(0, len(entries), _CHUNK):
            chunk = entries[start : start + _CHUNK]
            change = runtime.read(entry.key for entry in chunk)
            records = [_current(change, kind, entry, listing, entry in extra) for entry in chunk]
            change.snapshot.fetch(key for record in records if record for key in related(record))
            yield from (
                (entry, change, record) for entry, record in zip(chunk, records, strict=True)
            )
        if len(entries) < step and len(listed) < step:
            return
        after, step = entries[-1], min(step * 4, 1000)


def _current(
    change: Change, kind: type[R], entry: IndexEntry, listing: Listing, extra: bool
) -> R | None:
    """The record behind an entry, unless it has left the listing since the index saw it."""
    try:
        record: Record | None = change.read(entry.key)
    except Unreadable as damage:
        log.error("left out of a list: %s", damage)
        return None
    if not isinstance(record, kind):
        return None
    place = record.listings[listing.index_id]
    return record if extra or (place and place.name in listing.names) else None


def _read_cursor(cursor: str, stamp: str) -> IndexEntry:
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
