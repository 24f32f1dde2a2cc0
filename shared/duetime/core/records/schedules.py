"""A schedule, with its unfinished jobs, and the work that may own it."""

from typing import Literal

from msgspec import Raw, Struct

from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.timing import Timing
from duetime.core.models.jobs import JobStatus, Origin
from duetime.core.models.schedules import BillingMode, Missed, Overlap, ScheduleStatus
from duetime.core.records.actions import RetryPolicy, users_of
from duetime.core.records.base import Place, Places, Record
from duetime.core.records.documents import Document
from duetime.core.records.jobs import SCHEDULE_LANES

# No id that a user can choose has a colon.
WORK_PREFIX = "work:"

RunState = Literal["unwritten", "queued", "ready", "retry", "running"]
Fate = Literal["superseded", "replaced"]


class ScheduleSpec(Timing, frozen=True, kw_only=True):
    """What the user set, apart from the payload."""

    action: str
    retry: RetryPolicy | None = None
    missed: Missed = "once"
    grace_seconds: int | None = None
    overlap: Overlap = "skip"
    max_failure_before_pause: int | None = None
    billing_mode: BillingMode = "subscription"
    managed_by: str | None = None


class Run(Struct, frozen=True, array_like=True, gc=False):
    """An unfinished job as its schedule sees it. The two change in one commit.

    A commit holds few records, so a long backfill is promised here first (`unwritten`), and a
    verdict on many jobs (`fate`) is noted here first. Later commits carry them out.
    """

    at: int
    origin: Origin
    state: RunState = "unwritten"
    held: bool = False
    despite_pause: bool = False
    fate: Fate | None = None

    @property
    def ordered(self) -> bool:
        return self.origin in ("catch-up", "backfill")

    @property
    def waiting(self) -> bool:
        return self.state in ("unwritten", "queued")


class Schedule(Record, frozen=True, kw_only=True):
    kind = "schedule"

    # Tells this schedule's jobs from those of a deleted one with the same id.
    incarnation: str
    created_at: int
    spec: ScheduleSpec
    payload: Document
    uses_shared_action: bool = False

    anchor: int
    next_at: int | None = None
    last_occurrence: int = 0
    paused: bool = False
    ended: Literal["cancelled", "deleted"] | None = None
    reason: str | None = None

    runs: dict[str, Run] = {}
    # Set while there are steps left over that the last commit had no room for.
    unsettled_at: int | None = None
    run_count: int = 0
    failure_count: int = 0
    skips_in_a_row: int = 0
    last_run_at: int | None = None
    last_run_status: JobStatus | None = None

    # For plans: whether it has fired since it was last activated or retimed.
    established: bool = False
    last_manual_at: int | None = None

    @property
    def status(self) -> ScheduleStatus:
        if self.ended:
            return "cancelled"
        if self.paused:
            return "paused"
        return "completed" if self.next_at is None else "active"

    @property
    def work_id(self) -> str | None:
        return work_of(self.id)

    @property
    def recurrence(self) -> Recurrence:
        return self.spec.recurrence(self.anchor)

    @property
    def next_run_at(self) -> int | None:
        if self.paused or self.ended:
            return None
        times = [run.at for run in self.runs.values() if run.state == "retry"]
        return min(times if self.next_at is None else [*times, self.next_at], default=None)

    @property
    def due(self) -> Place | None:
        at = self.unsettled_at or self.next_at
        lane = f"{SCHEDULE_LANES}/{self.tenant}/{self.spec.action}"
        return None if at is None else (lane, at)

    @property
    def listings(self) -> Places:
        if self.ended == "deleted":
            return None, None, None
        user = None if self.work_id else users_of(self.tenant, self.spec.action)
        return (self.listing(self.tenant, self.status), 0), user, None


def work_of(schedule_id: str | None) -> str | None:
    owned = schedule_id and schedule_id.startswith(WORK_PREFIX)
    return schedule_id[len(WORK_PREFIX) :] if schedule_id and owned else None


class Work(Record, frozen=True, kw_only=True):
    """Its `scheduled…` fields are read from its schedule, so they can't fall out of step."""

    kind = "work"

    name: str | None = None
    action: str
    uses_shared_action: bool = False
    request: Raw
    source_repository: Raw
    always_create_pull_request: bool = False
    provider_overrides: dict[str, str] | None = None

    @staticmethod
    def schedule_id_of(work_id: str) -> str:
        return WORK_PREFIX + work_id

    @property
    def schedule_id(self) -> str:
        return self.schedule_id_of(self.id)

    @property
    def ready(self) -> bool:
        return bytes(self.request) != b"null" or bytes(self.source_repository) not in _BLANK

    @property
    def listings(self) -> Places:
        user = users_of(self.tenant, self.action, self.uses_shared_action)
        return (self.listing(self.tenant), 0), user, None


_BLANK = (b"null", b'""')
