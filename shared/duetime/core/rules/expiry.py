"""`expireAfter`: a job that is no use any more is skipped, and not started."""

from duetime.core.records.jobs import Job
from duetime.core.times import to_iso


def start_by(job: Job) -> int | None:
    """The last moment at which an attempt may start."""
    if job.expire_after is None:
        return None
    asked_for = job.retried_at or (job.created_at if job.origin == "backfill" else 0)
    return max(asked_for, job.scheduled_for) + job.expire_after


def too_late(job: Job, now: int) -> str | None:
    """The reason for skipping the job, if it has expired."""
    if (limit := start_by(job)) is None or now <= limit:
        return None
    if job.error:
        return f"it expired at {to_iso(limit)}, before it could be tried again after: {job.error}"
    return f"it expired at {to_iso(limit)}, before it could start"


def may_go_unnoticed(job: Job, limit: int) -> bool:
    """Whether the limit could pass while nothing else makes the engine look at the job."""
    return job.status == "pending" and bool(job.parked or job.hold or job.run_at > limit)
