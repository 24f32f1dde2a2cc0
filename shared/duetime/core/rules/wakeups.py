"""Which wake-ups a record needs: from a dispatcher that claims it, or from a write to it."""

from itertools import islice, takewhile

from duetime.core.limits import FOREVER, MINUTE, SECOND
from duetime.core.records.accounts import Erasure
from duetime.core.records.base import Record
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule

_SHORTEST_LEASE, _LONGEST_LEASE = 20 * SECOND, 15 * MINUTE


def wake_times(record: Record, now: int, until: int) -> list[int]:
    """Each time up to `until` at which the record needs a look: many, for a fast schedule."""
    if not record.due or (due := record.due.at) > until:
        return []
    if not isinstance(record, Schedule) or record.next_at is None:
        return [due]
    later = takewhile(lambda at: at <= until, record.recurrence.after(max(due, now)))
    return [due, *islice(later, max(_runs_left(record) - (due == record.next_at), 0))]


def only_time(record: Record, until: int, lookahead: int) -> int | None:
    """Its due time, if that is by `until` and no tick before then could claim a further one."""
    if not record.due or (due := record.due.at) > until:
        return None
    following = record.recurrence.following(due) if isinstance(record, Schedule) else None
    continues = isinstance(record, Schedule) and record.continue_at
    return None if continues or (following and following <= due + lookahead) else due


def unclaimed_times(record: Record, now: int, until: int) -> list[int]:
    times, claim = wake_times(record, now, until), record.claim
    if not times or not claim:
        return times
    # If a claimed record is overdue, its wake-up was lost or is stuck in a long queue. Each lease
    # is twice the last, so that repeats don't make that queue longer still.
    claim_lease = min(max(claim.at - times[0], _SHORTEST_LEASE), _LONGEST_LEASE)
    lost = now - max(claim.at, times[0]) >= claim_lease
    return [at for at in times if at > claim.through or (lost and at == times[0])]


def brought_near(before: Record | None, after: Record, now: int, until: int) -> list[int]:
    """The times up to `until` that this write has made, and that a dispatcher may find too late."""
    if before and after.claim and after.claim != before.claim:
        return []  # The write is a claim, whose wake-ups its dispatcher sends.
    moved = not before or before.due != after.due
    if isinstance(after, Job) and after is before:
        return wake_times(after, now, until)  # It was packed, and its deadline is news to ticks.
    if isinstance(after, Job):
        # An ordinary delivery nearly always ends before its deadline.
        awaited = after.status == "pending" or (after.attempts and after.attempts[-1].accepted)
        return wake_times(after, now, until) if awaited and moved and not after.parked else []
    if isinstance(after, Gate | Erasure):
        # A gate that has just been dealt with can be due again, for the very same time.
        return [at for at in wake_times(after, now, until) if moved or at == now]
    if not isinstance(after, Schedule):
        return []
    if isinstance(before, Schedule) and _same_timing(before, after):
        continuing = [after.continue_at] if after.continue_at else []
        return continuing + _in_place_of_skipped(before, after, now, until)
    through = after.claim.through if after.claim else 0
    return [at for at in wake_times(after, now, until) if at > through or at == after.continue_at]


def _runs_left(schedule: Schedule) -> int:
    return (schedule.spec.max_runs or FOREVER) - schedule.run_count


def _in_place_of_skipped(before: Schedule, after: Schedule, now: int, until: int) -> list[int]:
    """A skipped occurrence doesn't use up `maxRuns`, so a later one now needs a wake-up."""
    if before.next_at is None or not 0 < _runs_left(after) <= (until - now) // SECOND:
        return []
    planned = islice(before.recurrence.after(before.next_at), max(_runs_left(before) - 1, 0))
    last = max(planned, default=before.next_at)
    return [at for at in wake_times(after, now, until) if at > last and at != after.continue_at]


def _same_timing(before: Schedule, after: Schedule) -> bool:
    """Firing is no change of timing: dispatchers claim a schedule's occurrences well ahead."""
    woken = before.next_at is None and after.next_at is not None
    return not woken and before.anchor == after.anchor and before.spec == after.spec
