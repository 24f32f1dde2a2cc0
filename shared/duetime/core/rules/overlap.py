"""The overlap policies: whether a new run is accepted, and when it may start.

One run at a time has the schedule's turn, and the rest wait in the backlog. Under `allow`, further
runs go alongside the one that has the turn.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from duetime.core.limits import MAX_QUEUE, MAX_UNFINISHED
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Run, RunState, Schedule
from duetime.core.rules import backlog
from duetime.core.rules.effects import Effects, End, Release

_REPLACED = "a newer run replaced it (overlap: replace)"
_SUPERSEDED = "a newer run took its place in the line (overlap: wait)"


def refusal(schedule: Schedule, new: Run) -> str | None:
    """Why the new run is skipped, if it is."""
    if schedule.unfinished >= MAX_UNFINISHED:
        return f"the schedule has {MAX_UNFINISHED:,} unfinished jobs already"
    if new.ordered or not schedule.unfinished:
        return None
    if schedule.spec.overlap == "queue" or _has_ordered_runs(schedule):
        full = schedule.backlog.counts.get("live", 0) >= MAX_QUEUE
        return f"{MAX_QUEUE:,} jobs were waiting already" if full else None
    if schedule.spec.overlap != "skip":
        return None
    if (current := schedule.current) and current.state != "retry":
        return f"the last job, {current.job_id}, was unfinished (overlap: skip)"
    busy = schedule.running_alongside or schedule.backlog
    return "the last job was unfinished (overlap: skip)" if busy else None


def admit(schedule: Schedule, runs: Sequence[Run], effects: Effects) -> Schedule:
    """The first run gets the turn if that is free. The others join the backlog."""
    if schedule.unfinished and not runs[0].ordered and not _has_ordered_runs(schedule):
        schedule = _push_out_earlier_runs(schedule, effects)
    if not schedule.backlog and turn_is_free(schedule):
        effects.append(Release(runs[0]))
        schedule, runs = give_turn(schedule, replace(runs[0], state="ready")), runs[1:]
    return backlog.append(schedule, runs) if runs else schedule


def turn_is_free(schedule: Schedule) -> bool:
    if schedule.spec.overlap == "allow":
        return not (schedule.current and schedule.current.ordered)
    return not schedule.current and not schedule.running_alongside


def may_start(schedule: Schedule, job: Job) -> bool:
    """False if `allow` let the job through, and the policy has changed while others still run."""
    if schedule.spec.overlap == "allow":
        return True
    own_turn = not schedule.current or schedule.current.job_id == job.id
    return own_turn and not schedule.running_alongside


def must_give_way(schedule: Schedule) -> bool:
    """Whether a newer run fails the current one: under `skip` and `wait`, if it awaits a retry."""
    current = schedule.current
    awaits_retry = current is not None and current.state == "retry" and not current.ordered
    return awaits_retry and schedule.spec.overlap in ("skip", "wait")


def give_turn(schedule: Schedule, run: Run) -> Schedule:
    if not (current := schedule.current):
        return replace(schedule, current=run)
    if run.ordered:
        return _count_alongside(replace(schedule, current=run), current, +1)
    return _count_alongside(schedule, run, +1)


def take_turn_from(schedule: Schedule, run: Run) -> Schedule:
    if schedule.current and schedule.current.job_id == run.job_id:
        return replace(schedule, current=None)
    return _count_alongside(schedule, run, -1)


def recount(schedule: Schedule, running: int) -> Schedule:
    alongside = schedule.alongside - schedule.running_alongside + running
    return replace(schedule, alongside=alongside, running_alongside=running)


def run_of(job: Job) -> Run:
    state: RunState = "running" if job.status == "running" else "ready"
    origin = "backfill" if job.retried_at else job.origin
    if job.awaits_retry:
        return Run(job.id, job.run_at, origin, state="retry", error=job.error)
    return Run(job.id, job.run_at, origin, state=state)


def _push_out_earlier_runs(schedule: Schedule, effects: Effects) -> Schedule:
    if schedule.spec.overlap == "wait":
        return backlog.dismiss_all(schedule, "skipped", _SUPERSEDED)
    if schedule.spec.overlap != "replace":
        return schedule
    if current := schedule.current:
        effects.append(End(current, "cancelled", _REPLACED))
        status = "cancelled" if current.state == "running" else schedule.last_run_status
        schedule = replace(schedule, current=None, last_run_status=status)
    return backlog.dismiss_all(schedule, "cancelled", _REPLACED)


def _has_ordered_runs(schedule: Schedule) -> bool:
    waiting = schedule.backlog.counts
    has_turn = schedule.current is not None and schedule.current.ordered
    return has_turn or "catch-up" in waiting or "backfill" in waiting


def _count_alongside(schedule: Schedule, run: Run, sign: int) -> Schedule:
    """A recount from an index that lags can have missed a job, so the counts stop at zero."""
    return replace(
        schedule,
        alongside=max(schedule.alongside + sign, 0),
        running_alongside=max(schedule.running_alongside + sign * (run.state == "running"), 0),
    )
