"""ETags, and the precondition `If-Match`."""

from hashlib import blake2b

import msgspec

from duetime.core.errors import Changed
from duetime.core.values import Value, known_fields

# Matches only a record that doesn't exist, so a PUT with it creates and never replaces.
ABSENT = '"absent"'


def etag_of(*settings: object) -> str:
    """The same for equal settings, whether a default was stated or left out."""
    plain = [known_fields(each) if isinstance(each, Value) else each for each in settings]
    text = msgspec.json.encode(plain, order="sorted")
    return f'"{blake2b(text, digest_size=12).hexdigest()}"'


def require_match(if_match: str | None, etag: str | None, what: str) -> None:
    """`etag` is None for a record that doesn't exist.

    A shell strips an ETag's quotes, and a proxy that compresses marks it weak. Both still match.
    """
    if if_match is None or (if_match == ABSENT and etag is None):
        return
    if etag is None:
        raise Changed(f"{what} no longer exists; to create it, leave out If-Match")
    offered = {each.strip().removeprefix("W/").strip('"') for each in if_match.split(",")}
    if offered.isdisjoint(("*", etag.strip('"'))):
        raise Changed(f"{what} has changed since it was read; read it again, and redo the edit")
