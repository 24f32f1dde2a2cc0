import json

import pytest

from duetime.core.records.codec import decode
from duetime.service.ports import Row, Write


class Stored:
    """Reads and changes a record's JSON, as another release would."""

    def __init__(self, world):
        self.world = world

    def read(self, key):
        return json.loads(self.world.store.get([key])[key][1])

    def rewrite(self, key, edit):
        version, _ = self.world.store.get([key])[key]
        fields = self.read(key)
        edit(fields)
        record = decode(key, body := json.dumps(fields).encode())
        row = Row(version + 1, body, record.due, record.listings)
        assert self.world.store.commit([[Write(key, version, row)]]) == [True]


@pytest.fixture
def stored(world):
    return Stored(world)
