"""Connection profiles, which the commands call agents, in a file that only its owner can read."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from duetime.core.errors import NotFound, Unreadable, shown


@dataclass(frozen=True)
class Profile:
    path: str | None = None
    url: str | None = None
    key: str | None = field(default=None, repr=False)
    tenant: str | None = None


def file() -> Path:
    home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(home, "duetime", "agents.json")


def load() -> dict[str, Profile]:
    try:
        saved = json.loads(file().read_bytes())
        # A missing key becomes "", since None would send the key in the environment to this URL.
        return {
            name: Profile(**{"key": ""} | fields) if "url" in fields else Profile(**fields)
            for name, fields in saved.items()
        }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise Unreadable(f"{file()} can't be read ({error}); fix or remove it") from None


def find(name: str) -> Profile:
    if name not in (saved := load()):
        known = f"the saved ones are {', '.join(saved)}" if saved else "see `duetime agent add`"
        raise NotFound(f"there is no agent {shown(name)}; {known}")
    return saved[name]


def save(profiles: dict[str, Profile]) -> None:
    from tempfile import NamedTemporaryFile

    saved = {
        name: {field_name: value for field_name, value in asdict(profile).items() if value}
        for name, profile in sorted(profiles.items())
    }
    file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The temporary file is private from the start, and replaces the old one once it is complete.
    with NamedTemporaryFile("w", dir=file().parent, delete=False) as draft:
        json.dump(saved, draft, indent=2)
    Path(draft.name).replace(file())
