import pytest

from tests.worlds.local import LocalWorld


@pytest.fixture
def submit(world):
    """Makes a job of chat/send, and gives its id."""
    return lambda **fields: world.post("/jobs", **{"action": "chat/send", **fields})["jobId"]


@pytest.fixture
def submit_many(world):
    def submit_many(number, **fields):
        jobs = [{"action": "chat/send", **fields}] * number
        return [ticket["jobId"] for ticket in world.post("/jobs/batch", jobs=jobs)["items"]]

    return submit_many


@pytest.fixture
def found(world):
    """The ids of the jobs that a query lists."""
    return lambda query: [job["jobId"] for job in world.items(f"/jobs?{query}")]


@pytest.fixture
def stored(world):
    """The text of every record that the store holds, by key."""

    def stored():
        if isinstance(world, LocalWorld):
            keys = [key for (key,) in world.sql("SELECT key FROM records")]
        else:
            keys = {key for key, _ in world.table.written}
        return {key: body.decode() for key, (_, body) in world.store.get(keys).items()}

    return stored
