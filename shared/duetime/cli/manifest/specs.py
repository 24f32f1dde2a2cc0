"""A spec is the shortest PUT body that gives an action or schedule its settings.

The same settings always give the same spec, so a file's entry can be compared with what is stored.
"""

from typing import Any

from pydantic_core import to_jsonable_python

from duetime.core.errors import Unavailable
from duetime.core.models.actions import ActionRequest, ActionView
from duetime.core.models.conversion import to_stored
from duetime.core.models.schedules import ScheduleRequest, ScheduleView
from duetime.core.records.actions import ActionSpec
from duetime.core.records.schedules import ScheduleSpec
from duetime.core.values import known_fields

Spec = dict[str, Any]


def stored_spec(view: ActionView | ScheduleView) -> Spec:
    if "spec" not in view.model_fields_set:
        raise Unavailable("the server is older than this command; upgrade it", code="OLD_SERVER")
    if isinstance(view, ScheduleView):
        return _of_schedule(view.spec, view.payload, view.enabled)
    target = view.target and view.target.model_dump(mode="json", exclude_defaults=True)
    return _tidy({"target": target, **view.spec})


def requested_spec(request: ActionRequest | ScheduleRequest) -> Spec:
    if isinstance(request, ActionRequest):
        return _tidy(to_jsonable_python(known_fields(to_stored(ActionSpec, request))))
    settings = known_fields(to_stored(ScheduleSpec, request, "payload", "enabled"))
    return _of_schedule(to_jsonable_python(settings), request.payload, request.enabled)


def _of_schedule(settings: Spec, payload: Any, enabled: bool | None) -> Spec:
    spec = {"action": settings["action"], **_tidy(settings)}
    if payload != {}:
        spec["payload"] = payload
    if enabled is False:
        spec["enabled"] = False
    return spec


def _tidy(settings: Spec) -> Spec:
    """Drops an empty `retry`, and writes 30.0 as 30."""
    return {name: _whole(value) for name, value in settings.items() if (name, value) != _NO_RETRY}


_NO_RETRY: tuple[str, Spec] = ("retry", {})


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _whole(each) for name, each in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
