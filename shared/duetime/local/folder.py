"""The `.duetime` folder: the store, the operator key, and a server's settings and lock."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from duetime.core.errors import Conflict, Invalid, NotFound, Unavailable
from duetime.core.ids import random_id
from duetime.core.settings import Settings
from duetime.local.sqlite import SqliteStore

log = logging.getLogger("duetime")

_SHORTEST_KEY = 16


@dataclass(frozen=True)
class Folder:
    root: Path

    @property
    def home(self) -> Path:
        return self.root / ".duetime"

    @property
    def database(self) -> Path:
        return self.home / "schedule.sqlite"

    @property
    def key_file(self) -> Path:
        return self.home / "api-key"

    @property
    def settings_file(self) -> Path:
        return self.home / "settings.json"

    def create(self) -> None:
        """Makes what is missing, and leaves the rest as it is."""
        with _writing(self.home):
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.home.chmod(0o700)
        _write_once(self.home / ".gitignore", "*\n")
        _write_once(self.database, "")
        self.open().close()

    def open(self, busy_seconds: float = 5, serving: bool = False) -> SqliteStore:
        if not self.database.is_file():
            raise NotFound(
                f"there is no Duetime store in {self.root.resolve()}; make one with "
                "`duetime init` or `duetime serve`, or give --path or --url",
                code="NO_STORE",
            )
        return SqliteStore(self.database, busy_seconds, serving)

    def operator_key(self) -> str:
        key, source = os.environ.get("DUETIME_API_KEY", "").strip(), "DUETIME_API_KEY"
        if not key:
            _write_once(self.key_file, f"dt_{random_id(48)}\n")
            key, source = self.key_file.read_text("utf-8-sig").strip(), str(self.key_file)
        if len(key) < _SHORTEST_KEY:
            raise Invalid(
                f"{source} has {len(key)} characters; a key needs {_SHORTEST_KEY} or more"
            )
        return key

    def remember(self, settings: Settings) -> None:
        """So that commands on the folder follow a running server's settings."""
        text, file = settings.model_dump_json(), self.settings_file
        if file.exists() and file.read_bytes() == text.encode():
            return
        file.unlink(missing_ok=True)
        try:
            _write_once(file, text)
        except Unavailable as error:
            # On a full disk the server has to start all the same, since it is what frees space.
            log.warning("commands on this folder will use their own settings: %s", error.message)

    def settings(self) -> Settings:
        if self.settings_file.exists() and self.served():
            return Settings.model_validate_json(self.settings_file.read_bytes())
        return Settings.read(os.environ)

    def lock(self) -> BaseFileLock:
        """The system frees it when its process dies, however that happens."""
        lock = self._lock()
        with _writing(self.home):
            try:
                # `served` takes it for an instant, and must not be mistaken for a server.
                lock.acquire(timeout=0.3)
            except Timeout:
                raise Conflict(
                    f"another `duetime serve` is running on {self.root.resolve()}; "
                    "stop it, or give another --path"
                ) from None
        return lock

    def served(self) -> bool:
        try:
            with self._lock().acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _lock(self) -> BaseFileLock:
        return FileLock(self.home / "serve.lock", mode=0o600)


def _write_once(path: Path, text: str) -> None:
    """The file appears whole or not at all, so a full disk leaves no empty key behind."""
    if path.exists():
        return
    with _writing(path):
        if not text:
            path.touch(mode=0o600)  # Never replaced, as another process may have just opened it.
            return
        draft = path.with_name(f"{path.name}.{os.getpid()}.new")
        try:
            draft.touch(mode=0o600)
            draft.write_text(text)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"can't write {path}: {error.strerror}; put that right, or give another --path"
        ) from None
