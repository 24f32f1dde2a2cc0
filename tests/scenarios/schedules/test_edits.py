"""Edits fire nothing that is past, and nothing under the old spec."""

import pytest

from tests.scenarios.schedules.driver import at


def test_moving_friday_1130_to_1100_on_thursday_fires_only_friday_at_1100(world, report):
    report.put(cron="30 11 * * FRI")
    world.stall("3d 4h")
    assert report.put(cron="0 11 * * FRI")["nextRunAt"] == at("11:00", day=5)
    world.advance("2m")
    world.stall("22h 55m")
    world.advance_to(at("11:31", day=5))
    assert world.receiver.times == [at("11:00", day=5)]
    assert report.statuses == ["succeeded"]


def test_an_edit_seconds_before_an_occurrence_replaces_it(world, report):
    report.put(cron="1 8 * * *")
    world.advance("55s")
    report.put(cron="5 1 8 * * *")
    world.advance("1m")
    assert report.delivered == ["08:01:05"]


@pytest.mark.parametrize(
    "change", [{"payload": 2}, {"every": "120 seconds"}, {"timezone": "Asia/Tokyo"}], ids=str
)
def test_an_edit_that_leaves_the_timing_alone_keeps_even_a_due_occurrence(world, report, change):
    report.put(every="2m")
    world.stall("121s")
    assert report.put(**change)["nextRunAt"] == at("08:02")
    world.advance("119s")
    assert report.occurrences == ["08:02", "08:04"]


def test_retry_reads_back_without_the_fields_that_the_action_supplies(report):
    assert report.put(every="1h", retry={"maxAttempts": 3})["retry"] == {"maxAttempts": 3}
    assert report["retry"] == {"maxAttempts": 3}


def test_a_new_interval_counts_from_the_edit(world, report):
    report.put(every="1h")
    world.stall("50m")
    assert report.put(every="30m")["nextRunAt"] == at("09:20")


def test_a_new_zone_fires_nothing_that_is_past_there(world, report):
    report.put(cron="0 9 * * *")
    assert report.put(timezone="Asia/Tokyo")["nextRunAt"] == at("00:00", day=2)


def test_an_edit_does_not_repeat_the_occurrence_that_has_just_fired(world, report):
    report.put(every="1m")
    world.advance("1m")
    report.put(every="2m", startAt=world.now)
    world.advance("2m")
    assert report.delivered == ["08:01", "08:03"]


def test_saving_an_unchanged_spec_during_a_jitter_delay_keeps_the_run(world, report):
    report.put(cron="1 8 * * *", jitterSeconds=180)
    world.advance("1m")
    (waiting,) = report.jobs("pending")
    report.put()
    world.advance("3m")
    (call,) = world.receiver.calls
    assert call.job_id == waiting["jobId"]
    assert 0 <= call.at - waiting["runAtMs"] < 1000


def test_a_waiting_retry_runs_under_the_new_action_and_payload(world, report):
    world.action("chat/post")
    world.receiver.answers = [500]
    report.put(every="1m", payload="old")
    world.advance("1m")
    report.put(action="chat/post", payload="new")
    world.advance("10s")
    first, second = world.receiver.calls
    assert (second.job_id, second.action, second.payload) == (first.job_id, "chat/post", "new")


def test_a_queued_job_runs_with_the_new_payload_however_large(world, report):
    report.put_slow(every="1m", overlap="queue", payload="a" * 100_000)
    world.advance("2m")
    report.put(payload="b" * 100_000)
    report.finish()
    assert [call.payload for call in world.receiver.calls] == ["a" * 100_000, "b" * 100_000]


def test_raising_max_runs_revives_a_schedule_from_now(world, report):
    report.put(every="1m", maxRuns=1)
    world.advance("150s")
    assert report.put(maxRuns=2)["status"] == "active"
    world.advance("2m")
    assert report.delivered == ["08:01", "08:03"]


def test_an_end_moved_before_the_next_occurrence_stops_it(world, report):
    report.put(every="1m")
    world.advance("55s")
    assert report.put(endAt=world.now)["status"] == "completed"
    world.advance("1m")
    assert report.jobs() == []


def test_a_cron_whose_year_has_passed_can_be_saved_again(world, report):
    report.put(cron="cron(1 8 1 3 ? 2027)")
    world.advance("2m")
    assert report.put(payload=1)["status"] == "completed"
