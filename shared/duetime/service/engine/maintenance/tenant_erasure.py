"""Erasing a deleted tenant's records, a bounded part at a time. Its ledger stays.

Counters and receipts that hold only digests and ids are left to expire.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import get_args

from msgspec.structs import replace

from duetime.core.choices import JobStatus, ScheduleStatus
from duetime.core.errors import Unreadable
from duetime.core.limits import FOREVER, MAX_TIMEOUT_SECONDS, MINUTE, SECOND
from duetime.core.records import lanes
from duetime.core.records.accounts import ApiKey, Erasure
from duetime.core.records.actions import Action
from duetime.core.records.base import Index, Record, split_key
from duetime.core.records.documents import Blob, BlobTombstone
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.records.ledger import RollUp
from duetime.core.records.reports import Notification
from duetime.core.records.schedules import BacklogEntry, Schedule, ScheduleTag, Work
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.engine import labels
from duetime.service.engine.flow import gates
from duetime.service.ports import IndexEntry, Listing, Store
from duetime.service.runtime import Runtime

RECORDS_A_STEP = 200
# By then every request and delivery that was under way has ended, and the indexes show its writes.
_LAST_PASS_AFTER = MAX_TIMEOUT_SECONDS * SECOND + 6 * MINUTE


def take_step(runtime: Runtime, key: str) -> None:
    """The position moves on only once its records are gone, so a step can always be repeated."""
    now = runtime.clock.now()
    erasure = runtime.read().read(key)
    if not isinstance(erasure, Erasure) or erasure.at > now:
        return
    sources = _sources(runtime.store, erasure.tenant)
    keys: list[str] = []
    stage, after, room = erasure.stage, erasure.after and IndexEntry(*erasure.after), RECORDS_A_STEP
    while room and stage < len(sources):
        entries = _entries(runtime.store, sources[stage], after, room)
        keys += (entry.key for entry in entries if _is_erased(entry.key, erasure.tenant))
        room -= len(entries)
        stage, after = (stage + 1, None) if room else (stage, entries[-1])
    _erase_all(runtime, keys)

    def move_on(change: Change) -> None:
        stored = change.read(key)
        if not isinstance(stored, Erasure) or stored.position != erasure.position:
            return  # Another worker has taken this step too.
        if stage < len(sources):
            change.put(replace(stored, stage=stage, after=after, at=change.now + 1, claim=None))
        elif not stored.last_pass:
            at = change.now + _LAST_PASS_AFTER
            change.put(replace(stored, last_pass=True, stage=0, after=None, at=at, claim=None))
        else:
            change.delete(key)

    runtime.change(move_on)


def erase(key: str, change: Change) -> None:
    """One record, with the unlisted ones that only it leads to."""
    record = change.read_if_sound(key)
    if isinstance(record, Job) and record.attempts and record.attempts[-1].heartbeat_timeout:
        with suppress(Unreadable):
            gates.release_place(change, record)  # A shared action's other tenants may wait for it.
    for each in (key, *_belongings(record)):
        if change.exists(each):
            change.delete(each)


def _erase_all(runtime: Runtime, keys: Sequence[str]) -> None:
    found = runtime.read(keys)
    belongings = [each for key in keys for each in _belongings(found.read_if_sound(key))]
    for result in runtime.changes([partial(erase, key) for key in keys], [*keys, *belongings]):
        if result:
            raise result


def _sources(store: Store, tenant: str) -> list[Listing | str]:
    """Listings, and then the lanes of the due index that all tenants' timers are in."""
    names = (
        [ApiKey.listing(tenant)],
        [Action.listing(tenant)],
        [Schedule.listing(tenant, status) for status in get_args(ScheduleStatus)],
        [ScheduleTag.listing(tenant)],
        [Work.listing(tenant)],
        [Job.listing(tenant, group) for group in (*get_args(JobStatus), "retrying")],
        [Notification.listing(tenant)],
    )
    return [
        *(Listing(Index.BY_OWNER, each) for each in names),
        Listing(Index.EXTRA, [Gate.listing(tenant)]),
        *store.lanes(lanes.CHORES),
    ]


def _entries(
    store: Store, source: Listing | str, after: IndexEntry | None, limit: int
) -> Sequence[IndexEntry]:
    if isinstance(source, Listing):
        return store.list(source, after, limit)
    return store.due(source, FOREVER, after, limit)


def _is_erased(key: str, tenant: str) -> bool:
    """Whether a key that was found is one to erase. API keys are stored outside their tenant."""
    kind, owner, _ = split_key(key)
    return kind == ApiKey.kind or (owner == tenant and kind not in (Erasure.kind, RollUp.kind))


def _belongings(record: Record | None) -> list[str]:
    match record:
        case BlobTombstone():
            return [Blob.key_of(record.tenant, record.id)]
        case Schedule():
            return documents.blob_keys(record.tenant, record.payload)
        case Job(tenant=tenant):
            keys = documents.blob_keys(tenant, record.payload, record.result)
            keys += labels.keys_of(record)
            if record.position is not None:
                keys.append(BacklogEntry.key_of(tenant, f"{record.incarnation}.{record.position}"))
            return keys
    return []
