"""Carries a schedule's progress through an export, so that a copy goes on where it stands.

Two things are not among its settings: the time that its interval counts from, which an export
gives as `startAt`, and how many of its `maxRuns` it has used, which it gives as `runsUsed`.
"""

from typing import Any

from duetime.cli.manifest.specs import Spec
from duetime.core.errors import Invalid, shown
from duetime.core.models.schedules import ScheduleRequest, ScheduleView
from duetime.core.times import to_iso, to_ms


def progress_of(view: ScheduleView) -> Spec:
    progress: Spec = {}
    if anchor := _implied_start(view):
        progress["startAt"] = anchor
    if view.max_runs and view.run_count:
        progress["runsUsed"] = view.run_count
    return progress


def is_same_start(request: ScheduleRequest, view: ScheduleView) -> bool:
    """Whether a file's `startAt` only states what the stored schedule counts from anyway."""
    return bool(_implied_start(view)) and request.start_at == view.anchor


def with_runs_left(entry: Any, view: ScheduleView | None) -> Any:
    """A copy counts from zero, so its `maxRuns` is the runs that the original had left."""
    if not isinstance(entry, dict) or "runsUsed" not in entry:
        return entry
    body = dict(entry)
    used, limit = body.pop("runsUsed"), body.get("maxRuns")
    if not (type(used) is type(limit) is int and 0 <= used < limit):
        problem = f"runsUsed: {shown(used)} is not a count below maxRuns; remove it"
        raise Invalid(problem, field="runsUsed")
    is_original = view and view.max_runs != limit - used and view.run_count >= used
    return body if is_original else body | {"maxRuns": limit - used}


def _implied_start(view: ScheduleView) -> str | None:
    """A cron's times are the same whenever it was made. Those of other timings are not."""
    return to_iso(to_ms(view.anchor)) if view.anchor and not (view.cron or view.start_at) else None
