"""A job: one execution of an action at one time, with its attempts."""

from duetime.core.choices import AttemptOutcome, BillingMode, Hold, JobStatus, Origin
from duetime.core.ids import derived_id
from duetime.core.limits import CRASHES_BEFORE_SUSPICION
from duetime.core.records import lanes
from duetime.core.records.actions import RetryPolicy, action_owner
from duetime.core.records.base import ANY_FACET, Due, IndexKey, Listings, Record
from duetime.core.records.documents import Document
from duetime.core.values import Value

# Sorts the jobs that wait in a backlog after those that will start at their time.
_LAST = 10**17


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
    throttled: bool = False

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
    # When it was made, in microseconds. Distinct within a process, so a batch keeps its order.
    serial: int
    scheduled_for: int
    run_at: int
    # A schedule's job has none until it starts: it runs with the schedule's payload of that time.
    payload: Document | None = None
    origin: Origin = "request"
    status: JobStatus = "pending"
    error: str | None = None
    finished_at: int | None = None
    fingerprint: str | None = None
    traceparent: str | None = None
    # The user's `key`, which is not the record's.
    user_key: str | None = None
    tags: tuple[str, ...] = ()
    # No attempt starts later than this after its time.
    expire_after: int | None = None

    retry: RetryPolicy | None = None
    attempts: tuple[Attempt, ...] = ()
    # When a user last retried it, and how many attempts it had had by then.
    retried_at: int | None = None
    attempt_offset: int = 0
    # The bulk pass that last retried it, which must not do so again.
    bulk_pass: str | None = None
    # Attempts since then that don't count against `maxAttempts`: throttled ones, and probes.
    free_attempts: int = 0
    throttled_since: int | None = None
    # The time of its retry, while it has been brought forward after an outage.
    retry_at: int | None = None
    # It is due, and waits for its action's gate to admit it.
    parked: bool = False
    # How many times in a row Duetime has crashed during its delivery.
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
    # While it waits in its schedule's backlog: why, and where.
    hold: Hold | None = None
    position: int | None = None
    # The schedule's `pause_count` when the job got its turn. Only a later pause holds it.
    pause_count: int = 0

    @property
    def created_at(self) -> int:
        return self.serial // 1000

    @property
    def finished(self) -> bool:
        return self.finished_at is not None

    @property
    def has_started(self) -> bool:
        """Since it was made, or since a user last retried it."""
        return bool(self.attempts) and self.attempts[-1].number > self.attempt_offset

    @property
    def awaits_retry(self) -> bool:
        """A throttled attempt was no failure: its job only waits."""
        if self.status != "pending" or not self.has_started:
            return False
        return not (self.attempts[-1].open or self.attempts[-1].throttled)

    @property
    def action_owner(self) -> str:
        return action_owner(self.tenant, self.uses_shared_action)

    @property
    def due(self) -> Due | None:
        if self.deadline is not None:
            return Due(lanes.RUNNING, self.deadline)
        if self.status != "pending" or self.hold:
            return None
        if self.parked:
            return Due(lanes.waiting_for(self.action_owner, self.action) + self.tenant, self.run_at)
        if self.incarnation:
            mark = "shared" if self.uses_shared_action else "jobs"
            lane = f"{lanes.SCHEDULES}/{self.tenant}/{self.action}/{mark}"
        else:
            lane = f"{lanes.JOBS}/{self.tenant}/{self.action}"
        suspect = self.crashes >= CRASHES_BEFORE_SUSPICION
        return Due(f"{lane}/suspect" if suspect else lane, self.run_at)

    @property
    def listings(self) -> Listings:
        """By status, by schedule or key, and once more for the lists that those can't serve."""
        tenant, status, serial, schedule = self.tenant, self.status, self.serial, self.schedule_id
        group, extra = "retrying" if self.awaits_retry else status, None
        if status == "pending":
            soonest = self.run_at * 1000 + serial % 1000
            extra = IndexKey(f"job/{tenant}/soonest", soonest + (_LAST if self.hold else 0))
        elif schedule and status in ("failed", "cancelled", "skipped"):
            extra = IndexKey(f"job/{tenant}/of/{schedule}/{status}", serial)
        parent = None
        if schedule:
            parent = IndexKey(f"job/{tenant}/of/{schedule}", serial)
        elif self.user_key:
            parent = IndexKey(self.key_listing(tenant, self.user_key), serial)
        return Listings(IndexKey(f"job/{tenant}/{group}", serial), parent, extra)

    @property
    def facet(self) -> str:
        """A schedule's pending job takes whichever action the schedule has when it starts."""
        return ANY_FACET if self.incarnation and self.status == "pending" else self.action

    @classmethod
    def key_listing(cls, tenant: str, user_key: str) -> str:
        return cls.listing(tenant, "key", derived_id(user_key))


class RequestReceipt(Record, frozen=True, kw_only=True):
    """The idempotency key of a request that was answered with the waiting job of its `key`.

    Its id is the one that the request would have given to a new job.
    """

    kind = "receipt"

    job_id: str
    fingerprint: str | None


class ExpiryTimer(Record, frozen=True, kw_only=True):
    """Comes due when the job of the same id expires, in case that job is still waiting then."""

    kind = "expiry"

    at: int

    @property
    def due(self) -> Due:
        return Due(lanes.CHORES, self.at)
