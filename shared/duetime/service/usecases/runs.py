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
from duetime.core.rules import overlap, plans, schedules
from duetime.core.times import to_iso, to_ms
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.engine import saving, turns
from duetime.service.lookups import plan_of, tenant_of
from duetime.service.usecases import scheduling
from duetime.service.usecases.schedules import changeable
from duetime.service.usecases.submissions import earlier_job, keyed_job_id, ticket


@needs("editor")
def run_schedule(caller: Caller, schedule_id: str) -> Ticket:
    """Make one job now. It obeys `overlap`, and leaves the next occurrence alone."""

    def rule(change: Change) -> Ticket:
        return run_now(caller, change, changeable(change, caller.tenant, schedule_id))

    return scheduling.change_schedule(caller, schedule_id, rule)


@needs("editor")
def backfill_schedule(caller: Caller, schedule_id: str, body: BackfillRequest) -> Backfill:
    """Make a job for each occurrence of a past period, to run in order."""
    backfill_id = caller.idempotency_key or random_id()

    def rule(change: Change) -> Backfill:
        schedule = changeable(change, caller.tenant, schedule_id)
        if plan := _binding_plan(change, schedule):
            raise plans.over_limit(
                f'the {plan.id} plan has no backfill; use "billingMode": "usage"'
            )
        runs = {
            job_id(schedule.incarnation, backfill_id, at): Run(at, "backfill", despite_pause=True)
            for at in _occurrences(schedule, body, change.now)
        }
        new = _not_yet_made(change, schedule, runs) if caller.idempotency_key else runs
        if len(schedule.runs) + len(new) > MAX_UNFINISHED:
            raise Conflict(
                f"the schedule would have over {MAX_UNFINISHED:,} unfinished jobs; "
                "wait for the earlier ones"
            )
        turns.advance(change, change.put(overlap.admit(schedule, new)))
        tickets = [
            Ticket(scheduled=False, job_id=id, run_at_ms=run.at, status="pending")
            for id, run in runs.items()
        ]
        return Backfill(items=tickets, count=len(tickets))

    return scheduling.change_schedule(caller, schedule_id, rule)


def run_now(caller: Caller, change: Change, schedule: Schedule) -> Ticket:
    key = caller.idempotency_key
    fingerprint = derived_id("run", schedule.id) if key else None
    if earlier := earlier_job(change, caller.tenant, key, fingerprint):
        return ticket(earlier)
    run = _manual(change)
    job = schedules.new_job(schedule, keyed_job_id(caller.tenant, key), run, change.serial())
    job = replace(job, fingerprint=fingerprint)
    plan = _binding_plan(change, schedule)
    if reason := overlap.refusal(schedule, run):
        return ticket(saving.end_job(change, replace(job, skipped_count=1), "skipped", reason))
    return ticket(_join(change, schedule, plan, job))


def run_again(change: Change, schedule: Schedule, job: Job) -> Job:
    scheduling.require_enabled(change.settings)
    plan = _binding_plan(change, schedule)
    if reason := overlap.refusal(schedule, _manual(change)):
        raise Conflict(f"{job.id} can't run now: {reason}; retry it later")
    return _join(change, schedule, plan, replace(job, hold="queued"))


def _manual(change: Change) -> Run:
    return Run(change.now, "manual", "queued", despite_pause=True)


def _join(change: Change, schedule: Schedule, plan: Plan | None, job: Job) -> Job:
    if plan:
        tenant = tenant_of(change, schedule.tenant)
        change.put(plans.spend_manual_run(plan, tenant, schedule, change.now))
        schedule = replace(schedule, last_manual_at=change.now)
    change.put(overlap.admit(schedule, {job.id: _manual(change)}))
    return turns.settle(change, job)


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


def _not_yet_made(change: Change, schedule: Schedule, runs: dict[str, Run]) -> dict[str, Run]:
    change.snapshot.fetch(Job.key_of(schedule.tenant, id) for id in runs)
    return {
        id: run
        for id, run in runs.items()
        if id not in schedule.runs and not change.get(Job, schedule.tenant, id)
    }
