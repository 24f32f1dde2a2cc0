"""An attempt ends: by its target's answer, by a report, or by silence."""

from collections.abc import Sequence

from msgspec.structs import replace

from duetime.core.limits import HOUR, MAX_ATTEMPTS, MAX_CRASHES, MINUTE, SECOND
from duetime.core.records.actions import RetryPolicy
from duetime.core.records.jobs import Job
from duetime.core.redaction import HIDDEN
from duetime.core.rules import admission, attempts, pauses
from duetime.core.rules.attempts import Outcome
from duetime.service.change import Change
from duetime.service.delivery import Delivery
from duetime.service.engine.flow import gates, outages
from duetime.service.engine.transitions import update_job
from duetime.service.lookups import find_action, schedule_of

_WORK_RETRY = RetryPolicy(max_attempts=MAX_ATTEMPTS, delay_seconds=900, backoff=1)
# A deadline that is noticed later than this passed while Duetime itself was down.
_NOTICED_LATE = 3 * MINUTE


def record_answer(delivery: Delivery, outcome: Outcome, change: Change) -> None:
    schedule_of(change, delivery.job)  # On AWS, reading the schedule unpacks its running job.
    job = change.get(Job, delivery.job.tenant, delivery.job.id)
    # Aborted, declared stuck or already reported on: this answer comes too late to count.
    if not job or not job.attempts or not job.attempts[-1].open:
        return
    attempt = job.attempts[-1]
    # An erased job's idempotency key can have made another with its id.
    if attempt.number != delivery.attempt or job.serial != delivery.job.serial:
        return
    # A heartbeat has shown that the work runs, whatever became of the connection.
    if attempt.accepted and outcome.error and outcome.http_status is None:
        return
    if not outcome.is_targets_fault:
        if job.status == "running":
            _hand_back(change, job, delivery, outcome)
        return
    if delivery.callback:
        outcome = _without(delivery.callback.token, outcome)
    if delivery.callback and not outcome.error:
        update_job(change, attempts.keep_waiting(job, outcome, change.now))
    else:
        _end_attempt(change, job, outcome)


def record_at_gate(results: Sequence[tuple[Delivery, Outcome]], change: Change) -> None:
    """Frees the places of one action's deliveries, and updates its health and its throttle."""
    action, over, signs_of_health = results[0][0].action, [], []
    gate = gates.gate_of(change, action.tenant, action.id)
    for delivery, outcome in results:
        job = delivery.job
        # A place with a later lease belongs to a later attempt, which was begun meanwhile.
        own_place = gate.places and gate.places.get(job.key, 0) <= (job.deadline or 0)
        if own_place and (not delivery.callback or outcome.kind == "unsent"):
            over.append(job.key)
        # A job with a callback hasn't succeeded yet, so its 2xx only ends an outage or a throttle.
        if outcome.error or not delivery.callback or gate.probe_at or gate.hold:
            signs_of_health.append((job, outcome))
    gates.save(change, admission.release(gate, over, change.now))
    if signs_of_health:
        gates.record_outcomes(change, signs_of_health)


def record_report(change: Change, job: Job, outcome: Outcome) -> Job:
    """A job with a callback has reported its end, or fallen silent."""
    gates.record_outcomes(change, [(job, outcome)])
    return _end_attempt(change, job, outcome)


def _end_attempt(change: Change, job: Job, outcome: Outcome) -> Job:
    """The job succeeds, waits for a retry, or fails for good."""
    if not outcome.error:
        return update_job(change, attempts.succeed(job, outcome, change.now))
    schedule = schedule_of(change, job)
    if schedule and schedule.work_id:
        outcome = outcome._replace(retryable=not pauses.is_last_failure(schedule))
        return update_job(change, attempts.fail(job, outcome, _WORK_RETRY, change.now, exact=True))
    action = find_action(change, job.tenant, job.action, job.uses_shared_action)
    nearest = (schedule.spec.retry if schedule else job.retry) or RetryPolicy()
    retry = nearest.over(action.spec.retry if action else None)
    job = update_job(change, attempts.fail(job, outcome, retry, change.now))
    if outcome.kind == "outage" and job.awaits_retry and not outcome.retry_after:
        outages.mark(change, job)
    return job


def deadline_passed(change: Change, job: Job, in_flight: bool) -> None:
    """`in_flight` says that this very process is still delivering it, whatever the clock says."""
    attempt = job.attempts[-1]
    if not attempt.accepted and in_flight:
        change.put(replace(job, deadline=change.now + attempts.RESULT_MARGIN, claim=None))
    elif not attempt.accepted:
        _after_crash(change, job)
    elif change.now - (job.deadline or 0) > _NOTICED_LATE:
        _allow_time_to_report(change, job)
    else:
        silence = f"no report or heartbeat for {(attempt.heartbeat_timeout or 0) / SECOND:g} s"
        record_report(change, job, Outcome(f"stuck: {silence}", kind="stuck"))


def recover(key: str, change: Change) -> None:
    """After a restart of the only dispatcher, no delivery is under way any more."""
    job = change.read(key)
    if not isinstance(job, Job) or job.status != "running":
        return
    if job.attempts[-1].accepted:
        _allow_time_to_report(change, job)
    else:
        _after_crash(change, job)


def _after_crash(change: Change, job: Job) -> None:
    if not job.attempts[-1].heartbeat_timeout:
        gates.release_place(change, job)
    job = attempts.interrupt(job, change.now, crashed=True)
    if job.crashes < MAX_CRASHES:
        update_job(change, job)
        return
    reason = f"Duetime stopped {MAX_CRASHES} times while delivering it"
    action = find_action(change, job.tenant, job.action, job.uses_shared_action)
    if action and action.spec.target.type == "python":
        update_job(change, attempts.close(job, "failed", reason, change.now))
    else:
        # None of its code runs in this process, so it was probably only there at the time.
        _end_attempt(change, job, Outcome(reason))


def _allow_time_to_report(change: Change, job: Job) -> None:
    """The target couldn't reach Duetime for a while, so its silence is not held against it."""
    deadline = change.now + min(job.attempts[-1].heartbeat_timeout or 0, HOUR)
    if deadline > (job.deadline or 0):
        change.put(replace(job, deadline=deadline, claim=None))


def _hand_back(change: Change, job: Job, delivery: Delivery, outcome: Outcome) -> None:
    """Duetime itself failed the delivery, so the job is to be sent again."""
    if outcome.kind == "crashed":
        _after_crash(change, job)
    elif outcome.kind == "interrupted":
        update_job(change, attempts.interrupt(job, change.now, crashed=False))
    else:
        run_at = change.now + (outcome.retry_after or SECOND)
        update_job(change, attempts.withdraw(job, delivery.repeat, run_at))


def _without(token: str, outcome: Outcome) -> Outcome:
    """Any target may repeat what it was sent, and with the token a viewer could end the job."""
    error, response = (t and t.replace(token, HIDDEN) for t in (outcome.error, outcome.response))
    return outcome._replace(error=error, response=response)
