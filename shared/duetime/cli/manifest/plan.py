"""Checking a whole file against what is stored, and the steps that would make the two agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from duetime.cli.manifest.differences import Difference, differences
from duetime.cli.manifest.progress import is_same_start, with_runs_left
from duetime.cli.manifest.references import expanded
from duetime.cli.manifest.specs import Spec, requested_spec, stored_spec
from duetime.cli.manifest.stored import SECTIONS, Section, Stored, View
from duetime.cli.manifest.yaml_file import Manifest
from duetime.client.actions import target_at
from duetime.core.errors import DuetimeError, Invalid, shown
from duetime.core.models.actions import ActionRequest
from duetime.core.models.base import NAME_RULE, Reply, is_name, parse
from duetime.core.models.schedules import ScheduleRequest
from duetime.core.payloads import encode_payload

_BUILT_IN = "system/echo"


class Step(Reply):
    section: Section
    name: str
    change: Literal["create", "update", "delete", "none"]
    differences: list[Difference] = []
    body: Spec = Field(default={}, exclude=True, repr=False)
    # The record as it was read. If it changes before the step is made, the step is refused.
    etag: str | None = Field(default=None, exclude=True)


@dataclass
class Planner:
    """New records get the first label as `managedBy`. The file owns those with any of them."""

    manifest: Manifest
    stored: Stored
    labels: list[str]
    prune: bool

    def steps(self) -> list[Step]:
        """In an order that works: an action comes before its schedules, and goes after them."""
        steps, errors = [], []
        for section in SECTIONS:
            for name, body in self._entries(section).items():
                try:
                    steps.append(self._step(section, name, body))
                except DuetimeError as error:
                    errors.append(locate(self.manifest, section, name, error))
        if errors := errors or [*self._orphans()]:
            raise Invalid("\n".join(error.message for error in errors))
        for section in reversed(SECTIONS):
            for name in self._pruned(section):
                etag = self.stored[section][name].etag
                steps.append(Step(section=section, name=name, change="delete", etag=etag))
        return steps

    def _entries(self, section: Section) -> dict[str, Any]:
        return self.manifest.values.get(section) or {}

    def _pruned(self, section: Section) -> list[str]:
        return [
            name
            for name, view in self.stored[section].items()
            if self.prune and view.managed_by in self.labels and name not in self._entries(section)
        ]

    def _step(self, section: Section, name: str, entry: object) -> Step:
        _check_name(section, name)
        view = self.stored[section].get(name)
        before = stored_spec(view) if view else {}
        body = expanded(entry, before)
        if section == "actions":
            body = _with_whole_target(body)
            after = requested_spec(parse(ActionRequest, body))
        else:
            body = with_runs_left(body, self.stored.schedules.get(name))
            after = self._schedule_spec(name, parse(ScheduleRequest, body))
        if "managedBy" in after:
            raise Invalid("managedBy: apply sets this itself; remove it", field="managedBy")
        owned = {"managedBy": owner} if (owner := self._owner(view)) else {}
        found = differences(before, after | owned)
        change = "create" if not view else "update" if found else "none"
        body, etag = body | owned, view.etag if view else None
        return Step(
            section=section, name=name, change=change, differences=found, body=body, etag=etag
        )

    def _owner(self, view: View | None) -> str | None:
        """The file owns only what it created, so --prune never deletes what it merely edited."""
        if view and view.managed_by not in self.labels:
            return view.managed_by
        return self.labels[0] if self.labels else None

    @cached_property
    def _known_actions(self) -> set[str]:
        kept = self.stored.actions.keys() - self._pruned("actions")
        return {_BUILT_IN, *kept, *self._entries("actions")}

    def _schedule_spec(self, name: str, request: ScheduleRequest) -> Spec:
        encode_payload(request.payload)
        if request.action not in self._known_actions:
            raise Invalid(
                f"action: {request.action} is unknown or would be pruned; add it under actions:",
                field="action",
            )
        spec = requested_spec(request)
        if view := self.stored.schedules.get(name):
            if request.enabled is None and view.enabled is False:
                spec["enabled"] = False  # A pause stays unless the file gives `enabled`.
            if is_same_start(request, view):
                del spec["startAt"]
        return spec

    def _orphans(self) -> Iterator[Invalid]:
        """An error for each schedule outside the file that needs an action that would be pruned."""
        pruned_actions = {*self._pruned("actions")}
        covered = {*self._pruned("schedules"), *self._entries("schedules")}
        for name, view in self.stored.schedules.items():
            if name not in covered and view.action in pruned_actions:
                problem = f"{view.action} can't be pruned while the schedule {name} uses it"
                yield self.manifest.error(("actions",), problem)


def check_outline(manifest: Manifest) -> None:
    outline = manifest.values
    if not isinstance(outline, dict) or not outline.keys() & {*SECTIONS}:
        raise manifest.error((), "the file needs the maps actions: and schedules:, or one of them")
    for key, value in outline.items():
        if key == "name":
            if not (isinstance(value, str) and is_name(value)):
                raise manifest.error((key,), f"name: use {NAME_RULE}")
        elif key not in SECTIONS:
            raise manifest.error((key,), f"{shown(key)} is not one of name, actions and schedules")
        elif not isinstance(value, dict | None):
            raise manifest.error((key,), f"{key}: write a map, from each name to its settings")


def locate(manifest: Manifest, section: Section, name: str, error: DuetimeError) -> Invalid:
    path = (section, name, *(error.field or "").split("."))
    return manifest.error(path, f"{name if name.isprintable() else shown(name)}: {error.message}")


def _with_whole_target(body: Any) -> Any:
    """As for `action set`, a URL or an ARN is enough for a target."""
    if isinstance(body, dict) and isinstance(address := body.get("target"), str):
        return body | {"target": target_at(address)}
    return body


def _check_name(section: Section, name: str) -> None:
    parts = name.split("/")
    if section == "actions" and (len(parts) != 2 or not all(map(is_name, parts))):
        raise Invalid(f"name an action service/action, each part {NAME_RULE}")
    if section == "schedules" and not is_name(name):
        raise Invalid(f"this is not a schedule id; use {NAME_RULE}")
    if name == _BUILT_IN:
        raise Invalid("this action is built in; remove it from the file")
