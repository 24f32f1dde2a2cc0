"""A job's life: attempts begin and end, and a failure is retried or final."""

import hmac
from typing import Literal, NamedTuple

from msgspec.structs import replace

from duetime.core.limits import (
    MAX_ATTEMPTS,
    MAX_CRASHES,
    MAX_ERROR_BYTES,
    MAX_RETRY_WAIT,
    MAX_TIMEOUT_SECONDS,
    SECOND,
)
from duetime.core.models.actions import Retry
from duetime.core.models.jobs import JobStatus
from duetime.core.payloads import clip
from duetime.core.records.actions import ActionSpec
from duetime.core.records.jobs import Attempt, Job

# How long after a delivery's time-out its result may take to be stored, before it counts as lost.
RESULT_MARGIN = 30 * SECOND


# What a failure says about the target. "throttled" is a 429 or the like, and "outage" is no
# connection, a 502, a 503 or a 504. "unsent" says nothing: Duetime itself couldn't send.
FailureKind = Literal["error", "throttled", "outage", "timeout", "stuck", "unsent"]


class Outcome(NamedTuple):
    """How a delivery went. It succeeded if there is no error."""

    error: str | None = None
    retryable: bool = True
    http_status: int | None = None
    response: str | None = None
    retry_after: int = 0
    kind: FailureKind = "error"


def delivery_seconds(action: ActionSpec) -> float:
    return min(action.timeout, MAX_TIMEOUT_SECONDS)


def begin(job: Job, action: ActionSpec, now: int) -> Job:
    """An interrupted attempt is made again under its own number."""
    earlier, number, due_at = job.attempts, 1, job.run_at
    if earlier and (last := earlier[-1]).open:
        earlier, number, due_at = earlier[:-1], last.number, last.due_at
    elif earlier:
        earlier, number = earlier[1 - MAX_ATTEMPTS :], last.number + 1
    heartbeat_timeout = round(action.timeout * SECOND) if action.completion == "callback" else None
    return replace(
        job,
        status="running",
        error=None,
        attempts=(*earlier, Attempt(number, due_at, now, heartbeat_timeout=heartbeat_timeout)),
        deadline=now + round(delivery_seconds(action) * SECOND) + RESULT_MARGIN,
    )


def keep_waiting(job: Job, outcome: Outcome, now: int) -> Job:
    """The target has taken long work on, or has shown that it is still at it."""
    attempt = replace(_noted(job.attempts[-1], outcome), outcome="running", accepted=True)
    return replace(
        job,
        status="running",
        hold=None,
        attempts=(*job.attempts[:-1], attempt),
        deadline=now + (attempt.heartbeat_timeout or 0),
    )


def succeed(job: Job, outcome: Outcome, now: int) -> Job:
    attempt = replace(_noted(job.attempts[-1], outcome), outcome="succeeded", finished_at=now)
    return close(replace(job, attempts=(*job.attempts[:-1], attempt)), "succeeded", None, now)


def fail(job: Job, outcome: Outcome, retry: Retry, now: int) -> Job:
    error = clip(outcome.error or "", MAX_ERROR_BYTES)
    attempt = replace(
        _noted(job.attempts[-1], outcome),
        outcome="stuck" if outcome.kind == "stuck" else "failed",
        finished_at=now,
        error=error,
    )
    job = replace(job, attempts=(*job.attempts[:-1], attempt))
    tries = attempt.number - job.attempt_offset
    if not outcome.retryable or tries >= retry.max_attempts:
        return close(job, "failed", error, now)
    wait = round(min(retry.delay_seconds * SECOND * retry.backoff ** (tries - 1), MAX_RETRY_WAIT))
    run_at = attempt.due_at + wait if attempt.due_at + wait >= now else now + wait
    run_at = max(run_at, now + min(outcome.retry_after, MAX_RETRY_WAIT))
    return replace(job, status="pending", error=error, run_at=run_at, deadline=None, crashes=0)


def interrupt(job: Job, now: int) -> Job:
    """Duetime itself stopped during the delivery, so nobody knows how it went."""
    attempt = replace(job.attempts[-1], outcome="interrupted")
    job = replace(job, attempts=(*job.attempts[:-1], attempt), crashes=job.crashes + 1)
    if job.crashes < MAX_CRASHES:
        return replace(job, status="pending", deadline=None, run_at=min(job.run_at, now))
    return close(job, "failed", f"Duetime stopped {MAX_CRASHES} times while delivering it", now)


def close(job: Job, status: JobStatus, reason: str | None, now: int) -> Job:
    """Ends the job. A result that is still on its way will be refused."""
    attempts = job.attempts
    if attempts and attempts[-1].open:
        cut = replace(attempts[-1], outcome="aborted", finished_at=now, error=reason)
        attempts = (*attempts[:-1], cut)
    return replace(
        job,
        status=status,
        error=reason,
        attempts=attempts,
        finished_at=now,
        deadline=None,
        hold=None,
    )


def revive(job: Job, now: int) -> Job:
    """A manual retry: the job gets a full set of attempts again, and is priced anew."""
    return replace(
        job,
        status="pending",
        run_at=now,
        error=None,
        finished_at=None,
        expires_at=None,
        attempt_offset=job.attempts[-1].number if job.attempts else 0,
        crashes=0,
        charge=None,
    )


def callback_token(job: Job, number: int) -> str:
    """Derived, so that a repeat carries the same token and an old one is still recognised."""
    proof = hmac.digest((job.callback_secret or "").encode(), str(number).encode(), "sha256")
    return f"{number}.{proof[:20].hex()}"


def _noted(attempt: Attempt, outcome: Outcome) -> Attempt:
    if outcome.http_status is None and outcome.response is None:
        return attempt
    return replace(attempt, http_status=outcome.http_status, response=outcome.response)
