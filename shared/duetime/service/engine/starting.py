"""What happens to a record that is due: a schedule fires, and a job's attempt begins."""

from msgspec.structs import replace

from duetime.core.ids import job_id, random_id
from duetime.core.limits import MAX_CATCH_UP
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules import attempts, events, expiry, plans
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.delivery import Callback, Delivery
from duetime.service.engine.apply import with_action_of
from duetime.service.engine.transitions import update_job, update_schedule
from duetime.service.lookups import account_of, find_action, schedule_of


def fire(change: Change, schedule: Schedule) -> Job | None:
    """Makes the jobs for the occurrences that are due. Returns the one that can start now."""
    tenant, earlier = schedule.tenant, schedule.current
    if earlier and not change.exists(Job.key_of(tenant, earlier.job_id)):
        schedule = update_schedule(change, schedule, events.CurrentJobErased())
    came_due = events.CameDue(
        change.settings.grace_seconds, account_of(change, tenant), _already_fired(change, schedule)
    )
    run = update_schedule(change, schedule, came_due).current
    if not run or run == earlier or run.state != "ready":
        return None
    job = change.require(Job, tenant, run.job_id)
    return job if job.run_at <= change.now else None


def start(change: Change, job: Job) -> Delivery | None:
    """Begins an attempt, unless the job's schedule now holds it or its action has gone."""
    if job.incarnation:
        if not (cleared := _cleared_by_schedule(change, job)):
            return None
        job = cleared
    if reason := expiry.too_late(job, change.now):
        update_job(change, attempts.close(job, "skipped", reason, change.now))
        return None
    if not (action := find_action(change, job.tenant, job.action, job.uses_shared_action)):
        reason = f"the action {job.action} no longer exists"
        update_job(change, attempts.close(job, "failed", reason, change.now))
        return None
    repeat = bool(job.attempts) and job.attempts[-1].open
    job, callback = attempts.begin(job, action.spec, change.now), None
    if action.spec.completion == "callback":
        job = replace(job, callback_secret=job.callback_secret or random_id(32))
        callback = Callback(
            f"{change.settings.public_url}/callbacks/{job.tenant}/{job.id}",
            attempts.callback_token(job, job.attempts[-1].number),
        )
    payload = documents.text_of(change, job.tenant, job.payload)
    return Delivery(update_job(change, job), action, payload, callback, {}, repeat)


def _cleared_by_schedule(change: Change, job: Job) -> Job | None:
    """The job with its schedule's action, payload and price of this moment, if it may start."""
    if not (schedule := schedule_of(change, job)):
        update_job(change, job)  # This cancels it.
        return None
    account = account_of(change, job.tenant)
    schedule = update_schedule(change, schedule, events.JobCameDue(job, account))
    job = change.require(Job, job.tenant, job.id)
    if job.hold or job.finished:
        return None
    price = plans.charge(account.plan, schedule.spec) if account else None
    charge = job.charge if job.has_started else price
    return replace(with_action_of(schedule, job), payload=schedule.payload, charge=charge)


def _already_fired(change: Change, schedule: Schedule) -> frozenset[int]:
    if not schedule.next_at or schedule.next_at > schedule.revisit_until:
        return frozenset()
    due = schedule.recurrence.between(schedule.next_at, change.now, MAX_CATCH_UP)
    keys = {Job.key_of(schedule.tenant, job_id(schedule.incarnation, at)): at for at in due}
    change.snapshot.fetch(keys)
    return frozenset(at for key, at in keys.items() if change.exists(key))
