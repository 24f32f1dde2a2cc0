"""What can happen to a schedule. `step` takes one of these at a time."""

from typing import Literal

from msgspec import Struct

from duetime.core.records.accounts import Plan, Tenant
from duetime.core.records.documents import Document
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Run, ScheduleSpec


class Account(Struct, frozen=True):
    """A tenant that has a plan."""

    tenant: Tenant
    plan: Plan


class CameDue(Struct, frozen=True):
    """The time of its next occurrence has come."""

    default_grace_seconds: int
    account: Account | None = None
    # The due occurrences that fired once before, while the clock was wrong.
    already_fired: frozenset[int] = frozenset()


class JobCameDue(Struct, frozen=True):
    """One of its jobs is about to start, unless the step holds it or ends it."""

    job: Job
    account: Account | None = None


class JobChanged(Struct, frozen=True):
    """One of its jobs has started, ended, or begun to wait for a retry."""

    before: Job
    job: Job
    # Its entry, if it was waiting in the backlog.
    entry: Run | None = None


class RunsRequested(Struct, frozen=True):
    """A user has asked for a manual run, a backfill or a retry."""

    runs: tuple[Run, ...]


class Edited(Struct, frozen=True):
    """It has been made, or saved again. `enabled` is None to keep the status."""

    spec: ScheduleSpec
    payload: Document
    uses_shared_action: bool = False
    enabled: bool | None = None


class Paused(Struct, frozen=True):
    pass


class Resumed(Struct, frozen=True):
    pass


class Ended(Struct, frozen=True):
    how: Literal["cancelled", "deleted"]


class ClockWentBack(Struct, frozen=True):
    """The machine's clock has been set back. It showed `left_at` just before."""

    left_at: int


class CurrentJobErased(Struct, frozen=True):
    """The job that had the turn was damaged, and a user has deleted it."""


class Recounted(Struct, frozen=True):
    """After a damaged job was deleted, this many were found running beside the current one."""

    running: int


class ErrorErased(Struct, frozen=True):
    """The job whose error explains the pause has been erased. `reason` no longer quotes it."""

    reason: str


class RoomToWrite(Struct, frozen=True):
    """The commit has room to store this many of the runs in the schedule's `unwritten`."""

    count: int


class ReachedFront(Struct, frozen=True):
    """This entry is the first in the backlog. It has no job if that was damaged and deleted."""

    entry: Run
    job: Job | None


Event = (
    CameDue
    | JobCameDue
    | JobChanged
    | RunsRequested
    | Edited
    | Paused
    | Resumed
    | Ended
    | ClockWentBack
    | CurrentJobErased
    | Recounted
    | ErrorErased
    | RoomToWrite
    | ReachedFront
)
