import os
from contextlib import closing

import pytest
from hypothesis import settings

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


@pytest.fixture
def local(tmp_path):
    with closing(LocalWorld(tmp_path)) as world:
        yield world


@pytest.fixture(params=["local"])
def world(request):
    """Each runtime in turn, with the action chat/send registered."""
    world = request.getfixturevalue(request.param)
    world.action()
    return world
