"""What becomes of the occurrences that fall in an outage."""

import pytest

from tests.scenarios.schedules.driver import at


def outage(world, duration):
    """Ends once even a runtime that has lost its wake-ups has looked again."""
    world.stall(duration)
    world.advance("1m")


def test_after_hundreds_of_misses_the_latest_runs_and_the_schedule_carries_on(world, report):
    report.put(cron="*/3 * * * *")
    outage(world, "15h")
    world.advance("2m")
    assert report.occurrences == ["23:00", "23:03"]
    assert report.delivered[-1] == "23:03"
    (skipped,) = report.jobs("skipped")
    assert skipped["skippedCount"] == 299
    assert f"299 occurrences from {at('08:03')} on were missed" in skipped["error"]
    assert report.notifications == ["occurrences_missed"]


@pytest.mark.parametrize(
    ("pattern", "count"), [({"every": "5m"}, "105,119 "), ({"cron": "*/5 * * * *"}, "more than")]
)
def test_a_years_misses_are_counted_or_said_to_be_capped(world, report, pattern, count):
    report.put(**pattern)
    outage(world, "365d")
    assert report.occurrences == ["08:00"]
    assert report.jobs("skipped")[0]["error"].startswith(count)


@pytest.mark.parametrize("missed", ["once", "all", "skip", "delay"])
def test_lateness_within_the_grace_is_no_miss(world, report, missed):
    report.put(every="10m", missed=missed)
    outage(world, "13m")
    assert report.statuses == ["succeeded"]
    assert (report["nextRunAt"], report.notifications) == (at("08:20"), [])


def test_once_runs_a_lone_occurrence_however_late(world, report):
    report.put(every="1h")
    outage(world, "110m")
    assert (report.occurrences, report.statuses) == (["09:00"], ["succeeded"])


@pytest.mark.parametrize("overlap", ["skip", "wait", "replace", "allow"])
def test_all_runs_each_in_order_and_live_ones_queue_behind(world, report, overlap):
    report.put_slow(every="3m", missed="all", overlap=overlap)
    outage(world, "6m")
    world.advance("2m")
    assert report.occurrences == ["08:03"]
    report.finish()
    assert report.occurrences == ["08:03", "08:06"]
    report.finish()
    assert report.occurrences == ["08:03", "08:06", "08:09"]


def test_all_runs_the_latest_thousand(local, local_report):
    local_report.put(every="1m", missed="all")
    local.stall("1005m")
    local.advance()
    times = [call.scheduled_for for call in local.receiver.calls]
    assert (times[0], len(set(times)), times) == (at("08:06"), 1000, sorted(times))
    assert [job["skippedCount"] for job in local_report.jobs("skipped")] == [5]


def test_a_catch_up_too_big_for_one_commit_loses_no_job(world, report):
    report.put_slow(every="5m", missed="all")
    outage(world, "505m")
    assert report.statuses == ["running"] + ["pending"] * 100


def test_catch_up_stops_at_max_runs(world, report):
    report.put(every="5m", missed="all", maxRuns=2)
    outage(world, "20m")
    assert (report.occurrences, report["status"]) == (["08:05", "08:10"], "completed")
    assert (report.jobs("skipped"), report.notifications) == ([], [])


def test_a_job_that_awaits_a_retry_gives_way_to_a_catch_up(world, report):
    world.receiver.answers = [500]
    report.put(every="3m", missed="all", retry={"delaySeconds": 3600})
    world.advance("3m")
    outage(world, "6m")
    assert report.statuses == ["failed", "succeeded", "succeeded"]


def test_skip_runs_the_latest_if_it_is_within_the_grace(world, report):
    report.put(every="10m", missed="skip")
    outage(world, "32m")
    assert report.occurrences == ["08:30"]
    assert report.jobs("skipped")[0]["skippedCount"] == 2


@pytest.mark.parametrize(("stall", "count"), [("12m", 1), ("32m", 3)])
def test_skip_runs_nothing_that_is_later_than_the_grace(world, report, stall, count):
    report.put(every="10m", missed="skip", graceSeconds=60)
    outage(world, stall)
    assert [job["skippedCount"] for job in report.jobs()] == [count]
    assert (report.delivered, report["status"]) == ([], "active")


def test_the_default_grace_outlasts_a_slow_tick(local, local_report):
    assert local_report.put(every="1h")["graceSeconds"] == 300
    local.restart(SCHEDULED_UPDATES_DISPATCH_INTERVAL_MINUTES="10")
    assert local_report["graceSeconds"] == 720


def test_delay_runs_the_latest_and_counts_on_from_then(world, report):
    report.put(every="3m", missed="delay")
    outage(world, "7m")
    report.put()
    world.advance("3m")
    late, following = world.receiver.calls
    assert (late.scheduled_for, following.at - late.at) == (at("08:06"), 180_000)


def test_a_cadence_over_a_day_late_counts_on_from_that_run(world, report):
    report.put(cadence="weekly")
    outage(world, "8d 1m")
    (late,) = world.receiver.times
    assert report["nextRunAt"] == late.replace("03-09", "03-16")


@pytest.mark.parametrize(
    ("pattern", "stall"), [({"cadence": "weekly"}, "7d 23h"), ({"every": "168h"}, "9d 1h")]
)
def test_other_late_runs_keep_the_anchor(world, report, pattern, stall):
    report.put(**pattern)
    outage(world, stall)
    assert report.occurrences == ["08:00"]
    assert report["nextRunAt"] == at("08:00", day=15)


@pytest.mark.parametrize("deed", ["paused", "edited", "deleted"])
def test_occurrences_that_a_change_overtakes_leave_a_record(world, report, deed):
    report.put(cron="* * * * *")
    world.stall("2d")
    changes = {"paused": {"enabled": False}, "edited": {"cron": "@weekly"}}
    report.put(**changes[deed]) if deed in changes else report.delete()
    world.advance("1m")
    (job,) = report.jobs()
    assert job["error"].startswith("more than 1,000 occurrences")
    assert (deed in job["error"], job["status"], report.delivered) == (True, "skipped", [])
