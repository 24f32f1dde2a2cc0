"""What differs between two sets of terms, told without their secrets."""

import json
from collections.abc import Iterator
from urllib.parse import urlsplit

from duetime.cli.manifest.reading import Trail
from duetime.cli.manifest.terms import Terms
from duetime.core.models.base import Reply
from duetime.core.redaction import HIDDEN


class Difference(Reply):
    """The values are JSON text, and None where the field is left at its default."""

    field: str
    before: str | None
    after: str | None


def differences(before: Terms, after: Terms) -> list[Difference]:
    old, new = dict(_leaves(before, ())), dict(_leaves(after, ()))
    return [
        Difference(field=".".join(at), before=_told(at, old.get(at)), after=_told(at, new.get(at)))
        for at in new | old
        if old.get(at) != new.get(at)
    ]


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _leaves(value: object, trail: Trail) -> Iterator[tuple[Trail, str]]:
    """As text, since Python would take true for 1."""
    if isinstance(value, dict) and (value or not trail):
        for key, each in value.items():
            yield from _leaves(each, (*trail, key))
    else:
        yield trail, json.dumps(value, ensure_ascii=False, sort_keys=True)


def _told(trail: Trail, text: str | None) -> str | None:
    """A diff ends up in a build's log, so it shows no more than a viewer may see."""
    if text and trail[:2] == ("target", "headers"):
        return HIDDEN
    if text and trail == ("target", "url"):
        origin = origin_of(url := json.loads(text))
        return text if url.rstrip("/") == origin else f'"{origin}/{HIDDEN}"'
    return text
