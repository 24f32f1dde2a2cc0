import pytest
from aws_cdk import App, Stack

from infra.app import NO_BUNDLING, template
from tests.infra.stacks import EVERY_OPTION, Template


@pytest.fixture(scope="session")
def plain():
    """The stack that a first deploy makes."""
    return Template(template())


@pytest.fixture(scope="session")
def full():
    """Another stage, with every option in use."""
    return Template(template(**EVERY_OPTION))


@pytest.fixture
def shop(tmp_path):
    """A user's own empty stack."""
    return Stack(App(outdir=str(tmp_path), context=NO_BUNDLING), "Shop")
