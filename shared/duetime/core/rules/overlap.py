"""The overlap policies: whether a new run may join a schedule's jobs, and whose turn it is."""

from itertools import takewhile
from typing import Literal

from msgspec.structs import replace

from duetime.core.limits import MAX_QUEUE, MAX_UNFINISHED
from duetime.core.records.schedules import Fate, Run, Schedule

Move = Literal["write", "release", "give way", "cancel"] | Fate


def refusal(schedule: Schedule, new: Run) -> str | None:
    """Why the new run is skipped, if it is."""
    if len(schedule.runs) >= MAX_UNFINISHED:
        return f"the schedule has {MAX_UNFINISHED:,} unfinished jobs already"
    if new.ordered or not schedule.runs:
        return None
    rivals = _rivals(schedule)
    if schedule.terms.overlap == "queue" or any(run.ordered for run in rivals.values()):
        full = sum(run.waiting and not run.ordered for run in rivals.values()) >= MAX_QUEUE
        return f"{MAX_QUEUE:,} jobs were waiting already" if full else None
    if schedule.terms.overlap == "skip":
        busy = next((id for id, run in rivals.items() if run.state != "retry"), None)
        return busy and f"the last job, {busy}, was unfinished (overlap: skip)"
    return None


def admit(schedule: Schedule, new: dict[str, Run]) -> Schedule:
    """Puts runs at the back of the line, and notes the fate of those that they push out."""
    rivals, policy = _rivals(schedule), schedule.terms.overlap
    losers: dict[str, Run] = {}
    if not any(run.ordered for run in (*rivals.values(), *new.values())):
        if policy == "replace":
            losers = {id: replace(run, fate="replaced") for id, run in rivals.items()}
        elif policy == "wait":
            losers = {id: replace(r, fate="superseded") for id, r in rivals.items() if r.waiting}
    return replace(schedule, runs=schedule.runs | losers | new)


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
    if held := [id for id, run in rivals.items() if run.held]:
        return [(id, "release") for id in held]
    return _turn(schedule, rivals) or [
        (id, "write") for id, run in runs.items() if run.state == "unwritten"
    ]


def _turn(schedule: Schedule, rivals: dict[str, Run]) -> list[tuple[str, Move]]:
    line = [id for id, run in rivals.items() if run.waiting]
    if not line:
        return []
    ahead = {id: run for id, run in rivals.items() if not run.waiting}
    policy, ordered = schedule.terms.overlap, rivals[line[0]].ordered
    if any(run.ordered for run in ahead.values()):
        return []
    if policy == "allow" and not ordered:
        return [(id, "release") for id in takewhile(lambda id: not rivals[id].ordered, line)]
    if policy == "allow" or not ahead:
        return [(line[0], "release")]
    only_retries = all(run.state == "retry" for run in ahead.values())
    if policy in ("skip", "wait") and only_retries and not ordered:
        return [(id, "give way") for id in ahead]
    return []


def _rivals(schedule: Schedule) -> dict[str, Run]:
    """The jobs that are in play: a pause sets the waiting ones aside."""
    return {
        id: run
        for id, run in schedule.runs.items()
        if not run.fate and (not schedule.paused or run.despite_pause or run.state == "running")
    }
