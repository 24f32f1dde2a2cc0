"""What a server does besides running jobs: removing what has expired, and following its clock."""

from duetime.core.limits import CLOCK_TOLERANCE, SECOND
from duetime.local.clock_watch import ClockWatch
from duetime.local.sqlite import SqliteStore
from duetime.service.engine.maintenance.rewinding import rewind
from duetime.service.runtime import Runtime

_PURGE_BATCH = 200
_PURGE_INTERVAL = 10 * SECOND


class Housekeeping:
    def __init__(self, runtime: Runtime, store: SqliteStore, watch: ClockWatch) -> None:
        self.has_more = False
        self._runtime = runtime
        self._store = store
        self._watch = watch
        self._purged_at = self._noted_at = 0

    def expiry_time(self) -> int:
        """Records expire by the settled time, unless the disk is full and room is needed now."""
        return self._runtime.clock.now() if self._store.full else self._watch.settled_time()

    def run(self) -> None:
        now = self._runtime.clock.now()
        if set_back := self._watch.set_back:
            with self._store.together():
                rewind(self._runtime, set_back)
            self._watch.set_back = None
        if self.has_more or abs(now - self._purged_at) >= _PURGE_INTERVAL:
            self._purged_at, self.has_more = now, False
            self.has_more = self._store.purge(self.expiry_time(), _PURGE_BATCH) == _PURGE_BATCH
            self._store.shrink_log()
        if abs(now - self._noted_at) >= CLOCK_TOLERANCE / 2:
            self._noted_at = now
            self._store.note_time(now, self._watch.settled_time())
