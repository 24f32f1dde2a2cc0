"""The store on SQLite: one table, in WAL mode with every commit synced."""

import heapq
import math
import shutil
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import Any

import msgspec

from duetime.core.errors import Unavailable, Unreadable
from duetime.core.records.base import ANY_FACET, FORMAT
from duetime.service.ports import IndexEntry, Listing, Row, Write

_APPLICATION_ID = int.from_bytes(b"DUET")
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS records (
        key TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, lane TEXT, due INTEGER,
        list0 TEXT, sort0 INTEGER, list1 TEXT, sort1 INTEGER, list2 TEXT, sort2 INTEGER,
        expires_at INTEGER, body BLOB NOT NULL
    );
    CREATE INDEX IF NOT EXISTS due ON records (lane, due) WHERE lane IS NOT NULL;
    CREATE INDEX IF NOT EXISTS list0 ON records (list0, sort0, key) WHERE list0 IS NOT NULL;
    CREATE INDEX IF NOT EXISTS list1 ON records (list1, sort1, key) WHERE list1 IS NOT NULL;
    CREATE INDEX IF NOT EXISTS list2 ON records (list2, sort2, key) WHERE list2 IS NOT NULL;
    CREATE INDEX IF NOT EXISTS expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
    ALTER TABLE records ADD COLUMN facet TEXT DEFAULT '{ANY_FACET}';
    CREATE INDEX facet0 ON records (list0, facet, sort0) WHERE facet IS NOT NULL;
    CREATE INDEX facet2 ON records (list2, facet, sort2)
        WHERE facet IS NOT NULL AND list2 IS NOT NULL;
    CREATE TABLE IF NOT EXISTS touched (id INTEGER PRIMARY KEY AUTOINCREMENT, lane TEXT UNIQUE);
    CREATE TABLE IF NOT EXISTS clock (id INTEGER PRIMARY KEY, last_seen INTEGER);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT}
"""
_COLUMNS = "version, lane, due, list0, sort0, list1, sort1, list2, sort2, expires_at, facet, body"
_VALUES = ", ".join("?" * 12)
_INSERT = f"INSERT INTO records ({_COLUMNS}, key) VALUES ({_VALUES}, ?)"
_UPDATE = f"UPDATE records SET ({_COLUMNS}) = ({_VALUES}) WHERE rowid = ?"
_BY_KEYS = "FROM json_each(?) AS wanted CROSS JOIN records ON records.key = wanted.value"
# Steps from each lane straight to the next, instead of reading through its entries.
_LANES = """
    WITH RECURSIVE lanes (name) AS (
        SELECT min(lane) FROM records WHERE lane >= :prefix AND lane < :prefix || '~'
        UNION ALL
        SELECT (SELECT min(lane) FROM records WHERE lane > name AND lane < :prefix || '~')
        FROM lanes WHERE name IS NOT NULL
    ) SELECT name FROM lanes WHERE name IS NOT NULL
"""
_HEADS = """
    WITH RECURSIVE lanes (name) AS (
        SELECT min(lane) FROM records WHERE lane > ?1
        UNION ALL
        SELECT (SELECT min(lane) FROM records WHERE lane > name) FROM lanes WHERE name IS NOT NULL
        LIMIT ?2
    ) SELECT name, (SELECT min(due) FROM records WHERE lane = name)
    FROM lanes WHERE name IS NOT NULL
"""
_MB = 1024 * 1024
_LOG_BYTES = 8 * _MB
# The file stops growing this far short of a full disk, as even deleting needs room for the log.
# The dispatcher may use a little more than requests may, so that accepted jobs can finish.
_RESERVE, _URGENT_RESERVE = 12 * _MB, 9 * _MB
_BEGIN = "BEGIN IMMEDIATE"
# SQLite stores a NaN as NULL, and Python binds it several times faster than None.
_NULL = math.nan
_NOWHERE = (_NULL, _NULL)


class SqliteStore:
    """For one thread at a time. Other processes may use the file alongside."""

    def __init__(self, path: Path, busy_seconds: float = 5, serving: bool = False) -> None:
        """A store that isn't the server's notes the lanes that it writes to, for the server."""
        # Whether a write has failed for lack of space since anything was last purged.
        self.full = False
        self.last_error = ""
        self._path = path
        self._serving = serving
        self._data_version = self._touched_through = 0
        self._reserve = _RESERVE
        self._grouping = False
        self._group_failed = False
        try:
            self._db = sqlite3.connect(
                path, timeout=busy_seconds, isolation_level=None, check_same_thread=False
            )
            self._open(path)
        except sqlite3.OperationalError as error:
            raise self._unavailable(error) from None
        except sqlite3.DatabaseError as error:
            raise Unreadable(f"{path} is damaged ({error}); restore it from a backup") from None

    def _open(self, path: Path) -> None:
        """Nothing is written until the file is known to be empty or ours."""
        ((application, version, tables),) = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        )
        if tables and application != _APPLICATION_ID:
            raise Unreadable(f"{path} is not a Duetime store; move it away")
        if version > FORMAT:
            raise Unreadable(f"{path} has format {version}, newer than {FORMAT}; upgrade Duetime")
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "cache_size = -32000"):
            self._db.execute(f"PRAGMA {pragma}")
        self._db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
        if version < FORMAT:
            self._upgrade()
        ((self._page_size,),) = self._db.execute("PRAGMA page_size")
        ((self._touched_through,),) = self._db.execute("SELECT coalesce(max(id), 0) FROM touched")

    def _upgrade(self) -> None:
        with self._db:
            self._db.execute(_BEGIN)
            # Another process may have done it while this one waited for the lock.
            if self._db.execute("PRAGMA user_version").fetchone()[0] < FORMAT:
                for statement in _SCHEMA.split(";"):
                    self._db.execute(statement)

    def close(self) -> None:
        self._db.close()

    def get(self, keys: Collection[str]) -> dict[str, tuple[int, bytes]]:
        rows = self._query(f"SELECT records.key, version, body {_BY_KEYS}", [_as_json(keys)])
        return {key: (version, body) for key, version, body in rows}

    def commit(self, commits: Sequence[Sequence[Write]]) -> list[bool]:
        with self.together():
            self.lock()
            keys = _as_json([write.key for writes in commits for write in writes])
            found = self._query(f"SELECT records.key, version, records.rowid {_BY_KEYS}", [keys])
            versions: dict[str, int | None] = {key: version for key, version, _ in found}
            final: dict[str, Row | None] = {}
            verdicts = []
            for writes in commits:
                verdicts.append(won := all(versions.get(key) == was for key, was, _ in writes))
                for key, _, row in writes if won else ():
                    versions[key], final[key] = row.version if row else None, row
            self._write(final, {key: rowid for key, _, rowid in found})
        return verdicts

    def lock(self) -> None:
        """Takes the write lock until the end of the group."""
        if not self._db.in_transaction:
            self._limit_growth()
            self._query(_BEGIN)

    @contextmanager
    def together(self, urgent: bool = False) -> Iterator[None]:
        """Group commit: the commits made inside share one sync, and all fail if it does.

        None of them is durable, and so none may be acknowledged, before the block has ended.
        """
        if self._grouping:
            yield
            return
        self._grouping, self._group_failed = True, False
        self._reserve = _URGENT_RESERVE if urgent else _RESERVE
        try:
            yield
            if self._group_failed:
                raise Unavailable(f"the store is unavailable ({self.last_error}); try again")
            if self._db.in_transaction:
                self._query("COMMIT")
        finally:
            self._grouping = self._group_failed = False
            self._db.rollback()

    def lanes(self, prefix: str = "") -> list[str]:
        return [name for (name,) in self._query(_LANES, {"prefix": prefix})]

    def due(self, lane: str, until: int, after: IndexEntry | None, limit: int) -> list[IndexEntry]:
        """Equal times go in the order of storing, which also keeps a burst's pages together."""
        rows = self._query(
            "SELECT due, key FROM records WHERE lane = ?1 AND due BETWEEN ?3 AND ?2 AND (due > ?3"
            " OR rowid > coalesce((SELECT rowid FROM records WHERE key = ?4), 0))"
            " ORDER BY due, rowid LIMIT ?5",
            [lane, until, *(after or (0, "")), limit],
        )
        return list(map(IndexEntry._make, rows))

    def postpone(self, key: str, until: int) -> None:
        self._query("UPDATE records SET due = ? WHERE key = ? AND lane IS NOT NULL", [until, key])

    def purge(self, now: int, limit: int) -> int:
        """Removes expired records, and says how many."""
        expired = "SELECT rowid FROM records WHERE expires_at <= ? LIMIT ?"
        self._query(f"DELETE FROM records WHERE rowid IN ({expired})", [now, limit])
        removed = int(self._query("SELECT changes()")[0][0])
        self.full = self.full and removed == limit
        return removed

    def shrink_log(self) -> None:
        """A long read makes the write-ahead log grow. A write after a checkpoint cuts it."""
        if _size(f"{self._path}-wal") > _LOG_BYTES:
            self._query("PRAGMA wal_checkpoint(PASSIVE)")
            self.note_time(*self.last_time() or (0, 0))

    def lane_heads(self, after: str, limit: int) -> list[tuple[str, int]]:
        """The next lanes by name, each with its earliest time."""
        return self._query(_HEADS, [after, limit])

    def outside_writes(self) -> list[str] | None:
        """The lanes that other processes have written to since the last call. None if no writes."""
        ((version,),) = self._query("PRAGMA data_version")
        if version == self._data_version:
            return None
        found = self._query("SELECT id, lane FROM touched WHERE id > ?", [self._touched_through])
        self._data_version = version
        self._touched_through = max((id for id, _ in found), default=self._touched_through)
        return [lane for _, lane in found]

    def note_time(self, shown: int, settled: int) -> None:
        """What the clock shows, and what it would show without its recent jumps."""
        self._query("REPLACE INTO clock VALUES (0, ?), (1, ?)", [shown, settled])

    def last_time(self) -> tuple[int, int] | None:
        times = [time for (time,) in self._query("SELECT last_seen FROM clock ORDER BY id")]
        return (times[0], times[-1]) if times else None

    def _limit_growth(self) -> None:
        ours = _size(self._path) + _size(f"{self._path}-wal")
        most = ours + shutil.disk_usage(self._path).free - self._reserve
        self._query(f"PRAGMA max_page_count = {max(most // self._page_size, 1)}")

    def _write(self, rows: dict[str, Row | None], rowids: dict[str, int]) -> None:
        inserts, updates, deletes = [], [], []
        for key, row in rows.items():
            if row is None:
                deletes.append((key,))
                continue
            version, body, due, (first, second, third), expires_at, facet = row
            places = (due or _NOWHERE) + (first or _NOWHERE) + (second or _NOWHERE)
            values = (version, *places, *(third or _NOWHERE), expires_at or _NULL, facet, body)
            if key in rowids:
                updates.append((*values, rowids[key]))
            else:
                inserts.append((*values, key))
        try:
            self._db.executemany(_INSERT, inserts)
            self._db.executemany(_UPDATE, updates)
            self._db.executemany("DELETE FROM records WHERE key = ?", deletes)
            if not self._serving:
                lanes = {(row.due[0],) for row in rows.values() if row and row.due}
                self._db.executemany("REPLACE INTO touched (lane) VALUES (?)", lanes)
        except Exception as error:
            self._group_failed = True
            raise self._unavailable(error) from error

    def _query(self, sql: str, parameters: Sequence[object] | dict[str, str] = ()) -> list[Any]:
        if self._group_failed:
            raise Unavailable(f"the store is unavailable ({self.last_error}); try again")
        writing = self._db.in_transaction or sql == _BEGIN
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            # SQLite may have rolled the group back. And a group waits for the lock only once.
            self._group_failed = writing and self._grouping
            raise self._unavailable(error) from None

    def _unavailable(self, error: Exception) -> Unavailable:
        self.full |= getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        self.last_error = str(error)
        return Unavailable(f"the store is unavailable ({error}); try again")

    # Last, because from here on `list` in the class means this method.
    def list(self, listing: Listing, after: IndexEntry | None, limit: int) -> Sequence[IndexEntry]:
        slot, names, descending, least, most, facet = listing
        order, beyond = ("DESC", "<") if descending else ("ASC", ">")
        # The cursor narrows the bounds, so that the search starts there.
        first, last = IndexEntry(least, ""), IndexEntry(most, "~")
        start = (min(after, last) if descending else max(after, first)) if after else None
        end = f"sort{slot} {'>=' if descending else '<='} ?"
        rows = f"INDEXED BY facet{slot} WHERE facet = ? AND" if facet else "WHERE"
        sql = (
            f"SELECT sort{slot}, key FROM records {rows} list{slot} = ?"
            f" AND (sort{slot}, key) {beyond} (?, ?) AND {end}"
            f" ORDER BY sort{slot} {order}, key {order} LIMIT ?"
        )
        bounds = (*(start or last), least) if descending else (*(start or first), most)
        parts = product((facet, ANY_FACET), names) if facet else product(names)
        found = [self._query(sql, [*part, *bounds, limit]) for part in parts]
        return [IndexEntry(*row) for row in islice(heapq.merge(*found, reverse=descending), limit)]


def _as_json(keys: Collection[str]) -> str:
    return msgspec.json.encode(tuple(keys)).decode()


def _size(path: Path | str) -> int:
    return Path(path).stat().st_size
