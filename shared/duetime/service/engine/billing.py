"""Writing the ledger, in the commit that stores a job's success."""

from duetime.core.ids import stable_number
from duetime.core.limits import DAY
from duetime.core.records.jobs import Charge, Job
from duetime.core.records.reports import LedgerEntry, Subtotal
from duetime.service.change import Change

_SUBTOTALS_A_DAY = 16


def bill(change: Change, job: Job, charge: Charge) -> None:
    change.put(
        LedgerEntry(
            tenant=job.tenant,
            id=f"{job.id}.{job.serial}",
            schedule_id=job.schedule_id or "",
            history_id=job.history_id,
            charge=charge,
            billed_at=change.now,
        )
    )
    if charge.cents:
        day = change.now - change.now % DAY
        part = f"{day}.{stable_number(_SUBTOTALS_A_DAY, job.schedule_id)}"
        so_far = change.get(Subtotal, job.tenant, part)
        cents = charge.cents + (so_far.cents if so_far else 0)
        change.put(Subtotal(tenant=job.tenant, id=part, day=day, cents=cents))
