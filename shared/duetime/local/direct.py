"""A folder's API inside the caller's own process, whether or not a server is up."""

from collections.abc import Sequence

from duetime.api.app import Api
from duetime.api.routes import ROUTES
from duetime.core.ids import random_id
from duetime.local.folder import Folder
from duetime.service.ports import Wakeup, Written
from duetime.service.runtime import Runtime


class NullWakeups:
    """Sends no wake-ups: a server notices writes to its file by itself."""

    lookahead = 0

    def __init__(self, folder: Folder) -> None:
        self.dispatching = folder.served

    def noticed(self, writes: Sequence[Written]) -> None:
        pass

    def send(self, wakeups: Sequence[Wakeup]) -> None:
        pass


class DirectApi(Api):
    """Whoever can open the file is its operator, and is handed a key that lasts for this object."""

    def __init__(self, folder: Folder) -> None:
        self.store = folder.open()
        self.key = random_id(48)
        runtime = Runtime(self.store, NullWakeups(folder), folder.settings(), private_targets=True)
        super().__init__(runtime, ROUTES, lambda: self.key)
