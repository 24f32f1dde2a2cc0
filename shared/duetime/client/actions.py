"""`client.actions`"""

from collections.abc import Mapping
from typing import Any, Unpack

from duetime.client import wire
from duetime.client.connection import Resource
from duetime.client.keywords import ActionOptions, RotateOptions
from duetime.client.listing import Listing
from duetime.core.errors import Invalid, shown
from duetime.core.models.actions import ActionRequest, ActionView, RotateRequest
from duetime.core.models.base import Deleted, Page
from duetime.core.models.targets import AwsTarget, HttpTarget

_TYPE_OF_SERVICE = {"states": "stepfunctions", "events": "eventbridge"}
AnyTarget = str | HttpTarget | AwsTarget | Mapping[str, Any]


class Actions(Resource):
    """With `if_match`, the `etag` of an earlier reply, a change raises Changed if that is stale."""

    def put(
        self,
        name: str,
        target: AnyTarget,
        *,
        if_match: str | None = None,
        **options: Unpack[ActionOptions],
    ) -> ActionView:
        """Register an action, or replace its settings. A URL or an ARN is enough for a target."""
        body = wire.fields(ActionRequest, {"target": _whole(target), **options})
        return self._api.matching(if_match).put(ActionView, action_path(name), body)

    def update(
        self,
        name: str,
        target: AnyTarget | None = None,
        *,
        if_match: str | None = None,
        **changes: Unpack[ActionOptions],
    ) -> ActionView:
        """Change only what is given. None resets an option, and nested ones are merged."""
        new_target = {} if target is None else {"target": _whole(target)}
        body = wire.changes(ActionRequest, {**new_target, **changes})
        return self._api.matching(if_match).patch(ActionView, action_path(name), body)

    def get(self, name: str) -> ActionView:
        return self._api.get(ActionView, action_path(name))

    def pause(self, name: str) -> ActionView:
        """Its jobs are still accepted, and wait."""
        return self._api.post(ActionView, f"{action_path(name)}/pause", repeatable=True)

    def resume(self, name: str) -> ActionView:
        return self._api.post(ActionView, f"{action_path(name)}/resume", repeatable=True)

    def rotate_secret(
        self, name: str, *, if_match: str | None = None, **options: Unpack[RotateOptions]
    ) -> ActionView:
        """The reply has the new `signing_secret`. The old one signs too during the `overlap`."""
        path, body = f"{action_path(name)}/rotate-secret", wire.fields(RotateRequest, options)
        return self._api.matching(if_match).post(ActionView, path, body)

    def delete(self, name: str, *, if_match: str | None = None) -> Deleted:
        return self._api.matching(if_match).delete(Deleted, action_path(name))

    def list(self) -> Listing[ActionView]:
        return Listing(self._api, Page[ActionView], "/actions")


def _whole(target: AnyTarget) -> AnyTarget:
    return target_at(target) if isinstance(target, str) else target


def target_at(address: str) -> dict[str, Any]:
    match address.strip().split(":"):
        case ["arn", _, service, *_]:
            return {"type": _TYPE_OF_SERVICE.get(service, service), "arn": address}
    return {"type": "http", "url": address}


def action_path(name: str) -> str:
    service, slash, action = name.partition("/")
    if not slash:
        raise Invalid(f"{shown(name)} is not an action; write service/action, like chat/send")
    return f"/actions/{wire.path_part(service, 'service')}/{wire.path_part(action, 'action')}"
