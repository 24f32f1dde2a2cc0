"""The bookkeeping of a schedule's backlog, which takes the same work at any length."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from duetime.core.choices import JobStatus
from duetime.core.records.schedules import EMPTY_BACKLOG, Backlog, Dismissal, Run, Schedule
from duetime.core.rules.effects import Dequeue, Effects, Enqueue


def append(schedule: Schedule, runs: Sequence[Run]) -> Schedule:
    tail = schedule.backlog.tail
    placed = (replace(run, position=tail + n) for n, run in enumerate(runs))
    backlog = replace(_counting(schedule.backlog, runs, +1), tail=tail + len(runs))
    return replace(schedule, backlog=backlog, unwritten=(*schedule.unwritten, *placed))


def put_back(schedule: Schedule, run: Run, effects: Effects, held: bool) -> Schedule:
    """Returns a run that had its turn to the front of the backlog, or of what a pause holds."""
    run = replace(run, put_back=True)
    if schedule.paused and not held:
        return append(schedule, [run])  # The positions further forward are those of the held runs.
    queue = schedule.held if held else schedule.backlog
    queue = replace(_counting(queue, [run], +1), head=queue.head - 1)
    effects.append(Enqueue(replace(run, position=queue.head)))
    return replace(schedule, held=queue) if held else replace(schedule, backlog=queue)


def remove(schedule: Schedule, entry: Run, effects: Effects) -> Schedule:
    if entry in schedule.unwritten:
        schedule = replace(schedule, unwritten=tuple(r for r in schedule.unwritten if r != entry))
    else:
        effects.append(Dequeue(entry))
    if schedule.held and entry.position < schedule.held.tail:
        return replace(schedule, held=_counting(schedule.held, [entry], -1))
    return reset_if_empty(replace(schedule, backlog=_counting(schedule.backlog, [entry], -1)))


def hold_all(schedule: Schedule) -> Schedule:
    """A pause holds all that waits. What is asked for afterwards goes ahead of it."""
    whole = release_all(schedule).backlog
    return replace(schedule, held=whole, backlog=Backlog(whole.tail, whole.tail))


def release_all(schedule: Schedule) -> Schedule:
    held, backlog = schedule.held, schedule.backlog
    counts = dict(Counter(held.counts) + Counter(backlog.counts))
    whole = Backlog(held.head if held else backlog.head, backlog.tail, counts)
    return replace(schedule, backlog=whole, held=EMPTY_BACKLOG)


def dismiss_all(schedule: Schedule, status: JobStatus, reason: str) -> Schedule:
    """Each run that waits now is ended as it reaches the front, which takes many commits."""
    if not schedule.backlog:
        return schedule
    return replace(schedule, dismissal=Dismissal(schedule.backlog.tail, status, reason))


def reset_if_empty(schedule: Schedule) -> Schedule:
    """An empty backlog starts again from position 0, and so takes no room in the record."""
    backlog = schedule.backlog
    if backlog:
        return schedule
    empty = Backlog(backlog.tail, backlog.tail) if schedule.paused else EMPTY_BACKLOG
    return replace(schedule, backlog=empty, dismissal=None)


def _counting(backlog: Backlog, runs: Iterable[Run], sign: int) -> Backlog:
    counts = Counter(backlog.counts)
    for run in runs:
        counts[run.kind] += sign
    return replace(backlog, counts=dict(+counts))
