"""What a user's request does to a job's time."""

from msgspec.structs import replace

from duetime.core.records.jobs import Job
from duetime.core.rules import attempts


def move(job: Job, at: int) -> Job:
    """Gives a pending job a new time, from which its expiry counts too."""
    return replace(job, scheduled_for=at, run_at=at, retried_at=None, retry_at=None, parked=False)


def retry_now(job: Job, now: int) -> Job:
    """The retry that the job awaits is made at once, and counts as it would have."""
    return replace(job, run_at=now, scheduled_for=min(job.scheduled_for, now), retry_at=None)


def run_again(job: Job, now: int) -> Job:
    """A finished job runs now, even one that was cancelled ahead of its time."""
    return retry_now(attempts.revive(job, now), now)
