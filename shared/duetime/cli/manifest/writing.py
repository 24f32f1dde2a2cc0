"""An export: the stored terms as YAML, with a reference in place of each secret."""

import io
import re
from typing import Any
from urllib.parse import urlsplit

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from duetime.cli.manifest.differences import origin_of
from duetime.cli.manifest.references import literal, stand_in
from duetime.cli.manifest.stored import SECTIONS, Stored, View
from duetime.cli.manifest.terms import Terms, terms_of
from duetime.cli.terminal import UNSAFE, escaped
from duetime.core.models.actions import ActionView

_PREFACE = """\
# Secrets are left out. ${NAME:keep} is the environment variable NAME or, if that
# is not set, the value that is stored already.
"""
# What needs an escape, or what a reader of YAML 1.1 would take for a boolean or a number.
_RISKY = re.compile(rf"{UNSAFE.pattern}|\n|^(y|n|yes|no|on|off|[-+.\d][\d:._e+-]*)$", re.I)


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
    yaml, out = YAML(), io.StringIO()
    yaml.width = 2**31
    yaml.dump(_quoted(sections), out)
    text = escaped(out.getvalue())
    return _PREFACE + text if ":keep}" in text else text


def _quoted(value: Any) -> Any:
    if isinstance(value, dict):
        return {_quoted(key): _quoted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_quoted(each) for each in value]
    risky = isinstance(value, str) and _RISKY.search(value)
    return DoubleQuotedScalarString(value) if risky else value
