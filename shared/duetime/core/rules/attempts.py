"""A job's life: attempts begin and end, and a failure is retried or final."""

import hmac
from typing import Literal, NamedTuple

from msgspec.structs import replace

from duetime.core.choices import JobStatus
from duetime.core.ids import stable_number
from duetime.core.limits import (
    DEFAULT_ATTEMPTS,
    DEFAULT_BACKOFF,
    DEFAULT_RETRY_SECONDS,
    HOUR,
    MAX_ATTEMPTS,
    MAX_ERROR_BYTES,
    MAX_RETRY_WAIT,
    MAX_TIMEOUT_SECONDS,
    SECOND,
)
from duetime.core.payloads import clip
from duetime.core.records.actions import ActionSpec, RetryPolicy
from duetime.core.records.jobs import Attempt, Job

# How long after a delivery's time-out its result may take to be stored, before it counts as lost.
RESULT_MARGIN = 30 * SECOND
# Waits are lengthened by up to this share, so that jobs that failed together come back apart.
RETRY_SPREAD = 0.2


# What a failure says about the target. "throttled" is a 429 or the like, and "outage" is no
# connection, a 502, a 503 or a 504. The last three say nothing: Duetime itself couldn't send the
# delivery, stopped waiting for its answer, or lost the process that sent it.
FailureKind = Literal[
    "error", "throttled", "outage", "timeout", "stuck", "unsent", "interrupted", "crashed"
]


class Outcome(NamedTuple):
    """How a delivery went. It succeeded if there is no error."""

    error: str | None = None
    retryable: bool = True
    http_status: int | None = None
    response: str | None = None
    retry_after: int = 0
    kind: FailureKind = "error"

    @property
    def is_targets_fault(self) -> bool:
        return self.kind not in ("unsent", "interrupted", "crashed")


def delivery_seconds(action: ActionSpec) -> float:
    return min(action.timeout, MAX_TIMEOUT_SECONDS)


def longest_attempt(action: ActionSpec) -> int:
    """From its start until its outcome counts as lost."""
    return round(delivery_seconds(action) * SECOND) + RESULT_MARGIN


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
        parked=False,
        # A job that was brought forward keeps the time of its retry, unless that has come.
        retry_at=job.retry_at if job.retry_at and job.retry_at > now else None,
        attempts=(*earlier, Attempt(number, due_at, now, heartbeat_timeout=heartbeat_timeout)),
        deadline=now + longest_attempt(action),
    )


def keep_waiting(job: Job, outcome: Outcome, now: int) -> Job:
    """The target has accepted a job that it will report on, or has sent a heartbeat for it."""
    attempt = replace(_answered(job.attempts[-1], outcome), outcome="running", accepted=True)
    return replace(
        job,
        status="running",
        hold=None,
        parked=False,
        attempts=(*job.attempts[:-1], attempt),
        deadline=now + (attempt.heartbeat_timeout or 0),
    )


def succeed(job: Job, outcome: Outcome, now: int) -> Job:
    attempt = replace(_answered(job.attempts[-1], outcome), outcome="succeeded", finished_at=now)
    return close(replace(job, attempts=(*job.attempts[:-1], attempt)), "succeeded", None, now)


def fail(job: Job, outcome: Outcome, retry: RetryPolicy, now: int, exact: bool = False) -> Job:
    """With `exact`, as for works, waits count from when the attempt was due and aren't spread."""
    error, last = clip(outcome.error or "", MAX_ERROR_BYTES), job.attempts[-1]
    throttled = is_free_throttle(job, outcome, now)
    attempt = replace(
        _answered(last, outcome),
        outcome="stuck" if outcome.kind == "stuck" else "failed",
        finished_at=now,
        error=error,
        throttled=throttled,
    )
    job = replace(job, attempts=(*job.attempts[:-1], attempt), error=error)
    earliest = now + min(outcome.retry_after, MAX_RETRY_WAIT)
    if throttled:
        job = replace(job, throttled_since=job.throttled_since or now)
        return _try_again(job, max(earliest, now + SECOND), free=True)
    if outcome.retryable and job.retry_at:
        return _try_again(replace(job, retry_at=None), max(earliest, job.retry_at), free=True)

    tries = attempt.number - job.attempt_offset - job.free_attempts
    if not outcome.retryable or tries >= (retry.max_attempts or DEFAULT_ATTEMPTS):
        return close(job, "failed", error, now)
    delay = DEFAULT_RETRY_SECONDS if retry.delay_seconds is None else retry.delay_seconds
    wait = min(delay * SECOND * (retry.backoff or DEFAULT_BACKOFF) ** (tries - 1), MAX_RETRY_WAIT)
    if exact:
        run_at = round(attempt.due_at + wait if attempt.due_at + wait >= now else now + wait)
    else:
        spread = RETRY_SPREAD * stable_number(1001, job.id, attempt.number) / 1000
        run_at = now + round(min(wait * (1 + spread), MAX_RETRY_WAIT))
    return _try_again(job, max(run_at, earliest), free=False)


def is_free_throttle(job: Job, outcome: Outcome, now: int) -> bool:
    """A throttled attempt is not counted, until the job has been throttled for an hour."""
    return outcome.kind == "throttled" and now - (job.throttled_since or now) < HOUR


def bring_forward(job: Job, now: int) -> Job:
    """Tries a job ahead of its retry. If that fails, it costs no attempt and keeps its time."""
    return replace(job, retry_at=job.run_at, run_at=now)


def interrupt(job: Job, now: int, crashed: bool) -> Job:
    """Duetime itself stopped during the delivery, so nobody knows how it went."""
    attempt = replace(job.attempts[-1], outcome="interrupted")
    return replace(
        job,
        status="pending",
        attempts=(*job.attempts[:-1], attempt),
        crashes=job.crashes + crashed,
        deadline=None,
        run_at=min(job.run_at, now),
    )


def withdraw(job: Job, repeat: bool, run_at: int) -> Job:
    """The attempt was stored but never sent. Unless it was a repeat, it leaves no trace."""
    earlier, last = job.attempts[:-1], job.attempts[-1]
    attempts = (*earlier, replace(last, outcome="interrupted")) if repeat else earlier
    return replace(job, status="pending", attempts=attempts, deadline=None, run_at=run_at)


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
        retry_at=None,
        parked=False,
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
        retried_at=now,
        attempt_offset=job.attempts[-1].number if job.attempts else 0,
        free_attempts=0,
        throttled_since=None,
        crashes=0,
        charge=None,
    )


def callback_token(job: Job, number: int) -> str:
    """Derived, so that a repeat carries the same token and an old one is still recognised."""
    proof = hmac.digest((job.callback_secret or "").encode(), str(number).encode(), "sha256")
    return f"{number}.{proof[:20].hex()}"


def _try_again(job: Job, run_at: int, free: bool) -> Job:
    return replace(
        job,
        status="pending",
        run_at=run_at,
        deadline=None,
        crashes=0,
        free_attempts=job.free_attempts + free,
    )


def _answered(attempt: Attempt, outcome: Outcome) -> Attempt:
    if outcome.http_status is None and outcome.response is None:
        return attempt
    return replace(attempt, http_status=outcome.http_status, response=outcome.response)
