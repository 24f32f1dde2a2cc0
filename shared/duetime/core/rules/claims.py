"""Which wake-ups a dispatcher sends for a record, so that rivals don't send them again."""

from itertools import takewhile

from duetime.core.limits import MINUTE, SECOND
from duetime.core.records.base import Record
from duetime.core.records.schedules import Schedule

_LEAST_PATIENCE, _MOST_PATIENCE = 20 * SECOND, 15 * MINUTE


def wake_times(record: Record, now: int, until: int) -> list[int]:
    """Each time up to `until` at which the record needs a look: many, for a fast schedule."""
    if not record.due or (due := record.due[1]) > until:
        return []
    if not isinstance(record, Schedule) or record.next_at is None:
        return [due]
    later = record.recurrence.after(max(due, now))
    return [due, *takewhile(lambda at: at <= until, later)]


def unclaimed_times(record: Record, now: int, until: int) -> list[int]:
    times, claim = wake_times(record, now, until), record.claim
    if not times or not claim:
        return times
    # Overdue though claimed: the wake-up is lost, or stands in a backlog. Each wait is twice the
    # last, so that a backlog isn't multiplied by its own repeats.
    patience = min(max(claim.at - times[0], _LEAST_PATIENCE), _MOST_PATIENCE)
    lost = now - max(claim.at, times[0]) >= patience
    return [at for at in times if at > claim.through or (lost and at == times[0])]
