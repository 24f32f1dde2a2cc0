"""Carries a schedule's progress through an export, so that a copy goes on where it stands.

Two things are not among its settings: the time that its interval counts from, which an export
gives as `startAt`, and how many of its `maxRuns` it has used, which it gives as `runsUsed`.
"""

from typing import Any

from duetime.cli.manifest.specs import Spec
from duetime.core.errors import Invalid, shown
from duetime.core.models.schedules import ScheduleView
from duetime.core.times import to_iso, to_ms


def progress_of(view: ScheduleView) -> Spec:
    progress: Spec = {}
    if anchor := _implied_start(view):
        progress["startAt"] = anchor
    if view.max_runs and view.run_count:
        progress["runsUsed"] = view.run_count
    return progress


def without_progress(body: Any, view: ScheduleView | None) -> Any:
    """A file's entry as a PUT body. For the schedule that was exported, progress is no change."""
    if not isinstance(body, dict):
        return body
    body = dict(body)
    if view and "startAt" in body and body["startAt"] == _implied_start(view):
        del body["startAt"]
    if (used := body.pop("runsUsed", None)) is not None:
        limit = body.get("maxRuns")
        if not (type(used) is type(limit) is int and 0 <= used < limit):
            problem = f"runsUsed: {shown(used)} is not a count below maxRuns; remove it"
            raise Invalid(problem, field="runsUsed")
        # A copy counts from zero, so it gets the runs that are left.
        if not view or view.max_runs == limit - used or view.run_count < used:
            body["maxRuns"] = limit - used
    return body


def _implied_start(view: ScheduleView) -> str | None:
    """A cron's times are the same whenever it was made. Those of other timings are not."""
    return to_iso(to_ms(view.anchor)) if view.anchor and not (view.cron or view.start_at) else None
