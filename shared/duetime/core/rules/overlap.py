"""The overlap policies: whether a new run may join a schedule's jobs, and whose turn it is."""

from itertools import takewhile
from typing import Literal

from msgspec.structs import replace

from duetime.core.limits import MAX_QUEUE, MAX_UNFINISHED
from duetime.core.records.schedules import Fate, Run, Schedule

Move = Literal["write", "hold", "release", "give way", "cancel"] | Fate


def refusal(schedule: Schedule, new: Run) -> str | None:
    """Why the new run is skipped, if it is."""
    if len(schedule.runs) >= MAX_UNFINISHED:
        return f"the schedule has {MAX_UNFINISHED:,} unfinished jobs already"
    if new.ordered or not schedule.runs:
        return None
    rivals = _rivals(schedule)
    if schedule.spec.overlap == "queue" or any(run.ordered for run in rivals.values()):
        full = sum(run.waiting and not run.ordered for run in rivals.values()) >= MAX_QUEUE
        return f"{MAX_QUEUE:,} jobs were waiting already" if full else None
    if schedule.spec.overlap == "skip":
        busy = next((id for id, run in rivals.items() if run.state != "retry"), None)
        return busy and f"the last job, {busy}, was unfinished (overlap: skip)"
    return None


def admit(schedule: Schedule, new: dict[str, Run]) -> Schedule:
    """Puts runs at the back of the line, and notes the fate of those that they push out."""
    rivals, policy = _rivals(schedule), schedule.spec.overlap
    losers: dict[str, Run] = {}
    if not any(run.ordered for run in (*rivals.values(), *new.values())):
        if policy == "replace":
            losers = {id: replace(run, fate="replaced") for id, run in rivals.items()}
        elif policy == "wait":
            losers = {id: replace(r, fate="superseded") for id, r in rivals.items() if r.waiting}
    return replace(schedule, runs=schedule.runs | losers | new)


def occurrences_to_run(schedule: Schedule) -> int:
    own = (run for run in schedule.runs.values() if run.origin in ("occurrence", "catch-up"))
    return sum(run.fate != "superseded" for run in own)


def next_moves(schedule: Schedule) -> list[tuple[str, Move]]:
    """What to do now with the schedule's jobs. Ask again afterwards, until nothing is left."""
    runs = schedule.runs
    if not runs:
        return []
    if schedule.ended:
        return [(id, "cancel") for id, run in runs.items() if run.state != "running"]
    if fates := [(id, run.fate) for id, run in runs.items() if run.fate]:
        return list(fates)
    rivals = _rivals(schedule)
    unwritten: list[tuple[str, Move]] = [
        (id, "write") for id, run in runs.items() if run.state == "unwritten"
    ]
    return _spacing(schedule, rivals) or _turn(schedule, rivals) or unwritten


def _spacing(schedule: Schedule, rivals: dict[str, Run]) -> list[tuple[str, Move]]:
    """A resume, or an edit of `overlap`, can leave more jobs past the line than may run at once."""
    past = {id: run for id, run in rivals.items() if not run.waiting}
    idle = [id for id, run in past.items() if run.state != "running"]
    running = len(past) - len(idle)
    room = len(idle) if schedule.spec.overlap == "allow" else max(1 - running, 0)
    holds: list[tuple[str, Move]] = [(id, "hold") for id in idle[room:] if not past[id].held]
    return holds or [(id, "release") for id in idle[:room] if past[id].held]


def _turn(schedule: Schedule, rivals: dict[str, Run]) -> list[tuple[str, Move]]:
    line = [id for id, run in rivals.items() if run.waiting]
    if not line:
        return []
    ahead = {id: run for id, run in rivals.items() if not run.waiting}
    policy, ordered = schedule.spec.overlap, rivals[line[0]].ordered
    if any(run.ordered for run in ahead.values()):
        return []
    if policy == "allow" and not ordered:
        return [(id, "release") for id in takewhile(lambda id: not rivals[id].ordered, line)]
    if policy == "allow" or not ahead:
        return [(line[0], "release")]
    only_retries = all(run.state == "retry" for run in ahead.values())
    newer_waits = any(rivals[id].origin != "backfill" for id in line)
    if policy in ("skip", "wait") and only_retries and newer_waits:
        return [(id, "give way") for id in ahead]
    return []


def _rivals(schedule: Schedule) -> dict[str, Run]:
    """The jobs that are in play: a pause sets the waiting ones aside."""
    return {
        id: run
        for id, run in schedule.runs.items()
        if not run.fate and (not schedule.paused or run.despite_pause or run.state == "running")
    }
