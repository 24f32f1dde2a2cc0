"""An action's gate: what all workers have to agree on before they start its attempts."""

from duetime.core.records import lanes
from duetime.core.records.base import Due, IndexKey, Listings, Record


class Gate(Record, frozen=True, kw_only=True):
    """It has its action's tenant and id. An action with no limits that never failed has none."""

    kind = "gate"
    TIMERS = ("admit_at", "notify_at", "probe_at", "release_at")

    # For `concurrency`: the keys of the jobs that hold a place, and when each lease runs out.
    places: dict[str, int] = {}
    counts_places: bool = False
    # For `rate`: the last start time that was given out.
    last_start: float = 0

    # After a throttle, nothing starts before `held_until`. `hold` is how long the last one was.
    held_until: int = 0
    hold: int = 0

    # Whether jobs are known to be parked, when the last one was, and when to admit more.
    has_waiting: bool = False
    parked_at: int = 0
    admit_at: int | None = None
    # The tenant whose job was admitted last, so that tenants alternate.
    last_tenant: str = ""

    failures_in_a_row: int = 0
    last_error: str | None = None
    failing: bool = False
    status_since: int | None = None
    resumed_at: int = 0
    # When to notify that it is failing. None once that is done.
    notify_at: int | None = None

    # In an outage: when to try whether it is over. After one: when to release its jobs.
    probe_at: int | None = None
    release_at: int | None = None
    released_at: int = 0

    @property
    def due(self) -> Due | None:
        times = [at for name in self.TIMERS if (at := getattr(self, name))]
        return Due(lanes.GATES, min(times)) if times else None

    @property
    def listings(self) -> Listings:
        of_tenant = IndexKey(self.listing(self.tenant))
        if not self.failing:
            return Listings(extra=of_tenant)
        everyones = IndexKey(self.listing("_", "failing"))
        return Listings(IndexKey(self.listing(self.tenant, "failing")), everyones, of_tenant)


class OutageMark(Record, frozen=True, kw_only=True):
    """Lists a job under its action while it awaits a retry because of an outage."""

    kind = "outage"

    action: str
    job_key: str
    attempt: int
    failed_at: int

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(self.tenant, self.action), self.failed_at))
