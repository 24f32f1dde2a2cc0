"""The usage ledger and notifications."""

from duetime.core.models.reports import NotificationKind
from duetime.core.records.base import IndexKey, Listings, Record
from duetime.core.records.jobs import Charge


class LedgerEntry(Record, frozen=True, kw_only=True):
    """Its id is the job's id and serial, so a job can't be billed twice.

    The id alone would not do: an idempotency key brings it back once its job has expired.
    """

    kind = "ledger"

    schedule_id: str
    history_id: str | None = None
    charge: Charge
    billed_at: int

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(self.tenant), self.billed_at))


class Subtotal(Record, frozen=True, kw_only=True):
    """Part of one UTC day's charges, so that a total needn't read every entry."""

    kind = "subtotal"

    day: int
    cents: int

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(self.tenant), self.day))


class Notification(Record, frozen=True, kw_only=True):
    kind = "notification"

    type: NotificationKind
    message: str
    serial: int
    count: int = 1
    schedule_id: str | None = None
    job_id: str | None = None
    action: str | None = None

    @property
    def listings(self) -> Listings:
        return Listings(IndexKey(self.listing(self.tenant), self.serial))


class Tally(Record, frozen=True, kw_only=True):
    """How many notifications of one type a tenant has had in one hour."""

    kind = "tally"

    count: int
