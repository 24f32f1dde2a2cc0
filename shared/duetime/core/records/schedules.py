"""A schedule, the backlog in which its jobs wait, and the work that may own it."""

from typing import Literal

from msgspec import Raw, Struct

from duetime.core.calendar.recurrence import Recurrence
from duetime.core.calendar.timing import Timing
from duetime.core.choices import BillingMode, JobStatus, Missed, Origin, Overlap, ScheduleStatus
from duetime.core.etags import etag_of
from duetime.core.ids import derived_id, job_id
from duetime.core.records import lanes
from duetime.core.records.actions import RetryPolicy, users_of
from duetime.core.records.base import UNLISTED, Due, IndexKey, Listings, Record
from duetime.core.records.documents import Document
from duetime.core.records.jobs import Charge
from duetime.core.values import Value

# No id that a user can choose has a colon.
WORK_PREFIX = "work:"

# A "new" run has no job record yet.
RunState = Literal["new", "ready", "running", "retry"]
RunKind = Literal["live", "catch-up", "backfill", "put back"]


class ScheduleSpec(Timing, frozen=True, kw_only=True):
    """What the user set, apart from the payload."""

    action: str
    retry: RetryPolicy | None = None
    missed: Missed = "once"
    grace_seconds: int | None = None
    overlap: Overlap = "skip"
    max_failure_before_pause: int | None = None
    billing_mode: BillingMode = "subscription"
    expire_after: int | None = None
    tags: tuple[str, ...] = ()
    note: str | None = None
    managed_by: str | None = None


class Run(
    Struct, frozen=True, array_like=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """An unfinished job as its schedule sees it. The two change in one commit."""

    job_id: str
    at: int
    # A job that a user has retried counts as a backfill's.
    origin: Origin
    position: int = 0
    state: RunState = "new"
    error: str | None = None
    # It had its turn, and went back into the backlog.
    put_back: bool = False

    @property
    def ordered(self) -> bool:
        """Whether it runs alone and in order, whatever the overlap policy."""
        return self.origin in ("catch-up", "backfill")

    @property
    def kind(self) -> RunKind:
        if self.origin == "catch-up" or self.origin == "backfill":
            return self.origin
        return "put back" if self.put_back else "live"


class PackedJob(
    Struct, frozen=True, array_like=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """What a schedule has to hold of its running job to stand in for that job's own record."""

    serial: int
    started_at: int
    deadline: int
    charge: Charge | None = None


class Backlog(Value, frozen=True):
    """The runs that wait: a range of positions, with gaps where runs have been cancelled."""

    head: int = 0
    tail: int = 0
    counts: dict[RunKind, int] = {}

    def __bool__(self) -> bool:
        return bool(self.counts)

    def __len__(self) -> int:
        return sum(self.counts.values())


EMPTY_BACKLOG = Backlog()


class BacklogEntry(Record, frozen=True, kw_only=True):
    """The run at one position of a backlog."""

    kind = "backlog"

    run: Run

    @staticmethod
    def id_of(schedule: "Schedule", position: int) -> str:
        return f"{schedule.incarnation}.{position}"


class Dismissal(Value, frozen=True):
    """The runs that wait ahead of position `before` are to be ended, and not run."""

    before: int
    status: JobStatus
    reason: str


class Schedule(Record, frozen=True, kw_only=True):
    kind = "schedule"

    # Tells this schedule's jobs from those of a deleted one with the same id.
    incarnation: str
    created_at: int
    spec: ScheduleSpec
    payload: Document
    # Whether a job has started with this payload, and so may still show it.
    payload_used: bool = False
    uses_shared_action: bool = False

    anchor: int
    next_at: int | None = None
    last_occurrence: int = 0
    # After the clock was set back: some occurrences up to this time may have fired already.
    revisit_until: int = 0
    paused: bool = False
    pause_count: int = 0
    ended: Literal["cancelled", "deleted"] | None = None
    reason: str | None = None

    # The run that has the turn. Under `overlap: allow`, others run alongside and are only counted.
    current: Run | None = None
    # Only ever set in the store: see `service.deferral`.
    packed_job: PackedJob | None = None
    alongside: int = 0
    running_alongside: int = 0
    # The job that was running when the schedule was cancelled and started afresh.
    leftover_job: str | None = None
    # The runs that wait for the turn, and those that a pause holds.
    backlog: Backlog = EMPTY_BACKLOG
    held: Backlog = EMPTY_BACKLOG
    dismissal: Dismissal | None = None
    # A commit holds few records. These runs have their positions, and later commits write them.
    unwritten: tuple[Run, ...] = ()
    # Set while the last commit had no room for all that there was to do.
    continue_at: int | None = None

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
    def etag(self) -> str:
        return etag_of(self.incarnation, self.spec, self.payload, self.paused, self.ended)

    @staticmethod
    def job_id_prefix(key: str) -> str:
        """How the ids of its occurrences' jobs start, which narrows the search for a packed one."""
        return job_id(key)[:9]

    def job_id_at(self, occurrence: int) -> str:
        return self.job_id_prefix(self.key) + derived_id(self.incarnation, occurrence)[3:]

    @property
    def unfinished(self) -> int:
        return bool(self.current) + self.alongside + len(self.backlog) + len(self.held)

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
        if self.current and self.current.state == "retry":
            return min(self.current.at, self.next_at or self.current.at)
        return self.next_at

    @property
    def due(self) -> Due | None:
        at = self.continue_at or self.next_at
        lane = f"{lanes.SCHEDULES}/{self.tenant}/{self.spec.action}"
        return None if at is None else Due(lane, at)

    @property
    def listings(self) -> Listings:
        if self.ended == "deleted":
            return UNLISTED
        user = None if self.work_id else users_of(self.tenant, self.spec.action)
        return Listings(IndexKey(self.listing(self.tenant, self.status)), user)


class ScheduleTag(Record, frozen=True, kw_only=True):
    """Lists a schedule under one of its tags. Its id is a digest of the tag, and the schedule's."""

    kind = "scheduletag"

    @classmethod
    def of(cls, tenant: str, schedule_id: str, tag: str) -> "ScheduleTag":
        return cls(tenant=tenant, id=f"{derived_id(tag)}/{schedule_id}")

    @classmethod
    def listing_of(cls, tenant: str, tag: str) -> str:
        return cls.listing(tenant, derived_id(tag))

    @property
    def schedule_id(self) -> str:
        return self.id.partition("/")[2]

    @property
    def listings(self) -> Listings:
        by_tag = self.listing(self.tenant, self.id.partition("/")[0])
        return Listings(IndexKey(self.listing(self.tenant)), IndexKey(by_tag))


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
    def etag(self) -> str:
        return etag_of(self.name, self.action, self.request, self.source_repository)

    @property
    def ready(self) -> bool:
        return bytes(self.request) != b"null" or bytes(self.source_repository) not in _BLANK

    @property
    def listings(self) -> Listings:
        user = users_of(self.tenant, self.action, self.uses_shared_action)
        return Listings(IndexKey(self.listing(self.tenant)), user)


_BLANK = (b"null", b'""')
