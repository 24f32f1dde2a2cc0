"""The local runtime, with its dispatcher stepped as a sandbox's is."""

import asyncio
import sqlite3
from contextlib import closing

from duetime.core.settings import Settings
from duetime.local.folder import Folder
from duetime.local.installation import Installation
from duetime.testing.stepping import run_until
from tests.worlds.receiver import Crash
from tests.worlds.world import OPERATOR_KEY, World


class LocalWorld(World):
    def __init__(self, path):
        super().__init__()
        self.folder = Folder(path)
        self.folder.create()
        self.folder.key_file.write_text(OPERATOR_KEY)
        self.environment = {"DUETIME_PUBLIC_URL": "https://duetime.example"}
        self.handlers = {}
        self.installation = None
        self.restart()

    @property
    def store(self):
        return self.installation.store

    def handle(self, event):
        return self.installation.api(event)

    def restart(self, **settings):
        self.close()
        self.environment |= settings
        made = Installation(self.folder, Settings.read(self.environment), self.clock, self.handlers)
        made.targets["http"] = self.receiver
        made.store.commit = self.contested(made.store.commit)
        self.installation = made

    def close(self):
        if self.installation:
            self.store.close()

    def sql(self, statement, *parameters):
        """Reaches into the file as another program would."""
        with closing(sqlite3.connect(self.folder.database, isolation_level=None)) as db:
            return db.execute(statement, parameters).fetchall()

    def run_until(self, instant):
        asyncio.run(self.settle(instant))

    async def settle(self, instant):
        while True:
            dispatcher = self.installation.dispatcher
            try:
                return await run_until(dispatcher, self.clock, instant)
            except Crash:
                await asyncio.gather(*dispatcher.in_flight, return_exceptions=True)
                self.restart()
