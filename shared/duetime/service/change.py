"""A change: what one decision reads and writes. It is committed whole, or not at all."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from random import getrandbits

from duetime.core.errors import Unreadable
from duetime.core.records import packing
from duetime.core.records.accounts import SHIPPED
from duetime.core.records.base import Known, R, Record
from duetime.core.records.codec import decode
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.settings import Settings
from duetime.core.values import encode
from duetime.service import deferral
from duetime.service.ports import Row, Store, Write, Written

_MOST_READ_AHEAD = 63
_ABSENT = None, None


class Snapshot:
    """The records that a batch of changes has seen. Each is read once, and decoded when used."""

    def __init__(self, store: Store, settled_time: int, known: Known | None = None) -> None:
        self.settled_time = settled_time
        self.known: Known = dict(known or {})
        # The keys of schedules and of the jobs that are packed into them, each with the other's.
        self.packed_with: dict[str, str] = {}
        self._store = store
        self._fetched: dict[str, tuple[int, bytes] | None] = {}
        self._expected: dict[str, None] = {}
        self._read_ahead = 3

    def expect(self, keys: Iterable[str]) -> None:
        """To fetch one of these fetches the next few as well, and more each time."""
        self._expected |= dict.fromkeys(keys)

    def fetch(self, keys: Iterable[str]) -> None:
        if new := {key: None for key in keys if key not in self.known and key not in self._fetched}:
            if self._expected and (first := next(iter(new))) in self._expected:
                rest = dropwhile(first.__ne__, self._expected)
                ahead = islice(rest, self._read_ahead + 1)
                new |= {key: None for key in ahead if key not in self._fetched}
                self._read_ahead = min(self._read_ahead * 4, _MOST_READ_AHEAD)
            self._fetched |= new
            self._fetched |= self._store.get(new)

    def version(self, key: str) -> int | None:
        """Known even for a record that can't be decoded."""
        if key in self.known:
            return self.known[key][0]
        self.fetch([key])
        return row[0] if (row := self._fetched[key]) else None

    def read(self, key: str) -> Record | None:
        if key not in self.known:
            self.fetch([key])
            row = self._fetched[key]
            self.known[key] = (row[0], decode(key, row[1])) if row else (None, SHIPPED.get(key))
            if type(record := self.known[key][1]) is Schedule and record.packed_job:
                self._unpack(record)
        return self.known[key][1]

    def note_packed(self, schedule_key: str, job: Job) -> None:
        self.known[job.key] = None, job
        self.packed_with |= {schedule_key: job.key, job.key: schedule_key}

    def _unpack(self, both: Schedule) -> None:
        schedule, job = packing.unpack(both)
        self.known[both.key] = self.known[both.key][0], schedule
        self.note_packed(both.key, job)


class Change:
    """Writing a record that wasn't read creates it, and loses the race if it exists."""

    __slots__ = ("_remember", "_serials", "now", "settings", "snapshot", "written")

    def __init__(
        self, snapshot: Snapshot, now: int, settings: Settings, serials: Iterator[int]
    ) -> None:
        self.snapshot = snapshot
        self.now = now
        self.settings = settings
        self.written: dict[str, Record | None] = {}
        self._serials = serials
        self._remember: tuple[Known, Iterable[str]] | None = None

    def read(self, key: str) -> Record | None:
        if key in self.written:
            record = self.written[key]
        elif seen := self.snapshot.known.get(key):
            record = seen[1]
        else:
            record = self.snapshot.read(key)
        # A store removes expired records in its own time.
        expired = record and record.expires_at and record.expires_at <= self.snapshot.settled_time
        return None if expired else record

    def read_if_sound(self, key: str) -> Record | None:
        """For a record that is only looked at in passing. A damaged one is left alone."""
        try:
            return self.read(key)
        except Unreadable:
            return None

    def get(self, kind: type[R], tenant: str, id: str) -> R | None:
        return self.read(f"{kind.kind}/{tenant}/{id}")  # type: ignore[return-value]

    def require(self, kind: type[R], tenant: str, id: str) -> R:
        if record := self.get(kind, tenant, id):
            return record
        raise kind.not_found(id)

    def exists(self, key: str) -> bool:
        """True for a damaged record too."""
        if key in self.written:
            return self.written[key] is not None
        return key in self.snapshot.packed_with or self.snapshot.version(key) is not None

    def put(self, record: R) -> R:
        self.written[record.key] = record
        return record

    def overwrite(self, record: Record) -> None:
        """Writes a new record in place of any that has its key."""
        self.read(record.key)
        self.put(record)

    def delete(self, key: str) -> None:
        """The record need not be readable."""
        if key not in self.written and key not in self.snapshot.known:
            self.snapshot.known[key] = self.snapshot.version(key), None
        self.written[key] = None

    def remember_in(self, known: Known, keys: Iterable[str]) -> None:
        """Once the change is staged, `known` has these records with their new versions."""
        self._remember = known, keys

    def serial(self) -> int:
        return next(self._serials)

    def stage(self, defer: bool) -> tuple[list[Write], list[Written]]:
        """The commit. The batch's later changes build on it, and lose their race if it does."""
        known, version = self.snapshot.known, getrandbits(62)
        if self.snapshot.packed_with:
            self._file_packed_jobs()
        deferred = deferral.deferred(self.written, known) if defer else None
        writes, written = [], []
        for key, record in self.written.items():
            expected, before = known.get(key, _ABSENT)
            written.append(Written(before, record))
            known[key] = (version if record else None, record)
            if not deferred:
                writes.append(
                    Write(key, expected, _row(record, version, record) if record else None)
                )
            elif key == deferred[0].key:
                writes.append(Write(key, expected, _row(deferred[0], version, deferred[1])))
            elif isinstance(record, Job):
                self.snapshot.note_packed(deferred[0].key, record)
        if self._remember:
            self._remember[0].update({key: known[key] for key in self._remember[1]})
        return writes, written

    def _file_packed_jobs(self) -> None:
        """A change to a schedule, or to the job that is packed into it, writes both."""
        packed_with = self.snapshot.packed_with
        for key in packed_with.keys() & self.written.keys():
            if other := packed_with.pop(key, None):
                del packed_with[other]
                self.written.setdefault(other, self.snapshot.read(other))


def _row(record: Record, version: int, indexed_as: Record) -> Row:
    due, listings = indexed_as.due, indexed_as.listings
    return Row(version, encode(record), due, listings, record.expires_at, record.facet)
