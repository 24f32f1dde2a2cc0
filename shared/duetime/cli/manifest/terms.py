"""The shortest PUT body that gives an action or schedule its terms, so that two can be compared."""

from typing import Any

from duetime.cli.terminal import note
from duetime.core.models.actions import ActionRequest, ActionView
from duetime.core.models.schedules import ScheduleRequest, ScheduleView

Terms = dict[str, Any]


def terms_of(source: ActionRequest | ActionView | ScheduleRequest) -> Terms:
    return _of_schedule(source) if isinstance(source, ScheduleRequest) else _of_action(source)


def _of_action(source: ActionRequest | ActionView) -> Terms:
    fields = {name: getattr(source, name) for name in ActionRequest.model_fields}
    whole = ActionRequest.model_construct(**fields)
    terms = whole.model_dump(mode="json", exclude_defaults=True)
    usual = 3600 if whole.completion == "callback" else 30
    return _without(terms, retry={}, timeoutSeconds=usual)


def _of_schedule(source: ScheduleRequest) -> Terms:
    names = ScheduleRequest.model_fields.keys() - {"retry"}
    terms = {"action": source.action}
    terms |= source.model_dump(mode="json", include=names, exclude_defaults=True)
    # Here a field at its default still counts, as it overrides the action's.
    retry = source.retry.model_dump(exclude_unset=True) if source.retry else {}
    usual = source.default_grace_seconds if isinstance(source, ScheduleView) else None
    return _without(terms | {"retry": retry}, retry={}, enabled=True, graceSeconds=usual)


def _without(terms: Terms, **defaults: object) -> Terms:
    return {
        name: value if name == "payload" else _whole(value)
        for name, value in terms.items()
        if (name, value) not in defaults.items()
    }


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _whole(each) for name, each in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def note_resets(before: ActionView | ScheduleView | None, after: ActionView | ScheduleView) -> None:
    """`set` replaces, which is easily forgotten by someone who only meant to change one thing."""
    if not before or (isinstance(before, ActionView) and not before.target):
        return
    old, new = ({*terms, *terms.get("target", ())} for terms in map(terms_of, (before, after)))
    if reset := old - new - {"enabled", "every", "cron", "cadence", "url", "arn", "handler"}:
        note(f"Left out, and so back to the default: {', '.join(sorted(reset))}")
