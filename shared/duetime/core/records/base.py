"""What all records share, and their stored form."""

from functools import cache
from typing import Any, ClassVar, TypeVar

import msgspec
from pydantic import BaseModel

from duetime.core.errors import NotFound, Unreadable, shown

FORMAT = 1
# The tenant of records that belong to the whole installation.
GLOBAL = "_"
DEFAULT_TENANT = "default"

# A place in an index: the name of a lane or listing, and the number that it is sorted by.
Place = tuple[str, int]
# A store has three listing indexes, and a record has at most one place in each.
Places = tuple[Place | None, Place | None, Place | None]


class Value(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    pass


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

_encoder = msgspec.json.Encoder(
    enc_hook=lambda terms: msgspec.Raw(terms.model_dump_json(exclude_unset=True))
)
encode = _encoder.encode


def _terms(model: type[BaseModel], stored: object) -> BaseModel:
    return model.model_validate(stored)


@cache
def _decoder(kind: str) -> "msgspec.json.Decoder[Any]":
    (record_type,) = (each for each in Record.__subclasses__() if each.kind == kind)
    return msgspec.json.Decoder(record_type, dec_hook=_terms)


def decode(key: str, body: bytes) -> Record:
    try:
        record: Record = _decoder(key.partition("/")[0]).decode(body)
    except (msgspec.DecodeError, ValueError, TypeError):
        # The cause is left out: it can quote a payload or a secret.
        raise Unreadable(
            f"the stored record {key} is damaged or newer than format {FORMAT}; "
            "upgrade Duetime, or restore it from a backup"
        ) from None
    return record
