"""On AWS a worker trusts what it has read for a second, so some edits answer only after that."""

import pytest

PLAN = {"maxWorks": 1, "cadences": ["daily"], "usagePriceCents": 1}


@pytest.mark.parametrize(
    ("request_", "waits"),
    [
        (("PATCH", "/actions/chat/send", {"timeoutSeconds": 5}), True),
        (("POST", "/actions/chat/send/rotate-secret"), True),
        (("PUT", "/plans/free", PLAN), True),
        (("PUT", "/tenants/acme", {"plan": "free"}), True),
        (("DELETE", "/tenants/acme"), True),
        (("PATCH", "/actions/chat/send", {}), False),
        (("PATCH", "/schedules/s", {"every": "2h"}), False),
        (("PUT", "/tenants/new"), False),
    ],
)
def test_only_an_edit_that_workers_must_see_waits(cloud, request_, waits):
    cloud.action()
    cloud.put("/schedules/s", action="chat/send", every="1h")
    cloud.put("/tenants/acme")
    before = cloud.clock.monotonic()
    assert cloud.call(*request_).status == 200
    assert (cloud.clock.monotonic() - before > 1000) == waits
