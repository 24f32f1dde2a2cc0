"""What all records share: a key, a time at which they are due, and their places in lists."""

from enum import IntEnum
from typing import ClassVar, NamedTuple, TypeVar

from duetime.core.errors import NotFound, shown
from duetime.core.values import Value

FORMAT = 2
# The tenant of records that belong to the whole installation.
GLOBAL = "_"
DEFAULT_TENANT = "default"


class KeyParts(NamedTuple):
    kind: str
    tenant: str
    id: str


def split_key(key: str) -> KeyParts:
    return KeyParts(*key.split("/", 2))


class Due(NamedTuple):
    """A record's entry in the due index."""

    lane: str
    at: int


class IndexKey(NamedTuple):
    """A record's entry in a listing: the listing's name, and the number that it is sorted by."""

    name: str
    sort: int = 0


class Index(IntEnum):
    """The indexes that hold listings. A record is in at most one listing of each."""

    BY_OWNER = 0
    BY_PARENT = 1
    EXTRA = 2


class Listings(NamedTuple):
    by_owner: IndexKey | None = None
    by_parent: IndexKey | None = None
    extra: IndexKey | None = None


UNLISTED = Listings()
ANY_FACET = ""


class Claim(Value, frozen=True):
    """A dispatcher's note that, at `at`, it sent the wake-ups for every time up to `through`."""

    at: int
    through: int


class Record(Value, frozen=True, kw_only=True, tag_field="format", tag=FORMAT):
    kind: ClassVar[str] = "record"

    tenant: str
    id: str
    expires_at: int | None = None
    claim: Claim | None = None

    @classmethod
    def key_of(cls, tenant: str, id: str) -> str:
        return f"{cls.kind}/{tenant}/{id}"

    @classmethod
    def listing(cls, tenant: str, *more: str) -> str:
        return "/".join((cls.kind, tenant, *more))

    @classmethod
    def not_found(cls, id: str) -> NotFound:
        return NotFound(f"there is no {cls.kind} {shown(id)}; check the id and the tenant")

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.tenant}/{self.id}"

    @property
    def due(self) -> Due | None:
        """When the engine next has to look at it, if ever."""
        return None

    @property
    def listings(self) -> Listings:
        return UNLISTED

    @property
    def facet(self) -> str | None:
        """What its listings can be narrowed by, in a store where that is cheap."""
        return None


R = TypeVar("R", bound=Record)
# Records as they were last seen, by key and with their versions. None is an absent one.
Known = dict[str, tuple[int | None, Record | None]]
