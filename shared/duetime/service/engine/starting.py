"""What happens to a record that is due: a schedule fires, and a job's attempt begins."""

from msgspec.structs import replace

from duetime.core.ids import random_id
from duetime.core.limits import MAX_CATCH_UP
from duetime.core.records.documents import MAX_INLINE_BYTES
from duetime.core.records.jobs import Charge, Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules import attempts, events, expiry, plans
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.delivery import Callback, Delivery
from duetime.service.engine.apply import with_action_of
from duetime.service.engine.flow.admitting import Admitter
from duetime.service.engine.transitions import update_job, update_schedule
from duetime.service.lookups import account_of, find_action, plan_of, schedule_of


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


def start(change: Change, job: Job, admitter: Admitter) -> Delivery | None:
    """Begins an attempt, if the job's schedule, its expiry and its action's gate all allow it."""
    schedule = None
    if job.incarnation:
        if not (schedule := _permitting_schedule(change, job)):
            return None
        job = with_action_of(schedule, job)
    if skip_if_expired(change, job):
        return None
    if not (action := find_action(change, job.tenant, job.action, job.uses_shared_action)):
        reason = f"the action {job.action} no longer exists"
        update_job(change, attempts.close(job, "failed", reason, change.now))
        return None
    if (start_at := admitter.start_time(change, job, action)) is None:
        return None

    if schedule:
        price = job.charge if job.has_started else _price(change, schedule)
        job = replace(job, payload=schedule.payload, charge=price)
    repeat = bool(job.attempts) and job.attempts[-1].open
    job, callback = attempts.begin(job, action.spec, start_at), None
    if action.spec.completion == "callback":
        job = replace(job, callback_secret=job.callback_secret or random_id(32))
        callback = Callback(
            f"{change.settings.public_url}/callbacks/{job.tenant}/{job.id}",
            attempts.callback_token(job, job.attempts[-1].number),
        )
    payload = documents.text_of(change, job.tenant, job.payload)
    if len(payload) > MAX_INLINE_BYTES:
        admitter.capacity.weigh(job.key, len(payload))
    return Delivery(update_job(change, job), action, payload, callback, {}, repeat)


def skip_if_expired(change: Change, job: Job) -> bool:
    if reason := expiry.too_late(job, change.now):
        update_job(change, attempts.close(job, "skipped", reason, change.now))
    return bool(reason)


def _permitting_schedule(change: Change, job: Job) -> Schedule | None:
    """The job's schedule, if it lets the job start. If not, the job has been held or ended."""
    if not (schedule := schedule_of(change, job)):
        update_job(change, job)  # This cancels a job whose schedule is gone.
        return None
    came_due = events.JobCameDue(job, account_of(change, job.tenant))
    stepped = update_schedule(change, schedule, came_due)
    if stepped is schedule:
        return schedule
    job = change.require(Job, job.tenant, job.id)
    return None if job.hold or job.finished else stepped


def _price(change: Change, schedule: Schedule) -> Charge | None:
    plan = plan_of(change, schedule.tenant)
    return plans.charge(plan, schedule.spec) if plan else None


def _already_fired(change: Change, schedule: Schedule) -> frozenset[int]:
    if not schedule.next_at or schedule.next_at > schedule.revisit_until:
        return frozenset()
    due = schedule.recurrence.between(schedule.next_at, change.now, MAX_CATCH_UP)
    keys = {Job.key_of(schedule.tenant, schedule.job_id_at(at)): at for at in due}
    change.snapshot.fetch(keys)
    return frozenset(at for key, at in keys.items() if change.exists(key))
