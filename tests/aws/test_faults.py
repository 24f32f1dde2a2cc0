"""One busy story in every kind of bad faults. Only lateness may differ."""

import pytest

from duetime.core.limits import MINUTE
from tests.aws.steps import submit
from tests.worlds.clock import ms
from tests.worlds.cloud.faults import Faults

# With each, whether every delivery still has to be on its second.
FAULTS = {
    "index lag": ({"index_lag": 25_000}, True),
    "double ticks": ({"double_ticks": 1}, True),
    "repeated messages": ({"repeated_messages": 1}, True),
    "failed entries": ({"failed_entries": 1}, True),
    "throttling": ({"throttling": 1}, True),
    "conflicts": ({"conflicts": 1}, True),
    "lost replies": ({"lost_replies": 1}, True),
    "lost Scheduler entries": ({"lost_entries": 1}, True),
    "no Scheduler": ({"outages": {"scheduler"}}, True),
    "long index lag": ({"index_lag": 5 * MINUTE}, False),
    "late ticks": ({"tick_delay": 4 * MINUTE}, False),
    "lost ticks": ({"lost_ticks": 0.7}, False),
    "late messages": ({"message_delay": 2 * MINUTE}, False),
    "lost messages": ({"lost_messages": 0.4}, False),
}
STORM = {
    **{name: 0.2 for faults, _ in FAULTS.values() for name in faults if faults[name] == 1},
    "lost_ticks": 0.2,
    "lost_messages": 0.2,
    "empty_pages": 0.2,
    "index_lag": MINUTE,
    "tick_delay": MINUTE,
    "message_delay": 20_000,
    "grain": 1,
    "hold_early_messages": False,
}


def story(cloud, once_set_up=lambda: None):
    """Checks the results, and gives how late each first attempt was."""
    cloud.receiver.default = lambda call: (
        503 if call.payload == "flaky" and call.attempt < 3 else 200
    )
    acme = cloud.member("acme", plan="premium")
    acme.action()
    terms = {
        "every": "20s",
        "endAt": cloud.clock.now() + 5 * MINUTE,
        "missed": "all",
        "overlap": "queue",
    }
    acme.put("/schedules/pulse", action="chat/send", billingMode="usage", **terms)
    plain = [submit(cloud, delay=delay) for delay in (0, "5s", "179s", "181s", "10m")]
    flaky = submit(cloud, payload="flaky", delay="4m")
    for delay in ("30s", "5m"):
        cloud.post(f"/jobs/{submit(cloud, delay=delay)}/cancel")
    once_set_up()
    cloud.advance("3h")

    runs = acme.items("/jobs?scheduleId=pulse")
    assert [run["status"] for run in runs] == ["succeeded"] * 15
    once = [(job_id, 1) for job_id in (*plain, *(run["jobId"] for run in runs))]
    calls = cloud.receiver.calls
    assert sorted((call.job_id, call.attempt) for call in calls) == sorted(
        [*once, (flaky, 1), (flaky, 2), (flaky, 3)]
    )
    assert acme.get("/usage")["totalCents"] == 15 * 500
    assert (cloud.queue.dead_letters, cloud.queue.stopped_chains) == ([], 0)
    lateness = [call.at - ms(call.scheduled_for) for call in calls if call.attempt == 1]
    assert min(lateness) >= 0
    return lateness


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_changes_only_lateness(cloud_with, name):
    faults, on_time = FAULTS[name]
    lateness = story(cloud_with(Faults.calm(seed=1, **faults), DUETIME_SHARDS="2"))
    assert max(lateness) == 0 or not on_time


@pytest.mark.parametrize("seed", range(12))
def test_all_faults_together_change_only_lateness(cloud_with, seed):
    cloud = cloud_with(Faults(seed, **STORM), DUETIME_SHARDS="2")
    story(cloud)
    assert cloud.faults.struck["lost_messages"]


@pytest.mark.parametrize("seed", range(4))
def test_writes_that_take_effect_unanswered_change_only_lateness(cloud_with, seed):
    cloud = cloud_with(Faults(seed), DUETIME_SHARDS="2")
    story(cloud, once_set_up=lambda: setattr(cloud.faults, "unanswered_writes", 0.2))
    assert cloud.faults.struck["unanswered_writes"]


@pytest.mark.parametrize("minutes", ["1", "2", "10"])
def test_the_interval_between_ticks_does_not_change_precision(cloud_with, minutes):
    cloud = cloud_with(Faults(), SCHEDULED_UPDATES_DISPATCH_INTERVAL_MINUTES=minutes)
    assert max(story(cloud)) == 0


def test_the_story_holds_on_real_threads(cloud_with):
    assert max(story(cloud_with(Faults.calm(), threads=True))) == 0


def test_the_same_seed_gives_the_same_run(cloud_with):
    runs = []
    for _ in range(2):
        cloud = cloud_with(Faults(7, **STORM), DUETIME_SHARDS="2")
        story(cloud)
        runs.append([(call.at, call.job_id) for call in cloud.receiver.calls])
    assert runs[0] == runs[1]
