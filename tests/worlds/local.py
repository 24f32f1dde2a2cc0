"""The local runtime, with its dispatcher turned by hand."""

import asyncio

from duetime.core.settings import Settings
from duetime.local.folder import Folder
from duetime.local.server import Installation
from tests.worlds.receiver import Crash
from tests.worlds.world import OPERATOR_KEY, World


class LocalWorld(World):
    def __init__(self, path):
        super().__init__()
        self.folder = Folder(path)
        self.folder.create()
        self.folder.key_file.write_text(OPERATOR_KEY)
        self.environment = {"DUETIME_PUBLIC_URL": "https://duetime.example"}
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
        made = Installation(self.folder, Settings.read(self.environment), self.clock, {})
        made.targets["http"] = self.receiver
        made.store.commit = self.contested(made.store.commit)
        self.installation = made

    def close(self):
        if self.installation:
            self.store.close()

    def run_until(self, instant):
        asyncio.run(self._run_until(instant))

    async def _run_until(self, instant):
        while True:
            dispatcher = self.installation.dispatcher
            try:
                dispatcher.turn()
                await asyncio.gather(*dispatcher.in_flight)
            except Crash:
                await asyncio.gather(*dispatcher.in_flight, return_exceptions=True)
                self.restart()
                continue
            upcoming = dispatcher.next_turn()
            if upcoming > self.clock.ms >= instant:
                return
            self.clock.ms = max(self.clock.ms, min(upcoming, instant))
