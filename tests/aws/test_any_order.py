"""Whatever users do, and wherever the ticks fall, every due time has a wake-up on its second."""

from random import Random

import pytest

from duetime.aws.items import DUE
from duetime.core.limits import SECOND
from tests.worlds.cloud.faults import Faults


def deed(cloud, random):
    pick, now = random.choice, cloud.clock.now()
    schedule = f"/schedules/{pick('ab')}"
    terms = {
        "action": pick(["chat/send", "chat/send", "site/build"]),
        "every": pick(["7s", "7s", "45s", "170s"]),
        "overlap": pick(["allow", "skip", "wait", "queue", "replace"]),
        "missed": pick(["once", "all", "delay"]),
        "retry": {"maxAttempts": 3, "delaySeconds": pick([5, 160, 200]), "backoff": 1},
        **pick([{}, {}, {"maxRuns": 2}, {"maxRuns": 9}, {"endAt": now + 30 * SECOND}]),
    }
    job = f"/jobs/{pick(cloud.receiver.calls).job_id if cloud.receiver.calls else 'none'}"
    return pick(
        [
            *[("PUT", schedule, terms)] * 4,
            *[("POST", f"{schedule}/{verb}") for verb in ("pause", "resume", "resume", "run")],
            ("POST", f"{schedule}/backfill", {"from": now - 60 * SECOND, "to": now - SECOND}),
            ("DELETE", schedule),
            ("POST", "/jobs", {"action": terms["action"], "delay": f"{random.randrange(240)}s"}),
            *[("POST", f"{job}/{verb}") for verb in ("cancel", "retry", "abort")],
        ]
    )


@pytest.mark.parametrize("seed", range(10))
def test_nothing_is_ever_left_overdue(cloud_with, seed):
    cloud, random = cloud_with(Faults(seed), DUETIME_SHARDS="1"), Random(seed)
    cloud.action("site/build", completion="callback", timeoutSeconds=random.choice([20, 200]))
    cloud.receiver.default = lambda _: random.choice([200, 200, 503, 400])
    for _ in range(900):
        if random.random() < 0.06:
            assert cloud.call(*deed(cloud, random)).status < 500
        cloud.advance("1s")
        first = cloud.table.first_due(lambda _: True)
        assert not first or first > DUE.spell(cloud.clock.now() + 1), cloud.now
    assert cloud.receiver.calls
