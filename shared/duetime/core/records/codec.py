"""Reading a stored record, of this format or an earlier one."""

import msgspec

from duetime.core import values
from duetime.core.errors import Unreadable
from duetime.core.records import (
    accounts,
    actions,
    documents,
    format_1,
    gates,
    jobs,
    labels,
    ledger,
    reports,
    schedules,
)
from duetime.core.records.base import FORMAT, Record
from duetime.core.records.sessions import Session

_TYPES = {
    each.kind: each
    for each in (
        accounts.ApiKey,
        accounts.Erasure,
        accounts.Plan,
        accounts.Providers,
        accounts.Tenant,
        actions.Action,
        documents.Blob,
        documents.BlobTombstone,
        gates.Gate,
        gates.OutageMark,
        jobs.ExpiryTimer,
        jobs.Job,
        jobs.RequestReceipt,
        labels.KeyHolder,
        labels.TagEntry,
        ledger.LedgerEntry,
        ledger.RollUp,
        ledger.RunningTotal,
        ledger.Subtotal,
        reports.Notification,
        reports.Tally,
        schedules.BacklogEntry,
        schedules.Schedule,
        schedules.ScheduleTag,
        schedules.Work,
        Session,
    )
}


def decode(key: str, body: bytes) -> Record:
    kind = key.partition("/")[0]
    try:
        if body.startswith(format_1.PREFIX):
            body = format_1.upgrade(kind, body)
        return values.decode(_TYPES[kind], body)
    except (msgspec.DecodeError, ValueError, TypeError, KeyError):
        # The cause is left out: it can quote a payload or a secret.
        raise Unreadable(
            f"the stored record {key} is damaged or newer than format {FORMAT}; "
            "upgrade Duetime, restore it from a backup, or delete it"
        ) from None
