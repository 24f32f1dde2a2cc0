"""Dispatch passes: they claim what is due soon and send its wake-ups. They fire nothing."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from duetime.core.errors import Contended, Unavailable
from duetime.core.limits import FOREVER
from duetime.core.models.reports import DispatchCounts
from duetime.core.records.base import Claim
from duetime.core.records.jobs import Job
from duetime.core.rules.wakeups import unclaimed_times
from duetime.service.change import Change
from duetime.service.engine import filing
from duetime.service.engine.engine import is_open, set_aside
from duetime.service.ports import IndexEntry, Wakeup
from duetime.service.runtime import Runtime


def open_lanes(runtime: Runtime) -> list[str]:
    return [lane for lane in runtime.store.lanes() if is_open(runtime.settings, lane)]


def passes(runtime: Runtime, lane: str, most: int = FOREVER) -> Iterator[DispatchCounts]:
    """Pass after pass until nothing is due, or `most` records are claimed.

    It starts at the oldest entry each time, because an index lags.
    """
    until = runtime.clock.now() + runtime.wakeups.lookahead
    after: IndexEntry | None = None
    # An entry that has moved later comes by again. One that is set aside would do so for ever.
    seen: set[str] = set()
    while size := min(runtime.settings.max_batch, most):
        entries = runtime.store.due(lane, until, after, size)
        keys = [entry.key for entry in entries if entry.key not in seen]
        seen.update(keys)
        yield (counts := claim(runtime, keys, until) if keys else DispatchCounts())
        if len(entries) < size:
            return
        after, most = entries[-1], most - counts.claimed


def claim(runtime: Runtime, keys: Sequence[str], until: int) -> DispatchCounts:
    """Of rival dispatchers, the one whose conditional write wins sends a record's wake-ups."""
    wakeups: list[Wakeup] = []
    claimed = failed = 0
    results = runtime.changes([partial(_claim, key, until) for key in keys], keys)
    for key, times in zip(keys, results, strict=True):
        if isinstance(times, Exception):
            failed += 1
            if not isinstance(times, Unavailable | Contended):
                set_aside(runtime, key, times)
        elif times:
            claimed += 1
            wakeups += (Wakeup(key, at) for at in times)
    runtime.wakeups.send(wakeups)
    return DispatchCounts(due=len(keys), claimed=claimed, wakeups=len(wakeups), failed=failed)


def _claim(key: str, until: int, change: Change) -> list[int]:
    record = change.read(key)
    filing.file_packed_job(key, change)
    if not record or not (times := unclaimed_times(record, change.now, until)):
        if isinstance(record, Job) and record.status == "running" and not record.claim:
            change.put(replace(record, claim=Claim(change.now, 0)))  # This files it.
        return []
    through = max(times[-1], record.claim.through if record.claim else 0)
    change.put(replace(record, claim=Claim(change.now, through)))
    return times
