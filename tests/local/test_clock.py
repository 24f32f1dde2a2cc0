"""The machine's clock is wrong for a while, forward or back."""

import pytest

from duetime.core.limits import DAY, MINUTE
from tests.scenarios.schedules.driver import Driver, at

ERROR = 40 * DAY


@pytest.fixture
def report(local):
    local.action()
    local.advance()
    return Driver(local)


def for_a_second(world, error):
    world.clock.jump(error)
    world.advance("1s")
    world.clock.jump(-error)


def for_minutes(world, error):
    world.clock.jump(error)
    world.advance("10m")
    world.clock.jump(-error)


def over_a_restart(world, error):
    world.clock.jump(error)
    world.advance("5m")
    world.restart()
    world.advance("5m")
    world.clock.jump(-error)


def until_a_restart(world, error):
    for_minutes(world, error)
    world.restart()


def from_a_start_to_the_next(world, error):
    world.clock.jump(error)
    world.restart()
    world.advance("10m")
    world.clock.jump(-error)
    world.restart()


SPELLS = [for_a_second, for_minutes, over_a_restart, until_a_restart, from_a_start_to_the_next]


@pytest.mark.parametrize("wrong", SPELLS)
@pytest.mark.parametrize("error", [ERROR, -ERROR])
@pytest.mark.parametrize("missed", ["once", "skip", "delay"])
def test_a_schedule_goes_on_once_the_clock_is_right(local, report, wrong, error, missed):
    report.put(every="1m", missed=missed)
    local.advance("90s")
    wrong(local, error)
    local.advance("15s")
    local.receiver.calls.clear()
    local.advance("10m")
    assert [call.scheduled_for[:10] for call in local.receiver.calls] == ["2027-03-01"] * 10


@pytest.mark.parametrize("wrong", SPELLS)
def test_history_and_idempotency_keys_outlast_a_jump_forward(local, report, wrong):
    request = {"action": "chat/send", "idempotencyKey": "order-1"}
    job_id = local.post("/jobs", **request)["jobId"]
    local.advance("1s")
    wrong(local, ERROR)
    local.post("/jobs", **request)
    local.advance("1s")
    assert (local.job(job_id)["status"], len(local.receiver.calls)) == ("succeeded", 1)


def test_a_jump_forward_of_one_second_starts_nothing_early(local, report):
    local.post("/jobs", action="chat/send", delay="1d")
    report.put(cron="@daily")
    for_a_second(local, ERROR)
    local.advance("1m")
    assert (local.receiver.calls, report.notifications) == ([], [])


def test_a_jump_that_lasts_is_believed(local, report):
    finished = local.post("/jobs", action="chat/send")["jobId"]
    local.post("/jobs", action="chat/send", delay="1d")
    local.advance()
    local.clock.jump(ERROR)
    local.advance("5s")
    assert (len(local.receiver.calls), local.job(finished)["status"]) == (2, "succeeded")
    local.advance("61m")
    assert local.sql("SELECT 1 FROM records WHERE key LIKE ?", f"%{finished}") == []


def test_an_occurrence_that_fired_by_the_wrong_clock_does_not_fire_again(local, report):
    report.put(cron="0 9 * * *")
    for_minutes(local, 2 * DAY + 55 * MINUTE)
    local.advance("4d")
    days = [call.scheduled_for[8:10] for call in local.receiver.calls]
    assert days == ["02", "03", "01", "04"]


def test_a_clock_that_was_behind_causes_no_catch_up_and_no_miss(local, report):
    report.put(cron="@hourly", missed="all")
    for_minutes(local, -ERROR)
    local.advance("1h")
    assert (report.occurrences, report.notifications) == (["09:00"], [])


def test_a_catch_up_that_the_wrong_clock_made_does_not_block_the_schedule(local, report):
    report.put_slow(cron="@hourly", missed="all")
    for_minutes(local, 5 * DAY)
    local.action("site/build")
    report.finish()
    local.advance("1h")
    assert set(report.statuses) == {"succeeded"}


def test_a_retry_and_a_time_out_keep_their_lengths(local, report):
    local.action("site/build", completion="callback", timeoutSeconds=600, retry={"maxAttempts": 1})
    local.receiver.answers = [500]
    local.clock.jump(ERROR)
    retried = local.post("/jobs", action="chat/send", retry={"delaySeconds": 600})["jobId"]
    local.advance("5s")
    silent = local.post("/jobs", action="site/build")["jobId"]
    local.advance("5s")
    local.clock.jump(-ERROR)
    local.advance()
    local.advance("9m")
    assert [local.job(id)["status"] for id in (retried, silent)] == ["pending", "running"]
    local.advance("2m")
    assert [local.job(id)["status"] for id in (retried, silent)] == ["succeeded", "failed"]


def test_a_schedule_that_the_wrong_clock_took_past_its_end_goes_on(local, report):
    report.put(cron="@hourly", endAt=at("08:00", day=9))
    for_minutes(local, ERROR)
    local.advance()
    assert report["nextRunAt"] == at("09:00")


def test_a_clock_that_is_behind_revives_no_completed_schedule(local, report):
    report.put(every="1m", endAt=at("08:02"))
    local.advance("3m")
    for_minutes(local, -ERROR)
    assert (report["status"], report.occurrences) == ("completed", ["08:01", "08:02"])


def test_a_job_that_was_held_under_the_wrong_clock_runs_on_the_resume(local, report):
    local.receiver.answers = [500]
    report.put(cron="@daily")
    local.clock.jump(ERROR)
    local.advance("5s")
    report.post("pause")
    local.clock.jump(-ERROR)
    local.advance("1m")
    report.post("resume")
    local.advance()
    assert [call.attempt for call in local.receiver.calls] == [1, 2]
