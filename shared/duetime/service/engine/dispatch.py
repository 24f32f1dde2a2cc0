"""Dispatch passes: they claim what is due soon and send its wake-ups. They fire nothing."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from duetime.core.errors import TRANSIENT
from duetime.core.limits import FOREVER
from duetime.core.models.reports import DispatchCounts
from duetime.core.records.base import Claim, Record
from duetime.core.records.jobs import Job
from duetime.core.rules.wakeups import only_time, unclaimed_times
from duetime.service.change import Change
from duetime.service.engine import filing
from duetime.service.engine.due_index import is_open, set_aside
from duetime.service.ports import IndexEntry, Wakeup
from duetime.service.runtime import Runtime

# By key, the times of records whose wake-ups are all sent. They needn't be read again before then.
Covered = dict[str, int]


def open_lanes(runtime: Runtime) -> list[str]:
    return [lane for lane in runtime.store.lanes() if is_open(runtime.settings, lane)]


def passes(
    runtime: Runtime, lane: str, most: int = FOREVER, covered: Covered | None = None
) -> Iterator[DispatchCounts]:
    """Pass after pass until nothing is due, or `most` records are claimed.

    It starts at the oldest entry each time, because an index lags.
    """
    until = runtime.clock.now() + runtime.wakeups.lookahead
    covered = {} if covered is None else covered
    after: IndexEntry | None = None
    # An entry that has moved later comes by again. One that is set aside would do so for ever.
    seen: set[str] = set()
    while size := min(runtime.settings.max_batch, most):
        entries = runtime.store.due(lane, until, after, size)
        keys = [key for at, key in entries if key not in seen and covered.get(key) != at]
        seen.update(keys)
        yield (counts := claim(runtime, keys, until, covered) if keys else DispatchCounts())
        if len(entries) < size:
            return
        after, most = entries[-1], most - counts.claimed


def claim(runtime: Runtime, keys: Sequence[str], until: int, covered: Covered) -> DispatchCounts:
    """Of rival dispatchers, the one whose conditional write wins sends a record's wake-ups."""
    wakeups: list[Wakeup] = []
    claimed = failed = 0
    results = runtime.changes([partial(_claim, key, until) for key in keys], keys)
    for key, result in zip(keys, results, strict=True):
        if isinstance(result, Exception):
            failed += 1
            if not isinstance(result, TRANSIENT):
                set_aside(runtime, key, result)
            continue
        record, times = result
        claimed += bool(times)
        wakeups += (Wakeup(key, at) for at in times)
        if record and (at := only_time(record, until, runtime.wakeups.lookahead)):
            covered[key] = at
    runtime.wakeups.send(wakeups)
    return DispatchCounts(due=len(keys), claimed=claimed, wakeups=len(wakeups), failed=failed)


def _claim(key: str, until: int, change: Change) -> tuple[Record | None, list[int]]:
    record = change.read(key)
    filing.file_packed_job(key, change)
    if not record or not (times := unclaimed_times(record, change.now, until)):
        if isinstance(record, Job) and record.status == "running" and not record.claim:
            change.put(replace(record, claim=Claim(change.now, 0)))  # This files it.
        return record, []
    through = max(times[-1], record.claim.through if record.claim else 0)
    change.put(replace(record, claim=Claim(change.now, through)))
    return record, times
