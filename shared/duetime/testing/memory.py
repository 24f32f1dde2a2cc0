"""A folder and a store that exist only in memory."""

from pathlib import Path

from duetime.local.folder import Folder
from duetime.local.sqlite import SqliteStore


class MemoryStore(SqliteStore):
    """It has no file, so it has no log to shrink and no disk to fill."""

    def shrink_log(self) -> None:
        pass

    def _limit_growth(self) -> None:
        pass


class MemoryFolder(Folder):
    def open(self, busy_seconds: float = 5, serving: bool = False) -> SqliteStore:
        return MemoryStore(Path(":memory:"), busy_seconds, serving)

    def operator_key(self) -> str:
        return "the-key-of-a-sandbox"
