"""Beginning an attempt in one small write, where each write to an index is paid for.

Most attempts end within a second, so the indexes need not hear that they have begun. A one-shot
job keeps the entries that it had while pending. An occurrence's job is packed into its schedule,
which keeps its own. Either record is then still in the due index, at a time that has passed. If
the attempt lasts, the next tick finds it there and files it: writes it out in full. So does any
other change to it, and any request that looks for it.
"""

from duetime.core.records import packing
from duetime.core.records.base import Known, Record
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule


def deferred(written: dict[str, Record | None], known: Known) -> tuple[Record, Record] | None:
    """If the change only begins an attempt: what to store, and whose index entries that keeps."""
    if len(written) > 2:
        return None
    pairs = [(known.get(key, (None, None))[1], record) for key, record in written.items()]
    match sorted(pairs, key=lambda pair: isinstance(pair[1], Schedule)):
        case [(Job(status="pending", parked=False) as before, Job(status="running") as job)]:
            return None if job.attempts[-1].heartbeat_timeout else (job, before)
        # Its claim shows that the index, which lags, has the schedule.
        case [(None, Job(status="running") as job), (Schedule() as before, Schedule() as after)]:
            unmoved = before.claim and before.listings == after.listings
            both = packing.pack(after, job) if unmoved else None
            return (both, before) if both else None
    return None
