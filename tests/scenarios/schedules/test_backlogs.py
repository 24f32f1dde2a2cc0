"""A backlog costs the same for each run at any length, and its jobs are ordinary ones."""

from duetime.core.errors import Unavailable
from duetime.core.limits import MINUTE
from duetime.core.times import to_iso
from tests.scenarios.schedules.driver import Driver


def backfill(report, count):
    now = report.world.clock.now()
    tickets = report.backfill(to_iso(now - count * MINUTE), to_iso(now - MINUTE))["items"]
    return [ticket["jobId"] for ticket in tickets]


def test_a_run_of_a_long_backfill_writes_hardly_more_than_one_of_a_short_one(cloud):
    cloud.action()
    report, bill = Driver(cloud), cloud.account.bill
    report.put(cron="* * * * *", enabled=False)

    def write_units_a_run(count):
        before, done = bill["write units"], len(cloud.receiver.calls) + count
        backfill(report, count)
        while len(cloud.receiver.calls) < done:
            cloud.advance("1m")
        return (bill["write units"] - before) / count

    short, long = write_units_a_run(100), write_units_a_run(1000)
    print(f"write units a run: {short:.1f} in a backfill of 100, {long:.1f} in one of 1,000")
    assert long < short * 1.3


def test_each_job_of_a_backfill_can_be_read_and_cancelled_as_soon_as_it_is_named(world, report):
    report.put(cron="* * * * *", enabled=False)
    ids = backfill(report, 70)
    assert [world.job(id)["hold"] for id in (ids[0], ids[1], ids[-1])] == [None, "queued", "queued"]
    for id in (cancelled := [ids[0], *ids[10:60], ids[-1]]):
        world.post(f"/jobs/{id}/cancel")
    world.advance("3m")
    assert [call.job_id for call in world.receiver.calls] == [i for i in ids if i not in cancelled]


def test_a_backfill_that_an_outage_left_half_written_is_finished_by_the_engine(world, report):
    def outage():
        raise Unavailable("the store is unavailable")

    report.put_slow(cron="* * * * *", enabled=False)
    world.before_commit(lambda: None, touching="backlog/")
    world.before_commit(outage, touching="backlog/")
    ids = backfill(report, 100)
    assert len(report.jobs()) < 100
    world.post(f"/jobs/{ids[1]}/cancel")
    world.advance("1s")
    world.post(f"/jobs/{ids[-1]}/cancel")
    assert report.statuses == ["running", "cancelled", *["pending"] * 97, "cancelled"]
