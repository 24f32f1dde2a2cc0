"""PROMISES_SCALE=8 makes these eight times as long, and PROMISES_SEED picks other stories."""

import os

import pytest

SCALE = int(os.environ.get("PROMISES_SCALE", "1"))
EVENTFUL = {"crashes", "outages", "races", "repeats", "reports", "ledger entries", "jobs skipped"}
EVENTFUL |= {"jobs parked", "starts under limits"}


@pytest.mark.parametrize(("runtime", "runs"), [("local", 60), ("cloud", 40)])
def test_the_promises_hold_whatever_happens(request, explore, runtime, runs):
    seen = explore(request.getfixturevalue(f"make_{runtime}"), runs * SCALE)
    print(dict(sorted(seen.items())))
    assert set(+seen) >= EVENTFUL
