"""The `managedBy` labels that tell which file or app created an action or schedule."""

from pathlib import Path

from duetime.cli.manifest.yaml_file import Manifest
from duetime.cli.terminal import plain
from duetime.core.ids import derived_id


def labels_of_file(manifest: Manifest) -> list[str]:
    """The file's `name` and its full path, since two projects may each have a duetime.yaml."""
    labels = [manifest.values["name"]] if "name" in manifest.values else []
    return labels if manifest.name == "-" else [*labels, label_of_path(manifest.name)]


def label_of_path(name: str) -> str:
    path = plain(Path(name).expanduser().resolve())
    return path if len(path) <= 256 else f"{derived_id(path)}...{path[-200:]}"
