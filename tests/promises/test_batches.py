"""The changes of a batch build on one another, and are committed one by one."""

from unittest.mock import patch

from duetime.core.errors import Unavailable
from duetime.core.rules.attempts import Outcome


def test_an_outcome_is_kept_though_a_change_that_would_have_voided_it_was_not_stored(local):
    local.action()
    local.put("/schedules/s", action="chat/send", every="1m", overlap="replace")
    job = local.post("/schedules/s/run")["jobId"]
    local.stall("1m")
    engine, commit = local.installation.engine, local.store.commit
    with patch.object(local.store, "commit", lambda c: [*commit(c[:1]), Unavailable("throttled")]):
        begun = engine.begin([f"job/default/{job}", "schedule/default/s"])
        (delivery,), unseen = begun.deliveries, begun.unseen
    assert unseen == ["schedule/default/s"]

    engine.finish([(delivery, Outcome())])
    assert local.job(job)["status"] == "succeeded"
