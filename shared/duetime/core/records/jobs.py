"""A job: one execution of an action at one time, with its attempts."""

from duetime.core.models.jobs import AttemptOutcome, Hold, JobStatus, Origin
from duetime.core.models.schedules import BillingMode
from duetime.core.records.actions import RetryPolicy
from duetime.core.records.base import Place, Places, Record
from duetime.core.records.documents import Document
from duetime.core.values import Value

RUNNING_LANE = "running"
SCHEDULE_LANES = "schedule"


class Attempt(Value, frozen=True, gc=False):
    number: int
    due_at: int
    started_at: int
    outcome: AttemptOutcome = "running"
    finished_at: int | None = None
    http_status: int | None = None
    response: str | None = None
    error: str | None = None
    # With a callback: how long the target may be silent, and whether it has taken the work on.
    heartbeat_timeout: int | None = None
    accepted: bool = False

    @property
    def open(self) -> bool:
        """No result is known, so one that arrives counts."""
        return self.outcome in ("running", "interrupted")


class Charge(Value, frozen=True):
    mode: BillingMode
    cents: int


class Job(Record, frozen=True, kw_only=True, gc=False):
    kind = "job"

    action: str
    # Microseconds, and distinct within a process, so that a batch keeps its order in lists.
    serial: int
    scheduled_for: int
    run_at: int
    # A schedule's job has none until it starts: it runs under the spec in force by then.
    payload: Document | None = None
    origin: Origin = "request"
    status: JobStatus = "pending"
    hold: Hold | None = None
    error: str | None = None
    finished_at: int | None = None
    fingerprint: str | None = None
    traceparent: str | None = None

    retry: RetryPolicy | None = None
    attempts: tuple[Attempt, ...] = ()
    # Attempts before the last manual retry don't count against `maxAttempts`.
    attempt_offset: int = 0
    crashes: int = 0
    deadline: int | None = None
    callback_secret: str | None = None
    history_id: str | None = None
    result: Document | None = None

    schedule_id: str | None = None
    incarnation: str | None = None
    uses_shared_action: bool = False
    charge: Charge | None = None
    skipped_count: int | None = None

    @property
    def created_at(self) -> int:
        return self.serial // 1000

    @property
    def finished(self) -> bool:
        return self.finished_at is not None

    @property
    def awaits_retry(self) -> bool:
        if self.status != "pending" or not self.attempts:
            return False
        return not self.attempts[-1].open and self.attempts[-1].number > self.attempt_offset

    @property
    def due(self) -> Place | None:
        if self.deadline is not None:
            return RUNNING_LANE, self.deadline
        if self.status != "pending" or self.hold:
            return None
        lanes = SCHEDULE_LANES if self.incarnation else "job"
        return f"{lanes}/{self.tenant}/{self.action}", self.run_at

    @property
    def listings(self) -> Places:
        """By status, by schedule, and in one more place for the lists that those can't serve."""
        tenant, status, serial, schedule = self.tenant, self.status, self.serial, self.schedule_id
        third = None
        if status == "pending":
            third = f"job/{tenant}/soonest", self.turn
        elif schedule and status in ("failed", "cancelled", "skipped"):
            third = f"job/{tenant}/of/{schedule}/{status}", serial
        by_schedule = (f"job/{tenant}/of/{schedule}", serial) if schedule else None
        return (f"job/{tenant}/{status}", serial), by_schedule, third

    @property
    def turn(self) -> int:
        """Its place among pending jobs."""
        return self.run_at * 1000 + self.serial % 1000
