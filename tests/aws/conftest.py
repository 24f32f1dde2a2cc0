from contextlib import ExitStack, closing

import pytest

from tests.worlds.cloud.concurrent import ConcurrentCloud
from tests.worlds.cloud.faults import Faults
from tests.worlds.cloud.world import CloudWorld


@pytest.fixture
def cloud_with(stack):
    """Makes the test's one cloud, with the stack's own shards and the action chat/send."""
    with ExitStack() as exits:

        def make(faults, **options):
            world = exits.enter_context(closing(CloudWorld(stack, faults, **options)))
            world.action()
            return world

        yield make


@pytest.fixture
def calm(cloud_with):
    return cloud_with(Faults.calm())


@pytest.fixture
def limited(stack, spread_retries):
    """A new account with the default stack, where things take time and happen at once."""
    with closing(ConcurrentCloud(stack, Faults.usual())) as world:
        world.action()
        yield world
