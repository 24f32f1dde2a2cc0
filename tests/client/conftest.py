import pytest

from duetime import Client
from duetime.client.transport import InProcess


@pytest.fixture
def pauses(monkeypatch):
    """The client's sleeps, which are recorded and not taken."""
    taken = []
    monkeypatch.setattr("duetime.client.connection.time", type("T", (), {"sleep": taken.append}))
    return taken


@pytest.fixture
def client(world, pauses):
    return Client(key=world.key, transport=InProcess(world.handle, lambda: None))
