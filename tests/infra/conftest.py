import pytest

from infra.app import template
from tests.infra.stacks import EVERY_OPTION, Template


@pytest.fixture(scope="session")
def plain():
    """The stack that a first deploy makes."""
    return Template(template())


@pytest.fixture(scope="session")
def full():
    """Another stage, with every option in use."""
    return Template(template(**EVERY_OPTION))
