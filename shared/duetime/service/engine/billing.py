"""Writing the ledger, in the commit that stores a job's success.

That commit writes no record that other runs share. `service/totals.py` adds the entries up later.
"""

from duetime.core.errors import Unreadable
from duetime.core.ids import stable_number
from duetime.core.limits import DAY
from duetime.core.records.jobs import Charge, Job
from duetime.core.records.ledger import LATEST, LedgerEntry, RollUp, RunningTotal, Subtotal
from duetime.service import totals
from duetime.service.change import Change


def bill(change: Change, job: Job, charge: Charge) -> None:
    late = bool(charge.cents) and _behind_running_total(change, job.tenant)
    entry = LedgerEntry(
        tenant=job.tenant,
        id=LedgerEntry.id_of(job, charge),
        schedule_id=job.schedule_id or "",
        history_id=job.history_id,
        charge=charge,
        billed_at=change.now,
        in_running_total=not late,
    )
    change.put(entry)
    if late:
        _add_to_subtotal(change, entry)
    elif stable_number(totals.SPACING, entry.id) == 0:
        change.put(RollUp(tenant=job.tenant, id=entry.id, through=change.now, at=change.now))


def _behind_running_total(change: Change, tenant: str) -> bool:
    """The clock has been set back to a time whose entries are added up already."""
    try:
        latest = change.get(RunningTotal, tenant, LATEST)
    except Unreadable:
        return True
    return latest is not None and change.now < latest.before


def _add_to_subtotal(change: Change, entry: LedgerEntry) -> None:
    day = entry.billed_at - entry.billed_at % DAY
    so_far = change.get(Subtotal, entry.tenant, str(day))
    cents = entry.charge.cents + (so_far.cents if so_far else 0)
    change.put(Subtotal(tenant=entry.tenant, id=str(day), day=day, cents=cents))
