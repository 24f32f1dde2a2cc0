"""What a runtime provides: a store, wake-ups, targets and a clock."""

import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import NamedTuple, Protocol

from duetime.core.errors import Unavailable
from duetime.core.limits import FOREVER
from duetime.core.records.base import UNLISTED, Due, Index, Listings, Record
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery

# DynamoDB's limit on a transaction.
MAX_WRITES = 100


class Row(NamedTuple):
    """A record as a store holds it. The version is a random token, new with each write."""

    version: int
    body: bytes
    due: Due | None = None
    listings: Listings = UNLISTED
    expires_at: int | None = None
    facet: str | None = None


class Write(NamedTuple):
    """Puts a row, or deletes with none, if the key is at the expected version (None: absent)."""

    key: str
    expected: int | None
    row: Row | None


class IndexEntry(NamedTuple):
    """An index entry. It can lag behind its record, so readers check the record."""

    sort: int
    key: str


class Listing(NamedTuple):
    """Some listings of one index, merged in the order of their entries, within inclusive bounds."""

    index_id: Index
    names: Sequence[str]
    descending: bool = False
    least: int = 0
    most: int = FOREVER
    # A hint that only rows with this facet, or with ANY_FACET, are wanted. A store may ignore it.
    facet: str | None = None


class Store(Protocol):
    """Knows no rules. Any verb raises Unavailable when the store can't be reached."""

    def get(self, keys: Collection[str]) -> dict[str, tuple[int, bytes]]:
        """The current version and body of each key that exists."""

    def commit(self, commits: Sequence[Sequence[Write]]) -> Sequence[bool | Unavailable]:
        """Makes each commit atomically and durably, or not at all: False is a lost race.

        Commits are independent, but those that share a key take effect in the order given.
        """

    def lanes(self, prefix: str = "") -> Sequence[str]:
        """The lanes of the due index that hold the records whose own lane has this prefix.

        A store may pool lanes or split them, but keeps the part of the name before the first `/`.
        """

    def due(
        self, lane: str, until: int, after: IndexEntry | None, limit: int
    ) -> Sequence[IndexEntry]:
        """A lane's entries up to a time, earliest first. Fewer than `limit` means no more."""

    def postpone(self, key: str, until: int) -> None:
        """Moves a due entry later, leaving the record alone. For one that can't be dealt with."""

    def list(self, listing: Listing, after: IndexEntry | None, limit: int) -> Sequence[IndexEntry]:
        """Fewer than `limit` means no more."""


class Wakeup(NamedTuple):
    key: str
    at: int


class Written(NamedTuple):
    before: Record | None
    after: Record | None


class Wakeups(Protocol):
    """Hints to look at a record. Losing one costs only time, so these methods never raise."""

    @property
    def lookahead(self) -> int:
        """How far ahead of its time a dispatch pass claims a record."""

    def noticed(self, writes: Sequence[Written]) -> None:
        """Told of each committed write, in case it has brought a due time near."""

    def send(self, wakeups: Sequence[Wakeup]) -> None:
        """The wake-ups that a dispatch pass has claimed."""

    def dispatching(self) -> bool:
        """Whether a dispatcher is alive."""


Sender = Callable[[Delivery], Awaitable[Outcome]]


class Clock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def monotonic(self) -> int:
        """Milliseconds that go on evenly, whatever is done to the time of day."""
        return time.monotonic_ns() // 1_000_000

    def sleep(self, ms: float) -> None:
        time.sleep(ms / 1000)

    def outwait(self, ms: int) -> None:
        """Sleeps until `monotonic` has moved on by this much, for every process."""
        self.sleep(ms + 1)

    async def sleep_until(self, instant: int) -> None:
        import asyncio  # Slow to load, and of no use to a command or an API function.

        await asyncio.sleep((instant - self.now()) / 1000)
