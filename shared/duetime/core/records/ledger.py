"""The usage ledger, and the sums that spare a total from reading all of it."""

from duetime.core.records import lanes
from duetime.core.records.base import UNLISTED, Due, IndexKey, Listings, Record
from duetime.core.records.jobs import Charge, Job

# The id of the copy of a tenant's latest running total, which roll-ups race for.
LATEST = "latest"


class LedgerEntry(Record, frozen=True, kw_only=True):
    kind = "ledger"

    schedule_id: str
    history_id: str | None = None
    charge: Charge
    billed_at: int
    # If not, its day's subtotal counts it.
    in_running_total: bool = False

    @staticmethod
    def id_of(job: Job, charge: Charge) -> str:
        """It is the same each time, so a job can't be billed twice.

        It has the serial, since an idempotency key brings an id back once its job has expired.
        It has the amount, so that entries can be added up from the index, without being read.
        """
        return f"{job.id}.{job.serial}.{charge.cents}"

    @staticmethod
    def cents_of(key: str) -> int:
        return int(key.rpartition("/")[2].split(".")[2])

    @classmethod
    def listing_of(cls, tenant: str, in_running_total: bool) -> str:
        return cls.listing(tenant, "running") if in_running_total else cls.listing(tenant)

    @property
    def listings(self) -> Listings:
        name = self.listing_of(self.tenant, self.in_running_total)
        return Listings(IndexKey(name, self.billed_at))


class RunningTotal(Record, frozen=True, kw_only=True):
    """The sum of the tenant's entries that were billed before a time."""

    kind = "total"

    before: int = 0
    cents: int = 0

    @property
    def listings(self) -> Listings:
        place = IndexKey(self.listing(self.tenant), self.before)
        return UNLISTED if self.id == LATEST else Listings(place)


class RollUp(Record, frozen=True, kw_only=True):
    """Asks for the running totals to be brought up to a time. A sample of billed runs write one."""

    kind = "rollup"

    through: int
    at: int

    @property
    def due(self) -> Due:
        return Due(lanes.CHORES, self.at)


class Subtotal(Record, frozen=True, kw_only=True):
    """Part of one UTC day's charges, for the entries that no running total counts.

    Those are the entries of format 1, and any that are billed after the clock was set back.
    """

    kind = "subtotal"

    day: int
    cents: int

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(self.tenant), self.day))
