"""Notifications."""

from duetime.core.choices import NotificationKind
from duetime.core.records.base import IndexKey, Listings, Record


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
