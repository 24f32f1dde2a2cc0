"""The lease on long deliveries, which one worker of the main queue holds at a time."""

from contextlib import suppress
from random import getrandbits

import msgspec

from duetime.core.errors import Unavailable
from duetime.service.ports import Clock, Row, Store, Write

# Like the heartbeat, it is no record, and that prefix says so.
_KEY = "heartbeat/_/lease"


class _Term(msgspec.Struct):
    ends_at: int


class Lease:
    """One invocation's view of it. It only spaces workers apart, so a fault here loses nothing."""

    def __init__(self, store: Store, clock: Clock, term: int) -> None:
        # Set once this invocation has acquired it.
        self.ends_at: int | None = None
        self._store = store
        self._clock = clock
        self._term = term
        self._version = getrandbits(62)

    def try_to_acquire(self) -> None:
        with suppress(Unavailable):
            version, body = self._store.get([_KEY]).get(_KEY, (None, b""))
            now = self._clock.now()
            if _end_of(body) <= now:
                row = Row(self._version, msgspec.json.encode(_Term(now + self._term)))
                if self._store.commit([[Write(_KEY, version, row)]])[0] is True:
                    self.ends_at = now + self._term

    def release(self) -> None:
        if self.ends_at and self._clock.now() < self.ends_at:
            self._store.commit([[Write(_KEY, self._version, None)]])


def _end_of(body: bytes) -> int:
    try:
        return msgspec.json.decode(body, type=_Term).ends_at
    except msgspec.DecodeError:
        return 0
