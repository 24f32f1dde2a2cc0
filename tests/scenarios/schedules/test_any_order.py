"""The promises hold whatever users, targets and outages do, in seeded random order."""

from random import Random

import pytest

from duetime.core.times import to_iso


def deeds(world, report, random):
    def edit():
        report.put(
            every=random.choice(["20s", "20s", "45s"]),
            overlap=random.choice(["skip", "wait", "queue", "replace"]),
            missed=random.choice(["once", "all", "skip", "delay"]),
            jitterSeconds=random.choice([0, 0, 30]),
            maxFailureBeforePause=random.choice([None, 2]),
            payload=random.random(),
        )

    def tell(verb):
        if world.receiver.calls:
            world.report(random.choice(world.receiver.calls[-2:]), verb)

    def alter(status, verb):
        if jobs := report.jobs(status):
            world.call("POST", f"/jobs/{random.choice(jobs)['jobId']}/{verb}")

    return [
        *[lambda: world.advance(random.choice(["1s", "10s", "30s"]))] * 6,
        *[lambda: tell("complete"), lambda: tell("fail"), lambda: report.post("resume"), edit] * 2,
        lambda: report.post("pause"),
        lambda: report.post("run"),
        lambda: report.backfill(to_iso(world.clock.now() - 45_000), world.now),
        lambda: alter("pending", "cancel"),
        lambda: alter("running", "abort"),
        lambda: alter("failed", "retry"),
        lambda: world.stall("70s"),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_jobs_never_overlap_use_an_old_spec_or_get_stuck(world, report, caplog, seed):
    random, up_to_date = Random(seed), set()
    world.receiver.default = lambda call: up_to_date.add(call.payload == report.spec["payload"])
    report.put_slow(every="20s", payload=0, retry={"maxAttempts": 2, "delaySeconds": 25})
    for deed in random.choices(deeds(world, report, random), k=100):
        deed()
        assert len(world.get("/jobs?scheduleId=report&status=running")["items"]) <= 1

    world.action("site/build")
    report.put(endAt=world.now, maxFailureBeforePause=None, enabled=True)
    for job in report.jobs("running"):
        world.post(f"/jobs/{job['jobId']}/abort")
    world.advance("5m")
    assert {"pending", "running"}.isdisjoint(report.statuses)
    assert up_to_date == {True}
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []
