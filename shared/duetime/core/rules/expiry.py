"""`expireAfter`: a job that is no use any more is skipped, and not started."""

from duetime.core.records.jobs import Job
from duetime.core.times import to_iso


def too_late(job: Job, now: int) -> str | None:
    """The reason for skipping the job, if it has expired."""
    if job.expire_after is None:
        return None
    asked_for = job.retried_at or (job.created_at if job.origin == "backfill" else None)
    limit = (asked_for or job.scheduled_for) + job.expire_after
    return f"it expired at {to_iso(limit)}, before it could start" if now > limit else None
