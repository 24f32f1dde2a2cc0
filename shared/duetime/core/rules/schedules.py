"""A schedule's life: edits, pauses, and keeping track of its jobs."""

from msgspec.structs import replace

from duetime.core.ids import stable_number
from duetime.core.limits import FOREVER, SECOND
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Run, RunState, Schedule, ScheduleSpec


def aim(schedule: Schedule, after: int) -> Schedule:
    """Sets the next occurrence. A used one never comes again, even if the clock goes back."""
    if schedule.paused or schedule.ended or spent(schedule):
        return replace(schedule, next_at=None)
    following = schedule.recurrence.following(max(after, schedule.last_occurrence))
    return replace(schedule, next_at=following)


def spent(schedule: Schedule) -> bool:
    return schedule.run_count >= (schedule.spec.max_runs or FOREVER)


def start(schedule: Schedule, now: int) -> Schedule:
    """Counts on from now. A `startAt` of this very instant is not yet past."""
    after = now - 1 if schedule.spec.start_at and schedule.anchor == now else now
    return aim(replace(schedule, claim=None, established=False), after)


def edit(schedule: Schedule, spec: ScheduleSpec, now: int) -> Schedule:
    old, edited = schedule.spec, replace(schedule, spec=spec)
    if not old.counts_like(spec):
        return start(replace(edited, anchor=spec.anchor(now)), now)
    if old.same_times_as(spec) and schedule.next_at is not None:
        return aim(edited, schedule.next_at - 1)
    return start(edited, now)


def pause(schedule: Schedule, reason: str) -> Schedule:
    """Pausing again keeps the first reason, and holds the runs that were asked for since."""
    if schedule.ended:
        return schedule
    runs = {id: replace(run, despite_pause=False) for id, run in schedule.runs.items()}
    reason = schedule.reason or reason
    return replace(schedule, paused=True, reason=reason, next_at=None, runs=runs)


def resume(schedule: Schedule, now: int) -> Schedule:
    if not schedule.paused:
        return schedule
    return start(replace(schedule, paused=False, reason=None, failure_count=0), now)


def jitter(schedule: Schedule, occurrence: int) -> int:
    most = schedule.spec.jitter_seconds * SECOND
    return most and stable_number(most + 1, schedule.tenant, schedule.id, occurrence)


def new_job(schedule: Schedule, job_id: str, run: Run, serial: int) -> Job:
    delay = jitter(schedule, run.at) if run.origin == "occurrence" else 0
    return Job(
        tenant=schedule.tenant,
        id=job_id,
        action=schedule.spec.action,
        serial=serial,
        scheduled_for=run.at,
        run_at=run.at + delay,
        origin=run.origin,
        hold="queued",
        schedule_id=schedule.id,
        incarnation=schedule.incarnation,
        uses_shared_action=schedule.uses_shared_action,
    )


def track(schedule: Schedule, job: Job) -> Schedule:
    """The schedule after one of its jobs has changed."""
    runs = dict(schedule.runs)
    before = runs.get(job.id)
    if before is None:
        return schedule
    if job.finished:
        del runs[job.id]
    else:
        state = _state(job)
        held = job.hold is not None and state != "queued"
        runs[job.id] = replace(before, at=job.run_at, state=state, held=held)
    schedule = replace(schedule, runs=runs, failure_count=_failures(schedule, before, job))
    if job.status == "running":
        return replace(schedule, last_run_at=job.attempts[-1].started_at, last_run_status="running")
    if before.state == "running" or job.status in ("succeeded", "failed"):
        return replace(schedule, last_run_status="failed" if job.awaits_retry else job.status)
    return schedule


def failed_too_often(schedule: Schedule, more: int = 0) -> bool:
    threshold = schedule.spec.max_failure_before_pause
    return threshold is not None and schedule.failure_count + more >= threshold


def _state(job: Job) -> RunState:
    if job.status == "running":
        return "running"
    if job.awaits_retry:
        return "retry"
    return "queued" if job.hold == "queued" else "ready"


def _failures(schedule: Schedule, before: Run, job: Job) -> int:
    """A work counts failed attempts, and any other schedule counts failed jobs."""
    if job.status == "succeeded":
        return 0
    failed = job.status == "failed"
    if schedule.work_id:
        failed = before.state != "retry" and (failed or job.awaits_retry)
    return schedule.failure_count + failed
