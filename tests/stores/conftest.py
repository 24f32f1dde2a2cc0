from contextlib import closing

import pytest

from duetime.aws.dynamodb import DynamoStore
from duetime.local.sqlite import SqliteStore
from tests.worlds.clock import SteppedClock
from tests.worlds.cloud.wire import on_moto


@pytest.fixture
def sqlite(tmp_path):
    with closing(SqliteStore(tmp_path / "store.sqlite")) as store:
        yield store


@pytest.fixture
def moto(stack):
    with on_moto(stack):
        yield DynamoStore(stack.one("DynamoDB::Table")["Ref"], 3, SteppedClock())


@pytest.fixture
def stormy(cloud):
    """The simulated table, with a fault in most requests."""
    faults = cloud.faults
    faults.index_lag = 0
    faults.throttling = faults.conflicts = faults.lost_replies = faults.empty_pages = 0.5
    cloud.account.caller = "admin_api"
    return cloud.store


@pytest.fixture(params=["sqlite", "moto", "stormy"])
def store(request):
    return request.getfixturevalue(request.param)
