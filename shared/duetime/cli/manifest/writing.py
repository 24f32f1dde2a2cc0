"""An export: the stored terms as YAML, with a reference in place of each secret."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from duetime.cli.manifest.differences import origin_of
from duetime.cli.manifest.references import literal, stand_in
from duetime.cli.manifest.stored import SECTIONS, Stored, View
from duetime.cli.manifest.terms import Terms, terms_of
from duetime.cli.terminal import escaped
from duetime.core.models.actions import ActionView

_PREFACE = """\
# Secrets are left out. ${NAME:keep} is the environment variable NAME or, if that
# is not set, the value that is stored already.
"""
# What every reader of YAML, 1.1 too, takes for text without quotes.
_BARE = re.compile(r"(?!(y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*", re.I | re.ASCII)


def exported(stored: Stored, with_paths: bool) -> dict[str, dict[str, Terms]]:
    taken: set[str] = set()
    return {
        section: {
            name: terms
            for name, view in stored[section].items()
            if (terms := _entry(view, with_paths, taken))
        }
        for section in SECTIONS
    }


def _entry(view: View, with_paths: bool, taken: set[str]) -> Terms | None:
    terms: Terms = literal(terms_of(view))
    terms.pop("managedBy", None)
    target = terms.get("target", {})
    if target.get("type") in ("python", "echo"):  # These come from `serve`, and can't be applied.
        return None
    if isinstance(view, ActionView) and "url" in target:
        # Without the secret, the key is one that was shown only the URL's origin.
        if not (view.signing_secret and _is_open(target["url"], with_paths)):
            target["url"] = stand_in(f"{view.name} url", taken)
        for header in target.get("headers", ()):
            target["headers"][header] = stand_in(f"{view.name} {header}", taken)
    return terms


def _is_open(url: str, with_paths: bool) -> bool:
    """A path counts as a secret, since many a webhook has no other."""
    return url == origin_of(url) + (urlsplit(url).path if with_paths else "/" * url.endswith("/"))


def as_yaml(sections: dict[str, dict[str, Terms]]) -> str:
    """Written here, as a library takes seconds over a large export. JSON's scalars are YAML's."""
    text = escaped("".join(_lines(sections, "")))
    return _PREFACE + text if ":keep}" in text else text


def _lines(values: dict[str, Any], indent: str) -> Iterator[str]:
    for key, value in values.items():
        lead = indent + _key(key, f"\n{indent}")
        if isinstance(value, dict) and value:
            yield f"{lead}\n"
            yield from _lines(value, f"{indent}  ")
        else:
            yield f"{lead} {_inline(value)}\n"


def _key(key: str, gap: str) -> str:
    """YAML has another form for a key that, once escaped, could pass 1,024 characters."""
    return f"{_inline(key)}:" if len(key) <= 160 else f"? {_inline(key)}{gap}:"


def _inline(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(k, ' ')} {_inline(v)}" for k, v in value.items()) + "}"
    bare = isinstance(value, str) and _BARE.fullmatch(value)
    return str(value) if bare else json.dumps(value, ensure_ascii=False)
