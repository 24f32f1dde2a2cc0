"""Loading the `App` that a command names as `module:attribute`."""

import pkgutil
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from duetime.app import App
from duetime.cli.manifest.labels import label_of_path
from duetime.client.actions import target_at
from duetime.core.errors import Invalid, shown
from duetime.core.models.targets import checked_url


class LoadedApp(NamedTuple):
    app: App
    # What it creates gets the first as `managedBy`, and it owns what has any of them.
    labels: list[str]

    def as_file(self, address: str) -> dict[str, Any]:
        """What an `apply` file would hold, with every action's target at this URL or ARN."""
        actions = {
            name: action.settings | {"target": _target(address, name)}
            for name, action in self.app.actions.items()
        }
        return {"actions": actions, "schedules": self.app.schedules}


def load_app(reference: str) -> LoadedApp:
    if not re.fullmatch(r"[\w.]+:[\w.]+", reference):
        raise Invalid(f"{shown(reference)} is not an app; write module:attribute, like myapp:app")
    sys.path.insert(0, str(Path.cwd()))
    try:
        app = pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError) as error:
        raise Invalid(f"can't load {shown(reference)}: {error}") from None
    if not isinstance(app, App):
        raise Invalid(f"{shown(reference)} is a {type(app).__name__}, and not a duetime.App")
    module, _, attribute = reference.partition(":")
    by_path = label_of_path(f"{sys.modules[module].__file__}:{attribute}")
    return LoadedApp(app, [app.name, by_path] if app.name else [by_path])


def _target(address: str, action: str) -> dict[str, Any]:
    """One Lambda function serves every action. Behind a URL, each has a path of its own."""
    target = target_at(address)
    if target["type"] == "lambda":
        return target
    try:
        url = urlsplit(checked_url(address))
    except ValueError:
        raise Invalid("--target takes the app's URL, or the ARN of its Lambda function") from None
    return target | {"url": url._replace(path=f"{url.path.rstrip('/')}/{action}").geturl()}
