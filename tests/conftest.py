import os
from contextlib import closing
from zlib import crc32

import pytest
from hypothesis import settings

from tests.worlds.cloud.faults import Faults
from tests.worlds.cloud.template import Stack, synthesized
from tests.worlds.local import LocalWorld

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith(("AWS_", "DUETIME_", "SCHEDULED_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
)


@pytest.fixture(autouse=True)
def exact_retry_times(request, monkeypatch):
    """So that scenarios can name the second of a retry. The `spread_retries` fixture undoes it."""
    if "spread_retries" not in request.fixturenames:
        monkeypatch.setattr("duetime.core.rules.attempts.RETRY_SPREAD", 0)


@pytest.fixture
def spread_retries():
    """Retries wait up to a fifth longer, as they do outside the tests."""


@pytest.fixture
def local(tmp_path):
    with closing(LocalWorld(tmp_path)) as world:
        yield world


@pytest.fixture(scope="session")
def stack(pytestconfig):
    return Stack(synthesized(pytestconfig.cache.mkdir("template")))


@pytest.fixture
def cloud(stack, request):
    """Each test has faults of its own, the same on every run. Two shards keep ticks cheap."""
    from tests.worlds.cloud.world import CloudWorld  # moto takes a second to import.

    faults = Faults(seed=crc32(request.node.name.encode()))
    with closing(CloudWorld(stack, faults, DUETIME_SHARDS="2")) as world:
        yield world


@pytest.fixture(params=["local", "cloud"])
def world(request):
    """Each runtime in turn, with the action chat/send registered."""
    world = request.getfixturevalue(request.param)
    world.action()
    return world
