"""An export: what is stored as the entries of a file, with a reference in place of each secret."""

from urllib.parse import urlsplit

from duetime.cli.manifest.differences import origin_of
from duetime.cli.manifest.progress import progress_of
from duetime.cli.manifest.references import escape_references, new_reference
from duetime.cli.manifest.specs import Spec, stored_spec
from duetime.cli.manifest.stored import Stored
from duetime.cli.manifest.yaml_file import write_yaml
from duetime.core.models.actions import ActionView
from duetime.core.models.schedules import ScheduleView

Sections = dict[str, dict[str, Spec]]

_LEFT_BEHIND = """\
# This is no backup. It has no jobs, not even pending ones, and no works, tenants,
# keys, signing secrets or completed schedules.
"""
_REFERENCES = """\
# ${NAME:keep} stands for a secret. It is the environment variable NAME or, if that
# is not set, the value that is stored already.
"""


def exported(stored: Stored, with_paths: bool) -> Sections:
    references: set[str] = set()
    return {
        "actions": {
            name: _action(view, with_paths, references)
            for name, view in stored.actions.items()
            # These two kinds come from `duetime serve`, and can't be applied.
            if view.target and view.target.type not in ("python", "echo")
        },
        "schedules": {
            name: _entry(view) | progress_of(view)
            for name, view in stored.schedules.items()
            if not _is_completed(view)
        },
    }


def as_file(sections: Sections) -> str:
    text = write_yaml(sections)
    return _LEFT_BEHIND + _REFERENCES * (":keep}" in text) + text


def _is_completed(view: ScheduleView) -> bool:
    """A paused schedule can have used all of its runs too."""
    return view.status == "completed" or 0 < (view.max_runs or 0) <= view.run_count


def _entry(view: ActionView | ScheduleView) -> Spec:
    entry: Spec = escape_references(stored_spec(view))
    entry.pop("managedBy", None)
    return entry


def _action(view: ActionView, with_paths: bool, references: set[str]) -> Spec:
    entry = _entry(view)
    if url := (target := entry["target"]).get("url"):
        # A key that can't read the signing secret was shown only the origin and headers' names.
        if not view.signing_secret or _may_hold_secret(url, with_paths):
            target["url"] = new_reference(f"{view.name} url", references)
        for header in target.get("headers", ()):
            if not view.signing_secret or header.lower() != "content-type":
                target["headers"][header] = new_reference(f"{view.name} {header}", references)
    return entry


def _may_hold_secret(url: str, with_paths: bool) -> bool:
    """A path counts as a secret, since it is the only one that many webhooks have."""
    return url != origin_of(url) + (urlsplit(url).path if with_paths else "/" * url.endswith("/"))
