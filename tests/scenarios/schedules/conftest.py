import pytest

from tests.scenarios.schedules.driver import Driver


@pytest.fixture
def report(world):
    """The schedule `report` on each runtime. It exists once a scenario has called `put`."""
    return Driver(world)


@pytest.fixture
def local_report(local):
    """For the scenarios that need too many jobs for the simulated cloud."""
    local.action()
    return Driver(local)
