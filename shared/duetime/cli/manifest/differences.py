"""What differs between two specs, with their secrets hidden."""

import json
from collections.abc import Iterator
from urllib.parse import urlsplit

from duetime.cli.manifest.specs import Spec
from duetime.cli.manifest.yaml_file import KeyPath
from duetime.core.models.base import Reply
from duetime.core.payloads import canonical
from duetime.core.redaction import HIDDEN


class Difference(Reply):
    """The values are JSON text, and None where the field is left at its default."""

    field: str
    before: str | None
    after: str | None


def differences(before: Spec, after: Spec) -> list[Difference]:
    if canonical(before) == canonical(after):
        return []
    old, new = dict(_leaves(before, ())), dict(_leaves(after, ()))
    return [
        Difference(
            field=".".join(at), before=_redacted(at, old.get(at)), after=_redacted(at, new.get(at))
        )
        for at in new | old
        if old.get(at) != new.get(at)
    ]


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _leaves(value: object, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    """The values are JSON text, since in Python True equals 1."""
    if isinstance(value, dict) and (value or not path):
        for key, each in value.items():
            yield from _leaves(each, (*path, key))
    else:
        yield path, json.dumps(value, ensure_ascii=False, sort_keys=True)


def _redacted(path: KeyPath, text: str | None) -> str | None:
    """A diff ends up in a build's log, so it shows no more than a viewer may see."""
    if text and path[:2] == ("target", "headers"):
        return HIDDEN
    if text and path == ("target", "url"):
        origin = origin_of(url := json.loads(text))
        return text if url.rstrip("/") == origin else f'"{origin}/{HIDDEN}"'
    return text
