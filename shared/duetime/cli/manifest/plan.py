"""Checking a whole file against what is stored, and the steps that would make the two agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from duetime.cli.manifest.differences import Difference, differences
from duetime.cli.manifest.reading import Manifest
from duetime.cli.manifest.references import expanded
from duetime.cli.manifest.stored import SECTIONS, Section, Stored, View
from duetime.cli.manifest.terms import Terms, terms_of
from duetime.client.actions import target_at
from duetime.core.errors import DuetimeError, Invalid, shown
from duetime.core.models.actions import ActionRequest
from duetime.core.models.base import NAME_RULE, Reply, is_name, parse
from duetime.core.models.schedules import ScheduleRequest, ScheduleView
from duetime.core.payloads import encode_payload

_BUILT_IN = "system/echo"


class Step(Reply):
    section: Section
    name: str
    change: Literal["create", "update", "delete", "none"]
    differences: list[Difference] = []
    body: Terms = Field(default={}, exclude=True, repr=False)


@dataclass
class Planner:
    """What the file makes gets its first label. A record with any of its labels is its own."""

    manifest: Manifest
    stored: Stored
    labels: list[str]
    prune: bool

    def steps(self) -> list[Step]:
        """In an order that works: an action comes before its schedules, and goes after them."""
        steps, faults = [], []
        for section in SECTIONS:
            for name, body in self._entries(section).items():
                try:
                    steps.append(self._step(section, name, body))
                except DuetimeError as error:
                    faults.append(locate(self.manifest, section, name, error))
        if faults := faults or [*self._orphans()]:
            raise Invalid("\n".join(fault.message for fault in faults))
        for section in reversed(SECTIONS):
            steps += [Step(section=section, name=n, change="delete") for n in self._pruned(section)]
        return steps

    def _entries(self, section: Section) -> dict[str, Any]:
        return self.manifest.values.get(section) or {}

    def _pruned(self, section: Section) -> list[str]:
        return [
            name
            for name, view in self.stored[section].items()
            if self.prune and view.managed_by in self.labels and name not in self._entries(section)
        ]

    def _step(self, section: Section, name: str, body: object) -> Step:
        _check_name(section, name)
        view = self.stored[section].get(name)
        before = terms_of(view) if view else {}
        body = expanded(body, before)
        request = _action(body) if section == "actions" else self._schedule(name, body)
        if request.managed_by:
            raise Invalid("managedBy: apply sets this itself; remove it", field="managedBy")
        after = terms_of(request)
        if owner := self._owner(view):
            after["managedBy"] = owner
        found = differences(before, after)
        if isinstance(request, ScheduleRequest):
            after["enabled"] = request.enabled
            found = [d for d in found if d.field != "enabled" or request.enabled is not None]
        change = "create" if not view else "update" if found else "none"
        return Step(section=section, name=name, change=change, differences=found, body=after)

    def _owner(self, view: View | None) -> str | None:
        """Only what the file makes is its own, so --prune never takes what it merely edited."""
        if view and view.managed_by not in self.labels:
            return view.managed_by
        return self.labels[0] if self.labels else None

    def _schedule(self, name: str, body: object) -> ScheduleRequest:
        request = parse(ScheduleRequest, body)
        encode_payload(request.payload)
        kept = self.stored["actions"].keys() - set(self._pruned("actions"))
        if request.action not in {_BUILT_IN, *kept, *self._entries("actions")}:
            raise Invalid(
                f"action: {request.action} is unknown or would be pruned; add it under actions:",
                field="action",
            )
        view = self.stored["schedules"].get(name)
        if isinstance(view, ScheduleView) and request.grace_seconds == view.default_grace_seconds:
            return request.model_copy(update={"grace_seconds": None})
        return request

    def _orphans(self) -> Iterator[Invalid]:
        """Schedules outside the file that need an action which it would prune."""
        going, spoken_for = self._pruned("actions"), {*self._pruned("schedules")}
        for name, view in self.stored["schedules"].items():
            outside = name not in spoken_for and name not in self._entries("schedules")
            if outside and isinstance(view, ScheduleView) and view.action in going:
                problem = f"{view.action} can't be pruned while the schedule {name} uses it"
                yield self.manifest.fault(("actions",), problem)


def check_outline(manifest: Manifest) -> None:
    outline = manifest.values
    if not isinstance(outline, dict) or not outline.keys() & {*SECTIONS}:
        raise manifest.fault((), "the file needs the maps actions: and schedules:, or one of them")
    for key, value in outline.items():
        if key == "name":
            if not (isinstance(value, str) and is_name(value)):
                raise manifest.fault((key,), f"name: use {NAME_RULE}")
        elif key not in SECTIONS:
            raise manifest.fault((key,), f"{shown(key)} is not one of name, actions and schedules")
        elif not isinstance(value, dict | None):
            raise manifest.fault((key,), f"{key}: write a map, from each name to its terms")


def locate(manifest: Manifest, section: Section, name: str, error: DuetimeError) -> Invalid:
    trail = (section, name, *(error.field or "").split("."))
    return manifest.fault(trail, f"{name if name.isprintable() else shown(name)}: {error.message}")


def _action(body: object) -> ActionRequest:
    """As for `action set`, a URL or an ARN is enough for a target."""
    if isinstance(body, dict) and isinstance(address := body.get("target"), str):
        body = body | {"target": target_at(address)}
    return parse(ActionRequest, body)


def _check_name(section: Section, name: str) -> None:
    parts = name.split("/")
    if section == "actions" and (len(parts) != 2 or not all(map(is_name, parts))):
        raise Invalid(f"name an action service/action, each part {NAME_RULE}")
    if section == "schedules" and not is_name(name):
        raise Invalid(f"this is not a schedule id; use {NAME_RULE}")
    if name == _BUILT_IN:
        raise Invalid("this action is built in; remove it from the file")
