"""A job comes due. Pauses, edits and plans are checked here, at the last moment."""

from msgspec.structs import replace

from duetime.core.ids import random_id
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules import attempts, plans
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.delivery import Callback, Delivery
from duetime.service.engine import saving, turns
from duetime.service.lookups import find_action, plan_of, schedule_of, tenant_of


def start(change: Change, job: Job) -> Delivery | None:
    if job.incarnation:
        if not (cleared := _under_current_terms(change, job)):
            return None
        job = cleared
    if not (action := find_action(change, job.tenant, job.action, job.uses_shared_action)):
        reason = f"the action {job.action} no longer exists"
        turns.settle(change, attempts.close(job, "failed", reason, change.now))
        return None
    job, callback = attempts.begin(job, action.spec, change.now), None
    if action.spec.completion == "callback":
        job = replace(job, callback_secret=job.callback_secret or random_id(32))
        callback = Callback(
            f"{change.settings.public_url}/callbacks/{job.tenant}/{job.id}",
            attempts.callback_token(job, job.attempts[-1].number),
        )
    payload = documents.text_of(change, job.tenant, job.payload)
    return Delivery(saving.save_job(change, job), action, payload, callback, change.snapshot.known)


def pause_if_over_plan(change: Change, schedule: Schedule) -> str | None:
    plan = plan_of(change, schedule.tenant)
    if plan and (breach := plans.breach(plan, tenant_of(change, schedule.tenant), schedule)):
        saving.pause_automatically(change, schedule, breach.message)
        return breach.message
    return None


def _under_current_terms(change: Change, job: Job) -> Job | None:
    """The job as its schedule would have it now, or None if it may not start."""
    schedule = schedule_of(change, job)
    if not schedule or schedule.ended or schedule.runs[job.id].fate:
        turns.settle(change, job)
        return None
    if schedule.paused:
        held = not schedule.runs[job.id].despite_pause
    else:
        held = pause_if_over_plan(change, schedule) is not None
    if held:
        saving.save_job(change, replace(job, hold="paused"))
        return None
    if job.uses_shared_action and not schedule.uses_shared_action:
        # What the operator's generator answered must not show once the job is the tenant's own.
        job = replace(job, attempts=tuple(replace(each, response=None) for each in job.attempts))
    plan = plan_of(change, job.tenant)
    started = bool(job.attempts) and job.attempts[-1].number > job.attempt_offset
    return replace(
        job,
        action=schedule.spec.action,
        uses_shared_action=schedule.uses_shared_action,
        payload=schedule.payload,
        charge=job.charge if started else plan and plans.charge(plan, schedule.spec),
    )
