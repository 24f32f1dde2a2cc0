"""One thing that needs attention, and how jobs are gathered into one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from duetime.core.records.jobs import Job

Kind = Literal[
    "action_failing",
    "action_paused",
    "overdue",
    "waiting",
    "retrying",
    "paused",
    "queued",
    "skipping",
    "failed",
]


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with one schedule or, if it names none, with one action."""

    kind: Kind
    action: str
    schedule_id: str | None = None
    at: int | None = None
    reason: str | None = None
    # How many jobs it is about, and whether there may be more that weren't read.
    count: int = 0
    at_least: bool = False
    # For `skipping`: how many runs were looked at.
    out_of: int = 0
    # The job, if there is just one, and the filter of `GET /jobs` that lists them all.
    job_id: str | None = None
    filter: dict[str, str] = field(default_factory=dict)


def subject_of(job: Job) -> str:
    """A schedule, or an action's jobs that no schedule made."""
    return job.schedule_id or f"{job.action} {job.origin}"


def grouped(jobs: Iterable[Job], key: Callable[[Job], str]) -> Iterable[list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return groups.values()


def about_jobs(kind: Kind, jobs: list[Job], at_least: bool, bounds: dict[str, str] = {}) -> Problem:  # noqa: B006
    """A problem with jobs of one schedule or action. `kind` is also their status."""
    job = jobs[0]
    subject = (
        {"scheduleId": job.schedule_id}
        if job.schedule_id
        else {"action": job.action, "origin": job.origin}
    )
    return Problem(
        kind,
        job.action,
        job.schedule_id,
        at=job.finished_at or job.attempts[-1].finished_at,
        reason=job.error,
        count=len(jobs),
        at_least=at_least,
        job_id=job.id if len(jobs) == 1 and not at_least else None,
        filter={"status": kind} | subject | bounds,
    )
