"""What committed writes tell about attempts, for the metrics and logs of both runtimes."""

from typing import Literal

from duetime.core.records.jobs import Job

AttemptEvent = Literal["started", "succeeded", "failed", "throttled", "interrupted", "aborted"]

_EVENTS: dict[str, AttemptEvent] = {
    "running": "started",
    "succeeded": "succeeded",
    "failed": "failed",
    "stuck": "failed",
    "interrupted": "interrupted",
    "aborted": "aborted",
}


def attempt_event(before: object, job: Job) -> AttemptEvent | None:
    """What a write of the job did to its last attempt, if anything."""
    if not job.attempts:
        return None
    attempt = job.attempts[-1]
    if type(before) is Job and before.attempts:
        earlier = before.attempts[-1]
        if attempt.number < earlier.number:
            return None  # An attempt was withdrawn unsent, and this one is old news.
        if attempt.number == earlier.number and attempt.outcome == earlier.outcome:
            return None
    if attempt.accepted and attempt.outcome == "running":
        return None  # A heartbeat has shown that an interrupted attempt goes on.
    return "throttled" if attempt.throttled else _EVENTS[attempt.outcome]


def lateness(job: Job) -> int | None:
    """How long after its time the last attempt started. A backfill's has no time to keep."""
    if job.origin == "backfill":
        return None
    attempt = job.attempts[-1]
    # A job that was asked for a time already past is late only from the asking.
    if job.origin == "request" and (created_at := job.created_at) > attempt.due_at:
        return attempt.started_at - created_at
    return attempt.started_at - attempt.due_at
