import pytest

from tests.console.tab import signed_in


@pytest.fixture
def tab(world):
    """The operator's."""
    return signed_in(world)


@pytest.fixture
def here(local):
    """The operator's tab on the local runtime alone, for what no store has a say in."""
    local.action()
    return signed_in(local)
