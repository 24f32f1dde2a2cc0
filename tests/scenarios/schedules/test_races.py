"""Rival changes, forced between a change's reads and its commit, and restarts."""

from tests.scenarios.schedules.driver import at
from tests.worlds.receiver import Crash


def test_concurrent_puts_of_one_id_leave_one_schedule_and_one_run(world, report):
    world.before_commit(report.put, "schedule/")
    report.put(every="1m")
    world.advance("1m")
    assert (len(world.items("/schedules")), report.delivered) == (1, ["08:01"])


def test_a_pause_beats_the_firing_that_it_races(world, report):
    report.put(every="1m")
    world.before_commit(lambda: report.post("pause"), "job/")
    world.advance("2m")
    assert (report.delivered, report.statuses) == ([], ["skipped"])


def test_a_delete_beats_the_firing_that_it_races(world, report):
    report.put(every="1m")
    world.before_commit(report.delete, "job/")
    world.advance("2m")
    assert (report.delivered, report.statuses) == ([], ["skipped"])


def test_a_firing_that_races_an_edit_takes_the_new_payload(world, report):
    report.put(every="1m", payload="old")
    world.before_commit(lambda: report.put(payload="new"), "job/")
    world.advance("61s")
    assert [call.payload for call in world.receiver.calls] == ["new"]


def test_a_pause_beats_the_start_of_a_retry(world, report):
    world.receiver.answers = [500]
    report.put(every="1m")
    world.advance("69s")
    world.before_commit(lambda: report.post("pause"), "job/")
    world.advance("30s")
    assert (report.delivered, report.statuses) == (["08:01"], ["pending"])


def test_an_edit_that_races_a_firing_does_not_bring_the_occurrence_back(world, report):
    report.put(every="1m")
    world.stall("1m")
    world.before_commit(world.advance, "schedule/")
    report.put(payload="new")
    world.advance("1m")
    assert report.occurrences == ["08:01", "08:02"]


def test_racing_manual_runs_do_not_overlap(world, report):
    report.put_slow(every="1h")
    world.before_commit(lambda: report.post("run"), "job/")
    assert report.post("run")["status"] == "skipped"
    world.advance("1s")
    assert len(report.delivered) == 1


def test_a_pause_during_a_delivery_outlasts_its_result(world, report):
    world.receiver.answers = [lambda call: report.post("pause") and 200]
    report.put(every="1m")
    world.advance("2m")
    assert (report["status"], report.statuses) == ("paused", ["succeeded"])


def test_a_restart_at_each_step_changes_nothing(world, report):
    world.receiver.answers = [500]
    report.put(every="40s")
    for _ in range(4):
        world.advance("21s")
        world.restart()
    assert report.delivered == ["08:00:40", "08:00:50", "08:01:20"]


def test_a_crash_in_a_backfill_repeats_that_job_and_keeps_the_order(world, report):
    world.receiver.answers = [200, Crash]
    report.put(cron="@hourly")
    report.backfill(at("05:00"), at("07:00"))
    world.advance("3m")
    assert report.occurrences == ["05:00", "06:00", "06:00", "07:00"]


def test_a_clock_that_goes_back_repeats_no_occurrence(local, local_report):
    local_report.put(cron="* * * * *")
    local.advance("70s")
    local.clock.ms -= 30_000
    local_report.post("pause")
    local_report.post("resume")
    local.advance_to(at("08:02"))
    assert local_report.occurrences == ["08:01", "08:02"]
