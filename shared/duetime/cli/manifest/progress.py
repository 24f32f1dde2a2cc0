"""Carries a schedule's progress through an export, so that a copy goes on where it stands.

Two things are not among its settings: the time that its interval counts from, which an export
gives as `startAt`, and how many of its `maxRuns` it has used, which it gives as `runsUsed`.
"""

from datetime import datetime
from typing import Any

from duetime.cli.manifest.specs import Spec
from duetime.core.calendar.timing import PATTERN_FIELDS
from duetime.core.errors import Invalid, shown
from duetime.core.models.base import parse
from duetime.core.models.schedules import ScheduleRequest, ScheduleView
from duetime.core.models.timing import TimingRequest
from duetime.core.times import to_datetime, to_iso, to_ms


def progress_of(view: ScheduleView) -> Spec:
    progress: Spec = {}
    if start := _implied_start(view):
        progress["startAt"] = to_iso(to_ms(start))
    if view.max_runs and view.run_count:
        progress["runsUsed"] = view.run_count
    return progress


def is_same_start(request: ScheduleRequest, view: ScheduleView) -> bool:
    """Whether a file's `startAt` only states what the stored schedule counts from anyway."""
    return request.start_at is not None and request.start_at == _implied_start(view)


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


def _implied_start(view: ScheduleView) -> datetime | None:
    """The `startAt` that gives a schedule made later the same times, if it needs one."""
    if view.start_at or not view.anchor:
        return None
    pattern = {name: view.spec[name] for name in (*PATTERN_FIELDS, "timezone") if name in view.spec}
    timing, start = parse(TimingRequest, pattern).stored(), view.anchor
    if not timing.pattern.uses_anchor:
        return None
    if timing.rrule:
        # A rule takes its time of day from `startAt`, but rounds that of its creation.
        anchor = to_ms(start)
        start = to_datetime(timing.recurrence(anchor).following(anchor) or anchor)
    return None if view.end_at and view.end_at < start else start
