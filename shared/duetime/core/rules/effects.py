"""What a step asks for. The engine writes these in the same commit as the schedule.

An effect on a run that has no job yet creates the job.
"""

from msgspec import Struct

from duetime.core.choices import JobStatus, NotificationKind
from duetime.core.records.accounts import Tenant
from duetime.core.records.documents import Document
from duetime.core.records.schedules import Run


class Release(Struct, frozen=True):
    """The run's job may start at its time."""

    run: Run


class Enqueue(Struct, frozen=True):
    """The run's job waits in the backlog, at the run's position."""

    run: Run


class Dequeue(Struct, frozen=True):
    """The backlog's entry for the run is removed."""

    run: Run


class End(Struct, frozen=True):
    run: Run
    status: JobStatus
    reason: str


class Skip(Struct, frozen=True):
    """One `skipped` job records `count` occurrences from `at` on, with a notification if given."""

    at: int
    count: int
    reason: str
    notify: tuple[NotificationKind, str] | None = None


class NotifyPaused(Struct, frozen=True):
    reason: str


class SpendAllowance(Struct, frozen=True):
    """`tenant` is the tenant with less of its allowance for first runs."""

    tenant: Tenant


class DiscardPayload(Struct, frozen=True):
    payload: Document
    used: bool


Effect = Release | Enqueue | Dequeue | End | Skip | NotifyPaused | SpendAllowance | DiscardPayload
Effects = list[Effect]
