"""Agents: folders and servers saved under a name, in a file that only its owner can read."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from duetime.core.errors import NotFound, Unreadable, shown


@dataclass(frozen=True)
class Place:
    path: str | None = None
    url: str | None = None
    key: str | None = field(default=None, repr=False)
    tenant: str | None = None


def file() -> Path:
    home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(home, "duetime", "agents.json")


def load() -> dict[str, Place]:
    try:
        saved = json.loads(file().read_bytes())
        # A key is never None here, which would stand for the one in the environment.
        return {
            name: Place(**{"key": ""} | fields) if "url" in fields else Place(**fields)
            for name, fields in saved.items()
        }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise Unreadable(f"{file()} can't be read ({error}); mend or remove it") from None


def find(name: str) -> Place:
    if name not in (saved := load()):
        known = f"the saved ones are {', '.join(saved)}" if saved else "see `duetime agent add`"
        raise NotFound(f"there is no agent {shown(name)}; {known}")
    return saved[name]


def save(places: dict[str, Place]) -> None:
    from tempfile import NamedTemporaryFile

    saved = {
        name: {term: value for term, value in asdict(place).items() if value}
        for name, place in sorted(places.items())
    }
    file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is its owner's alone from the start, and is renamed only once whole.
    with NamedTemporaryFile("w", dir=file().parent, delete=False) as draft:
        json.dump(saved, draft, indent=2)
    Path(draft.name).replace(file())
