"""Runs an app inside an installation's own process, as `serve --app` and a sandbox do."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from duetime.app.action import AnyAction
from duetime.app.app import App
from duetime.client import Client, Delivery
from duetime.client.transport import InProcess
from duetime.core.errors import DuetimeError
from duetime.core.models.actions import ActionRequest
from duetime.core.models.base import parse
from duetime.core.models.conversion import to_stored
from duetime.core.records.actions import Action, ActionSpec, Target
from duetime.core.records.base import DEFAULT_TENANT
from duetime.local.installation import Installation
from duetime.service.access import Caller
from duetime.service.lookups import find_action
from duetime.service.usecases.actions import register
from duetime.targets.python import call_function

# A request must have a target for its other settings to be checked. This one is never stored.
_ANY_TARGET = {"type": "http", "url": "http://localhost"}


def host(app: App, installation: Installation, label: str) -> None:
    """Call it before the dispatcher's first turn. `label` becomes the schedules' `managedBy`."""
    client = Client(
        key=installation.operator_key, transport=InProcess(installation.api, lambda: None)
    )
    name = ""
    try:
        for name, action in app.actions.items():
            _register(action, installation)
            handler = partial(call_function, partial(_start, action))
            installation.targets[Action.key_of(DEFAULT_TENANT, name)] = handler
        stored = client.schedules.list() if installation.runtime.settings.schedules_enabled else ()
        owners = {each.schedule_id: each.managed_by for each in stored}
        for name, body in app.schedules.items():
            client.schedules.put(name, **body, managed_by=owners.get(name, label))
        # The function of such a schedule has been removed, so its jobs could only fail.
        for name, owner in owners.items():
            if owner == label and name not in app.schedules:
                client.schedules.delete(name)
    except DuetimeError as error:
        raise type(error)(f"{name}: {error.message}", field=error.field, code=error.code) from None


def _register(action: AnyAction, installation: Installation) -> None:
    """An action that has a URL or an ARN keeps it, and the function stands in for that target."""
    request = parse(ActionRequest, action.settings | {"target": _ANY_TARGET})
    stored = find_action(installation.runtime.read(), DEFAULT_TENANT, action.name)
    if not stored or stored.spec.target.type == "python":
        target = Target(type="python", handler=action.function_name)
        spec = replace(to_stored(ActionSpec, request), target=target)
        register(Caller(installation.runtime, role="operator"), action.name, spec)


def _start(action: AnyAction, event: Mapping[str, Any]) -> Any:
    return action.start(Delivery.from_envelope({**event, "action": action.name}))
