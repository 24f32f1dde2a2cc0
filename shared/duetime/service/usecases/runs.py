"""Runs of a schedule that a user asks for: now, again, or for a past period."""

from msgspec.structs import replace

from duetime.core.errors import Conflict, Invalid
from duetime.core.ids import derived_id, job_id, random_id
from duetime.core.limits import MAX_BACKFILL, MAX_UNFINISHED
from duetime.core.models.jobs import Ticket
from duetime.core.models.schedules import Backfill, BackfillRequest
from duetime.core.records.accounts import Plan
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Run, Schedule
from duetime.core.rules import attempts, overlap, plans
from duetime.core.rules.events import RunsRequested
from duetime.core.times import to_iso, to_ms
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine.apply import new_job, write_job
from duetime.service.engine.transitions import update_schedule
from duetime.service.lookups import plan_of, tenant_of
from duetime.service.usecases import scheduling
from duetime.service.usecases.idempotency import earlier_job, id_for
from duetime.service.usecases.schedules import changeable
from duetime.service.usecases.submissions import ticket


@needs("editor")
def run_schedule(caller: Caller, schedule_id: str) -> Ticket:
    """Make one job now. It obeys `overlap`, and leaves the next occurrence alone."""

    def decide(change: Change) -> Ticket:
        return run_now(caller, change, changeable(caller, change, schedule_id))

    return scheduling.change_schedule(caller, schedule_id, decide)


@needs("editor")
def backfill_schedule(caller: Caller, schedule_id: str, body: BackfillRequest) -> Backfill:
    """Make a job for each occurrence of a past period, to run in order."""
    backfill_id = caller.idempotency_key or random_id()

    def decide(change: Change) -> Backfill:
        schedule = changeable(caller, change, schedule_id)
        if plan := _binding_plan(change, schedule):
            raise plans.over_limit(
                f'the {plan.id} plan has no backfill; use "billingMode": "usage"'
            )
        runs = [
            Run(job_id(schedule.incarnation, backfill_id, at), at, "backfill")
            for at in _occurrences(schedule, body, change.now)
        ]
        new = _not_yet_made(change, schedule, runs) if caller.idempotency_key else runs
        if schedule.unfinished + len(new) > MAX_UNFINISHED:
            raise Conflict(
                f"the schedule would have over {MAX_UNFINISHED:,} unfinished jobs; "
                "wait for the earlier ones"
            )
        if new:
            update_schedule(change, schedule, RunsRequested(tuple(new)))
        tickets = [
            Ticket(scheduled=False, job_id=run.job_id, run_at_ms=run.at, status="pending")
            for run in runs
        ]
        return Backfill(items=tickets, count=len(tickets))

    return scheduling.change_schedule(caller, schedule_id, decide)


def run_now(caller: Caller, change: Change, schedule: Schedule) -> Ticket:
    key = caller.idempotency_key
    fingerprint = derived_id("run", schedule.id) if key else None
    if earlier := earlier_job(change, caller.tenant, key, fingerprint):
        return ticket(earlier)
    run = Run(id_for(caller.tenant, key), change.now, "manual", state="ready")
    job = new_job(change, schedule, run)
    job = replace(job, fingerprint=fingerprint, traceparent=caller.traceparent)
    plan = _binding_plan(change, schedule)
    if reason := overlap.refusal(schedule, run):
        job = attempts.close(replace(job, skipped_count=1), "skipped", reason, change.now)
        return ticket(write_job(change, job, schedule))
    return ticket(_request_run(change, schedule, plan, job))


def run_again(change: Change, schedule: Schedule, job: Job) -> Job:
    """A job that a user retries queues like a backfill's, so it displaces no newer run."""
    scheduling.require_enabled(change.settings)
    plan = _binding_plan(change, schedule)
    if reason := overlap.refusal(schedule, overlap.run_of(job)):
        raise Conflict(f"{job.id} can't run now: {reason}; retry it later")
    return _request_run(change, schedule, plan, job)


def spend_retry(change: Change, schedule: Schedule) -> None:
    """Bringing a retry forward is bound by the plan as any other manual retry is."""
    scheduling.require_enabled(change.settings)
    update_schedule(change, _spend(change, schedule, _binding_plan(change, schedule)), None)


def _request_run(change: Change, schedule: Schedule, plan: Plan | None, job: Job) -> Job:
    schedule = _spend(change, schedule, plan)
    write_job(change, replace(job, hold="queued"), schedule)
    update_schedule(change, schedule, RunsRequested((overlap.run_of(job),)))
    return change.require(Job, job.tenant, job.id)


def _spend(change: Change, schedule: Schedule, plan: Plan | None) -> Schedule:
    if not plan:
        return schedule
    tenant = tenant_of(change, schedule.tenant)
    change.put(plans.spend_manual_run(plan, tenant, schedule, change.now))
    return replace(schedule, last_manual_at=change.now)


def _binding_plan(change: Change, schedule: Schedule) -> Plan | None:
    """The plan that rations this schedule's extra runs, having checked that it may run at all."""
    plan = plan_of(change, schedule.tenant)
    if schedule.ended or (plan and schedule.status != "active"):
        raise not_active(schedule.status)
    if plan and (breach := plans.breach(plan, tenant_of(change, schedule.tenant), schedule)):
        raise breach
    return plan if schedule.spec.billing_mode == "subscription" else None


def not_active(status: str) -> Invalid:
    return Invalid(
        f"the schedule is {status}, and this run needs an active one; enable it first",
        code="SCHEDULE_NOT_ACTIVE",
    )


def _occurrences(schedule: Schedule, body: BackfillRequest, now: int) -> list[int]:
    first = to_ms(body.start)
    if first > now:
        raise Invalid(f"from: {to_iso(first)} is in the future; backfill the past", field="from")
    times = schedule.recurrence.between(first, min(to_ms(body.to), now), MAX_BACKFILL + 1)
    if len(times) > MAX_BACKFILL:
        raise Invalid(
            f"from: the period is over the backfill limit of {MAX_BACKFILL:,} occurrences; "
            f"start at {to_iso(times[1])} or later",
            field="from",
        )
    return times


def _not_yet_made(change: Change, schedule: Schedule, runs: list[Run]) -> list[Run]:
    change.snapshot.fetch(Job.key_of(schedule.tenant, run.job_id) for run in runs)
    unwritten = {run.job_id for run in schedule.unwritten}
    return [
        run
        for run in runs
        if run.job_id not in unwritten and not change.get(Job, schedule.tenant, run.job_id)
    ]
