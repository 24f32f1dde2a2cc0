"""The missed-run policies: which of the occurrences found due are run."""

from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from duetime.core.choices import Origin
from duetime.core.limits import DAY, FOREVER, MAX_CATCH_UP, MAX_UNFINISHED, SECOND
from duetime.core.records.schedules import Run, Schedule
from duetime.core.rules.effects import Effects, Skip
from duetime.core.times import to_iso


class Verdict(NamedTuple):
    runs: list[Run]
    # The last occurrence that was due, whether or not it runs.
    latest: int
    # The next occurrence is the first after this.
    through: int
    anchor: int


def apply_missed_policy(
    schedule: Schedule, first: int, default_grace: int, now: int, effects: Effects
) -> Verdict:
    """`first` is the earliest occurrence not yet dealt with, and is due."""
    spec, recurrence = schedule.spec, schedule.recurrence
    grace = default_grace if spec.grace_seconds is None else spec.grace_seconds
    # Duetime fires to the second, so lateness is judged in whole seconds.
    too_late = now - (grace + 1) * SECOND
    only_one_due = (recurrence.following(first) or FOREVER) > now
    if only_one_due and first > too_late:
        run = Run(schedule.job_id_at(first), first, "occurrence")
        return Verdict([run], first, first, schedule.anchor)

    due = _due(schedule, first, now) or [first]
    latest = due[-1]
    kept = [] if spec.missed == "skip" and latest <= too_late else due
    number, exact = recurrence.count(first, kept[0] - 1 if kept else latest)
    if number or not kept:
        skip = _skip(first, max(number, 1), exact, f"missed: {spec.missed}")
        message = f"Schedule {schedule.id}: {skip.reason}"
        effects.append(replace(skip, notify=("occurrences_missed", message)))
    origin: Origin = "catch-up" if spec.missed == "all" else "occurrence"
    runs = [Run(schedule.job_id_at(at), at, origin) for at in kept]
    counts_from_now = spec.missed == "delay" or (spec.cadence and kept and now - first > DAY)
    return Verdict(runs, latest, now, now if counts_from_now else schedule.anchor)


def skip_overdue(schedule: Schedule, change: str, now: int, effects: Effects) -> Schedule:
    """Leaves a record of the occurrences that a pause, edit or delete has overtaken."""
    if (first := schedule.next_at) is None or not schedule.last_occurrence < first <= now:
        return schedule
    number, exact = schedule.recurrence.count(first, now)
    effects.append(_skip(first, number, exact, f"the schedule was {change}"))
    return replace(schedule, last_occurrence=now)


def _skip(first: int, number: int, exact: bool, cause: str) -> Skip:
    if number == 1:
        return Skip(first, 1, f"the occurrence at {to_iso(first)} was missed ({cause})")
    how_many = f"{number:,}" if exact else f"more than {number:,}"
    reason = f"{how_many} occurrences from {to_iso(first)} on were missed ({cause})"
    return Skip(first, number, reason)


def _due(schedule: Schedule, first: int, now: int) -> list[int]:
    """The latest occurrence that is due or, for a catch-up, as many as there is room for."""
    spec, recurrence = schedule.spec, schedule.recurrence
    if spec.missed != "all":
        return recurrence.between(first, now, 1)
    room = max(min(MAX_CATCH_UP, MAX_UNFINISHED - schedule.unfinished), 1)
    left = (spec.max_runs or FOREVER) - schedule.run_count
    if left > room:
        return recurrence.between(first, now, room)
    # `maxRuns` may be reached within this catch-up, so it is the earliest occurrences that run.
    return list(takewhile(lambda at: at <= now, islice(recurrence.after(first - 1), left)))
