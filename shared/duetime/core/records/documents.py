"""Users' JSON in the store. A large one is kept apart, so that changes of state stay small."""

from msgspec import Raw

from duetime.core.records import lanes
from duetime.core.records.base import Due, Record
from duetime.core.values import Value

MAX_INLINE_BYTES = 2048


class Document(Value, frozen=True):
    json: Raw = Raw(b"null")
    blob: str | None = None


class Blob(Record, frozen=True, kw_only=True):
    """Written once. A schedule's jobs share the schedule's."""

    kind = "blob"

    json: Raw


class BlobTombstone(Record, frozen=True, kw_only=True):
    """Says when the blob of the same id can go. Marking the blob itself would rewrite it."""

    kind = "litter"

    remove_at: int

    @property
    def due(self) -> Due:
        return Due(lanes.CHORES, self.remove_at)
