"""Sits on both stores: tells of each commit once it is durable, and makes one of them go wrong."""

from contextlib import ExitStack
from typing import NamedTuple
from unittest.mock import patch

from duetime.aws.dynamodb import DynamoStore
from duetime.core.errors import Unavailable
from duetime.local.sqlite import SqliteStore
from tests.worlds.receiver import Crash


class Fault(NamedTuple):
    """A crash, an outage or a rival, at the commit or read that comes after `spare` others."""

    kind: str
    moment: str
    spare: int
    command: tuple | None


class FaultInjector(ExitStack):
    def __init__(self, stored, rival, note_fault):
        super().__init__()
        self.fault = None
        self.commits = 0
        self._stored, self._rival, self._note_fault = stored, rival, note_fault
        self._watch_reads(DynamoStore)
        self._watch_reads(SqliteStore)
        self._watch_dynamodb(DynamoStore.commit)
        self._watch_sqlite(SqliteStore.commit, SqliteStore._query)

    def _watch_reads(self, kind):
        def read(store, keys, get=kind.get):
            found = get(store, keys)
            # A request's tenant is read before its body, which a request inside it would replace.
            if any(not key.startswith(("tenant/", "heartbeat/")) for key in keys):
                self._race(store, "reading", list(keys))
            return found

        self.enter_context(patch.object(kind, "get", read))

    def _watch_dynamodb(self, commit):
        def one(store, writes):
            if writes[0].key.startswith("heartbeat/"):
                return commit(store, [writes])[0]
            self._race(store, "before", [write.key for write in writes])
            try:
                self._fail("before")
                if (verdict := commit(store, [writes])[0]) is True:
                    self._landed([writes])
            except Unavailable as outage:
                return outage
            return verdict

        def each(store, commits):
            return [one(store, writes) for writes in commits]

        self.enter_context(patch.object(DynamoStore, "commit", each))

    def _watch_sqlite(self, commit, query):
        """Here commits are durable only when their group is."""
        unsynced = []

        def staged(store, commits):
            self._race(store, "before", [write.key for writes in commits for write in writes])
            with store.together():
                verdicts = commit(store, commits)
                unsynced.extend(c for c, won in zip(commits, verdicts, strict=True) if won)
            return verdicts

        def synced(store, sql, parameters=()):
            if sql.startswith("BEGIN"):
                unsynced.clear()
            if sql != "COMMIT":
                return query(store, sql, parameters)
            self._fail("before")
            query(store, sql)
            return self._landed(unsynced)

        self.enter_context(patch.multiple(SqliteStore, commit=staged, _query=synced))

    def _landed(self, commits):
        for writes in commits:
            self.commits += 1
            self._stored(writes)
        self._fail("after")

    def _race(self, store, moment, keys):
        """On SQLite a rival stands for another process: a write lock keeps it out."""
        sqlite = isinstance(store, SqliteStore)
        if not (sqlite and store._db.in_transaction) and (fault := self._take(("rival",), moment)):
            with patch.object(store, "_grouping", False, create=True):
                self._rival(fault.command, keys)

    def _fail(self, moment):
        if fault := self._take(("crash", "outage"), moment):
            self._note_fault(fault)
            raise Crash if fault.kind == "crash" else Unavailable("the store timed out")

    def _take(self, kinds, moment):
        fault = self.fault
        if not fault or fault.kind not in kinds or fault.moment != moment:
            return None
        self.fault = fault._replace(spare=fault.spare - 1) if fault.spare else None
        return None if fault.spare else fault
