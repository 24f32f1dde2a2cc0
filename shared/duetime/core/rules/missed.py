"""The missed-run policies: which of the occurrences found due are run."""

from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from duetime.core.limits import DAY, FOREVER, MAX_CATCH_UP, MAX_UNFINISHED, SECOND
from duetime.core.records.schedules import Schedule
from duetime.core.rules.effects import Effects, Skip
from duetime.core.times import to_iso


class Dropped(NamedTuple):
    first: int
    number: int
    exact: bool = True

    def describe(self) -> str:
        if self.number == 1:
            return f"the occurrence at {to_iso(self.first)} was missed"
        number = f"{self.number:,}" if self.exact else f"more than {self.number:,}"
        return f"{number} occurrences from {to_iso(self.first)} on were missed"


class Verdict(NamedTuple):
    # The occurrences that get a job.
    run: list[int]
    # The last occurrence that was due, whether or not it runs.
    latest: int
    # The next occurrence is the first after this.
    through: int
    anchor: int
    catch_up: bool = False
    dropped: Dropped | None = None


def apply_missed_policy(schedule: Schedule, first: int, now: int, default_grace: int) -> Verdict:
    """`first` is the earliest occurrence not yet dealt with, and is due."""
    spec, recurrence = schedule.spec, schedule.recurrence
    grace = default_grace if spec.grace_seconds is None else spec.grace_seconds
    # Duetime fires to the second, so lateness is judged in whole seconds.
    too_late = now - (grace + 1) * SECOND
    only_one_due = (recurrence.following(first) or FOREVER) > now
    if only_one_due and first > too_late:
        return Verdict([first], first, first, schedule.anchor)

    due = _due(schedule, first, now) or [first]
    latest = due[-1]
    run = [] if spec.missed == "skip" and latest <= too_late else due
    number, exact = recurrence.count(first, (run[0] if run else latest + 1) - 1)
    if not run:
        number = max(number, 1)
    counts_from_now = spec.missed == "delay" or (spec.cadence and run and now - first > DAY)
    return Verdict(
        run,
        latest,
        through=now,
        anchor=now if counts_from_now else schedule.anchor,
        catch_up=spec.missed == "all",
        dropped=Dropped(first, number, exact) if number else None,
    )


def skip_overdue(schedule: Schedule, change: str, now: int, effects: Effects) -> Schedule:
    """Leaves a record of the occurrences that a pause, edit or delete has overtaken."""
    if (first := schedule.next_at) is None or not schedule.last_occurrence < first <= now:
        return schedule
    dropped = Dropped(first, *schedule.recurrence.count(first, now))
    effects.append(Skip(first, dropped.number, f"{dropped.describe()} (the schedule was {change})"))
    return replace(schedule, last_occurrence=now)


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
