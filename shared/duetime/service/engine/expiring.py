"""Skips a job that has expired while it waited for a retry, a limit or its turn."""

from duetime.core.records.jobs import ExpiryTimer, Job
from duetime.core.rules import attempts, expiry
from duetime.service.change import Change
from duetime.service.engine.transitions import update_job


def skip_if_expired(change: Change, timer: ExpiryTimer) -> None:
    """A timer is never called off, so its job may have started, moved or gone since."""
    change.delete(timer.key)
    job = change.get(Job, timer.tenant, timer.id)
    if job and job.status == "pending" and (reason := expiry.too_late(job, change.now)):
        update_job(change, attempts.close(job, "skipped", reason, change.now))
