"""An attempt ends: by its target's answer, by a report, or by silence."""

from duetime.core.limits import MAX_ATTEMPTS
from duetime.core.models.actions import Retry
from duetime.core.records.jobs import Job
from duetime.core.redaction import HIDDEN
from duetime.core.rules import attempts, schedules
from duetime.core.rules.attempts import Outcome
from duetime.core.values import known_fields
from duetime.service.change import Change
from duetime.service.delivery import Delivery
from duetime.service.engine import turns
from duetime.service.lookups import find_action, schedule_of

_WORK_RETRY = Retry(max_attempts=MAX_ATTEMPTS, delay_seconds=900, backoff=1)


def delivered(delivery: Delivery, outcome: Outcome, change: Change) -> None:
    job = change.get(Job, delivery.job.tenant, delivery.job.id)
    # Aborted, declared stuck or already reported on: this answer comes too late to count.
    if not job or (attempt := job.attempts[-1]).number != delivery.attempt or not attempt.open:
        return
    if delivery.callback:
        outcome = _without(delivery.callback.token, outcome)
    if delivery.callback and not outcome.error:
        turns.settle(change, attempts.keep_waiting(job, outcome, change.now))
    # A heartbeat has shown that the work runs, whatever became of the connection.
    elif not (attempt.accepted and outcome.http_status is None):
        conclude(change, job, outcome)


def conclude(change: Change, job: Job, outcome: Outcome) -> Job:
    if not outcome.error:
        return turns.settle(change, attempts.succeed(job, outcome, change.now))
    schedule = schedule_of(change, job)
    if schedule and schedule.work_id:
        retry = _WORK_RETRY
        outcome = outcome._replace(retryable=not schedules.failed_too_often(schedule, more=1))
    else:
        action = find_action(change, job.tenant, job.action, job.uses_shared_action)
        policies = action and action.spec.retry, schedule.spec.retry if schedule else job.retry
        retry = Retry(**{n: v for each in policies if each for n, v in known_fields(each).items()})
    return turns.settle(change, attempts.fail(job, outcome, retry, change.now))


def overdue(change: Change, job: Job) -> None:
    attempt = job.attempts[-1]
    if attempt.accepted:
        silence = f"stuck: no report or heartbeat for {(attempt.heartbeat_timeout or 0) / 1000:g} s"
        conclude(change, job, Outcome(silence, kind="stuck"))
    else:
        turns.settle(change, attempts.interrupt(job, change.now))


def restarted(key: str, change: Change) -> None:
    job = change.read(key)
    if isinstance(job, Job) and job.status == "running" and not job.attempts[-1].accepted:
        overdue(change, job)


def _without(token: str, outcome: Outcome) -> Outcome:
    """Any target may repeat what it was sent, and with the token a viewer could end the job."""
    error, response = (t and t.replace(token, HIDDEN) for t in (outcome.error, outcome.response))
    return outcome._replace(error=error, response=response)
