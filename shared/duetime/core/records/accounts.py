"""Records of the whole installation: tenants, plans, providers and keys."""

from duetime.core.calendar.steps import CADENCES, Cadence
from duetime.core.choices import Role
from duetime.core.errors import NotFound, shown
from duetime.core.records import lanes
from duetime.core.records.base import (
    DEFAULT_TENANT,
    GLOBAL,
    UNLISTED,
    Due,
    IndexKey,
    Listings,
    Record,
)


class Tenant(Record, frozen=True, kw_only=True):
    kind = "tenant"

    plan: str | None = None
    notify_action: str | None = None
    # Changed in the commit that activates or stops a schedule, so a plan's count holds in a race.
    active_schedules: int = 0
    # Up to when each of the plan's two allowances is used.
    first_runs_until: int = 0
    manual_runs_until: int = 0
    # The record of a deleted tenant stays, so that its id and its ledger never pass to another.
    deleted_at: int | None = None

    @property
    def listings(self) -> Listings:
        return UNLISTED if self.deleted_at else Listings(IndexKey(self.listing(GLOBAL)))


class Erasure(Record, frozen=True, kw_only=True):
    """How far the erasing of a deleted tenant's records has come."""

    kind = "erasure"

    at: int
    # The last pass finds what was written too late for the first.
    last_pass: bool = False
    # Which list of records is being erased, and the last of its entries that was dealt with.
    stage: int = 0
    after: tuple[int, str] | None = None

    @property
    def position(self) -> object:
        return self.last_pass, self.stage, self.after

    @property
    def due(self) -> Due:
        return Due(lanes.CHORES, self.at)


class Plan(Record, frozen=True, kw_only=True):
    kind = "plan"

    max_works: int
    cadences: tuple[Cadence, ...]
    usage_price_cents: int
    max_jobs_per_day: int | None = None

    @property
    def fastest(self) -> Cadence | None:
        return min(self.cadences, key=CADENCES.__getitem__, default=None)

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(GLOBAL)))


class Providers(Record, frozen=True, kw_only=True):
    kind = "providers"

    names: tuple[str, ...]

    @classmethod
    def not_found(cls, id: str) -> NotFound:
        return NotFound(f"no providers are set for {shown(id)}; see GET /providers")

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(GLOBAL)))


class ApiKey(Record, frozen=True, kw_only=True):
    """Found by its id alone, since a request's tenant is known only from its key."""

    kind = "key"

    owner: str
    role: Role
    name: str | None = None
    digest: str
    created_at: int

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(self.owner), self.created_at))


def _plan(code: str, max_works: int, max_jobs_per_day: int, *cadences: Cadence) -> Plan:
    return Plan(
        tenant=GLOBAL,
        id=code,
        max_works=max_works,
        cadences=cadences,
        usage_price_cents=500,
        max_jobs_per_day=max_jobs_per_day,
    )


# These exist without being stored, until a change writes over them.
SHIPPED: dict[str, Record] = {
    record.key: record
    for record in (
        Tenant(tenant=GLOBAL, id=DEFAULT_TENANT),
        _plan("free", 1, 1000, "weekly", "monthly"),
        _plan("standard", 5, 10_000, "daily", "weekly", "monthly"),
        _plan("premium", 15, 100_000, *CADENCES),
    )
}
