"""Schedules that release 0.1.0 left in the middle of things. Never regenerate format_1/.

Each store has the action chat/send and, but for `rates`, the schedule `report`, of every minute.
"""

from collections import Counter
from pathlib import Path

import pytest

from tests.promises import stores
from tests.scenarios.schedules.driver import PATH, Driver, at


@pytest.fixture(params=["local", "cloud"])
def world(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def report(world):
    return Driver(world)


def load(world, name):
    calls = stores.load(world, Path(__file__).with_name("format_1") / f"{name}.json.gz")
    world.action()  # From here on a delivery needs no callback.
    return calls


def test_a_backfill_with_unwritten_runs_goes_on_in_order(world, report):
    load(world, "mid_backfill")
    written = report.jobs()
    assert len(written) < 60
    cancelled = world.post(f"/jobs/{written[5]['jobId']}/cancel")
    world.advance("3m")
    expected = [f"{7 + n // 60:02}:{n % 60:02}" for n in range(2, 62)]
    expected.remove(cancelled["scheduledFor"][11:16])
    assert report.occurrences == expected
    assert stores.keys(world, "backlog/") == []


def test_a_queue_behind_a_callback_goes_on_with_the_report(world, report):
    (call,) = load(world, "mid_callback")
    world.advance("2m")
    assert report.statuses == ["running", "pending", "pending", "pending"]
    assert world.report(call, "complete").data["status"] == "succeeded"
    world.advance("1s")
    assert report.occurrences == ["08:03", "08:04", "08:05"]


def test_manual_runs_go_on_in_a_pause_and_held_runs_wait_for_the_resume(world, report):
    load(world, "paused_with_manual_runs")
    world.advance("3m")
    assert [job["hold"] for job in report.jobs("pending")] == ["paused", "paused"]
    assert report.occurrences == ["08:04", "08:04"]
    report.post("resume")
    world.advance("1s")
    assert report.occurrences[2:] == ["08:03", "08:04"]


def test_a_retry_that_a_pause_holds_stays_held_beside_a_manual_run(world, report):
    load(world, "paused_with_retry")
    world.advance("15m")
    assert "08:02" not in report.occurrences
    report.post("resume")
    world.advance("1s")
    assert report.statuses == ["succeeded"] * 4


def test_many_runs_alongside_each_other_all_finish_and_are_counted_out(world, report):
    load(world, "allow")
    world.advance("61m")
    assert report.statuses == ["succeeded"] * 20
    report.put(every="1m", overlap="skip", maxRuns=21)
    world.advance("1m")
    assert report.statuses == ["succeeded"] * 21


def test_a_delete_that_was_half_done_is_finished(world, report):
    load(world, "half_deleted")
    assert world.call("GET", PATH).status == 404
    world.advance("2m")
    assert (report.statuses, report.delivered) == (["cancelled"] * 60, [])
    assert stores.keys(world, "schedule/") == stores.keys(world, "backlog/") == []


def test_a_replacement_that_was_half_done_is_finished(world, report):
    load(world, "half_replaced")
    world.advance("2m")
    assert Counter(report.statuses) == {"cancelled": 60, "succeeded": 1}


def test_a_rate_of_days_keeps_its_wall_time_over_a_change_of_the_clocks(world):
    """In New York they change on the 14th. `rate(24 hours)` was elapsed time then, too."""
    load(world, "rates")
    world.stall("12d6h")
    world.advance("2m")
    next_runs = [each["nextRunAt"] for each in world.items("/schedules")]
    daily, weekly, monthly = at("13:00", day=14), at("13:00", day=20), "2027-04-13T13:00:00Z"
    assert next_runs == [*[daily] * 4, weekly, monthly, at("14:00", day=14)]


def test_three_thousand_unfinished_jobs_run_in_order(local):
    load(local, "three_thousand")
    local.advance()
    times = [call.scheduled_for for call in local.receiver.calls]
    assert (len(set(times)), times) == (3000, sorted(times))
