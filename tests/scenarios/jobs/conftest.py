import pytest


@pytest.fixture
def submit(world):
    """Makes a job of chat/send, and gives its id."""
    return lambda **fields: world.post("/jobs", action="chat/send", **fields)["jobId"]
