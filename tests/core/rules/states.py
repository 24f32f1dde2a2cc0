"""Schedules in chosen states, and their effects in words. Times are minutes after 08:00."""

from msgspec import Raw
from msgspec.structs import replace

from duetime.core.limits import MINUTE
from duetime.core.records.documents import Document
from duetime.core.records.jobs import Attempt, Job
from duetime.core.records.schedules import Run, Schedule, ScheduleSpec
from duetime.core.rules import backlog, effects, events
from duetime.core.rules.step import step
from tests.worlds.clock import START, ms

PAYLOAD = Document(Raw(b"{}"))
CAME_DUE = events.CameDue(default_grace_seconds=60)


def minute(number):
    return ms(START) + round(number * MINUTE)


def minute_of(instant):
    return instant and (instant - minute(0)) / MINUTE


def schedule(current=None, waiting=0, origin="occurrence", **spec):
    """It fires every 10 minutes, next at minute 10.

    `current` is the state of the run that has the turn, which is for minute 0. The `waiting` runs
    are for the minutes after that.
    """
    made = Schedule(
        tenant="acme",
        id="report",
        incarnation="first",
        created_at=minute(0),
        spec=ScheduleSpec(**{"action": "chat/send", "every": "10m", **spec}),
        payload=PAYLOAD,
        anchor=minute(0),
        next_at=minute(10),
        current=Run("job0", minute(0), origin, state=current) if current else None,
    )
    runs = [Run(f"job{n}", minute(n), origin) for n in range(1, waiting + 1)]
    return replace(backlog.append(made, runs), unwritten=())


def job(state, number=0, origin="occurrence", **fields):
    """In a run's state, or with a finished job's status."""
    outcome = {"running": "running", "retry": "failed", "failed": "failed"}.get(state)
    return Job(
        tenant="acme",
        id=f"job{number}",
        action="chat/send",
        serial=0,
        scheduled_for=minute(number),
        run_at=minute(number),
        origin=origin,
        status="pending" if state in ("ready", "retry") else state,
        attempts=(Attempt(1, minute(0), minute(0), outcome),) if outcome else (),
        finished_at=None if state in ("ready", "retry", "running") else minute(5),
        **fields,
    )


def after(before, event, at=10):
    """The schedule after the step and after its new runs are written, and all the effects."""
    stepped, first = step(before, event, minute(at))
    stepped, second = step(stepped, events.RoomToWrite(len(stepped.unwritten)), minute(at))
    return stepped, [_in_words(effect) for effect in first + second]


def _in_words(effect):
    match effect:
        case effects.End(run, status):
            return f"{status} {minute_of(run.at):g}"
        case effects.Skip(at, count, notify=notify):
            more = f" and {count - 1} more" if count > 1 else ""
            return f"skip {minute_of(at):g}{more}{', notified' if notify else ''}"
        case effects.Release(run) | effects.Enqueue(run) | effects.Dequeue(run):
            return f"{type(effect).__name__.lower()} {minute_of(run.at):g}"
    return type(effect).__name__
