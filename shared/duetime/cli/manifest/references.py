"""`${NAME}`: how secrets get into a file, and how they are kept out of an export."""

import os
import re
from typing import Any

from duetime.cli.manifest.yaml_file import KeyPath
from duetime.core.errors import Invalid

_REFERENCE = re.compile(r"\$\$\{|\$\{(?:(?P<name>[A-Za-z_]\w*)(?P<keep>:keep)?\})?", re.ASCII)


def expanded(value: Any, stored: Any, path: KeyPath = ()) -> Any:
    """`stored` is what the server has in the same place, for `${NAME:keep}` to fall back on."""
    if isinstance(value, dict):
        known = stored if isinstance(stored, dict) else {}
        return {key: expanded(each, known.get(key), (*path, key)) for key, each in value.items()}
    if isinstance(value, list):
        return [expanded(each, None, path) for each in value]
    if isinstance(value, str):
        return _REFERENCE.sub(lambda found: _replacement(found, stored, path), value)
    return value


def _replacement(found: re.Match[str], stored: object, path: KeyPath) -> str:
    name, in_payload = found["name"], path[:1] == ("payload",)
    if found[0] == "$${" or (in_payload and not name):
        return "${"
    if not name:
        problem = "write a reference like ${NAME}, or $${ for the text itself"
    elif in_payload:
        problem = (
            f"a payload is shown to viewers and exported, so {found[0]} is not filled in; "
            f"put a secret in the action's headers, or write ${found[0]} for the text itself"
        )
    elif text := os.environ.get(name, "").strip():
        return text
    elif found["keep"] and found[0] == found.string and isinstance(stored, str):
        return stored
    else:
        problem = f"the environment variable {name} is not set, or is empty"
    field = ".".join(path)
    raise Invalid(f"{field}: {problem}", field=field)


def escape_references(value: Any) -> Any:
    """The value with nothing in it that would be read as a reference."""
    if isinstance(value, dict):
        return {key: escape_references(each) for key, each in value.items()}
    if isinstance(value, list):
        return [escape_references(each) for each in value]
    return value.replace("${", "$${") if isinstance(value, str) else value


def new_reference(words: str, taken: set[str]) -> str:
    """A reference with a name not yet taken, since two secrets must not share a variable."""
    name = stem = re.sub(r"\W|^(?=\d)", "_", words).upper()
    number = 1
    while name in taken:
        name = f"{stem}_{(number := number + 1)}"
    taken.add(name)
    return f"${{{name}:keep}}"
