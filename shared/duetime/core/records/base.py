"""What all records share, and their stored form."""

from typing import ClassVar, TypeVar

from duetime.core.errors import NotFound, shown
from duetime.core.values import Value

FORMAT = 2
# The tenant of records that belong to the whole installation.
GLOBAL = "_"
DEFAULT_TENANT = "default"

# A place in an index: the name of a lane or listing, and the number that it is sorted by.
Place = tuple[str, int]
# A store has three listing indexes, and a record has at most one place in each.
Places = tuple[Place | None, Place | None, Place | None]


class Claim(Value, frozen=True):
    """A dispatcher's note that, at `at`, it sent the wake-ups for every time up to `through`."""

    at: int
    through: int


class Record(Value, frozen=True, kw_only=True, tag_field="format", tag=FORMAT):
    kind: ClassVar[str]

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
    def due(self) -> Place | None:
        """Its lane and time in the due index, if it will need attention."""
        return None

    @property
    def listings(self) -> Places:
        return None, None, None


R = TypeVar("R", bound=Record)
# Records as they were last seen, by key and with their versions. None is an absent one.
Known = dict[str, tuple[int | None, Record | None]]
