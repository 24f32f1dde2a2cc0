"""`client.actions`"""

from collections.abc import Mapping
from typing import Any, Unpack

from duetime.client import wire
from duetime.client.connection import Resource
from duetime.client.keywords import ActionOptions
from duetime.client.listing import Listing
from duetime.core.errors import Invalid, shown
from duetime.core.models.actions import ActionRequest, ActionView
from duetime.core.models.base import Deleted, Page
from duetime.core.models.targets import AwsTarget, HttpTarget

_TYPE_OF_SERVICE = {"states": "stepfunctions", "events": "eventbridge"}


class Actions(Resource):
    def put(
        self,
        name: str,
        target: str | HttpTarget | AwsTarget | Mapping[str, Any],
        **options: Unpack[ActionOptions],
    ) -> ActionView:
        """Register an action, or replace its settings. A URL or an ARN is enough for a target."""
        whole = target_at(target) if isinstance(target, str) else target
        body = wire.fields(ActionRequest, {"target": whole, **options})
        return self._api.put(ActionView, action_path(name), body)

    def get(self, name: str) -> ActionView:
        return self._api.get(ActionView, action_path(name))

    def delete(self, name: str) -> Deleted:
        return self._api.delete(Deleted, action_path(name))

    def list(self) -> Listing[ActionView]:
        return Listing(self._api, Page[ActionView], "/actions")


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
