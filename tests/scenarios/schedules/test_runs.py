"""Manual runs and backfills."""

import pytest

from tests.scenarios.schedules.driver import PATH, at


def test_a_manual_run_is_at_once_and_leaves_the_schedule_alone(world, report):
    report.put(every="1h", maxRuns=1, jitterSeconds=600, payload="hi")
    ticket = report.post("run")
    assert (ticket["status"], ticket["runAtMs"]) == ("pending", world.clock.now())
    world.advance()
    (call,) = world.receiver.calls
    assert (call.job_id, call.payload) == (ticket["jobId"], "hi")
    assert (report["nextRunAt"], report["status"]) == (at("09:00"), "active")


def test_a_manual_run_and_its_retry_work_while_paused(world, report):
    world.receiver.answers = [500]
    report.put(every="1h", enabled=False)
    report.post("run")
    world.advance("10s")
    assert (report.delivered, report["status"]) == (["08:00", "08:00:10"], "paused")


@pytest.mark.parametrize(
    ("overlap", "statuses"),
    [
        ("skip", ["running", "skipped"]),
        ("queue", ["running", "pending"]),
        ("replace", ["cancelled", "running"]),
    ],
)
def test_a_manual_run_obeys_overlap(world, report, overlap, statuses):
    report.put_slow(every="1h", overlap=overlap)
    for _ in statuses:
        report.post("run")
        world.advance("1s")
    assert report.statuses == statuses


@pytest.mark.parametrize(
    ("verb", "body"), [("run", {}), ("backfill", {"from": at("07:00"), "to": at("07:00")})]
)
def test_a_repeat_with_the_same_idempotency_key_runs_nothing_more(world, report, verb, body):
    report.put(every="1h")
    for _ in range(2):
        assert world.call("POST", f"{PATH}/{verb}", body, {"Idempotency-Key": "k"}).status == 200
        world.advance("1s")
    assert report.statuses == ["succeeded"]


def test_a_retried_job_waits_for_the_one_that_runs(world, report):
    world.receiver.answers = [400]
    report.put_slow(every="1m")
    world.advance("2m")
    world.post(f"/jobs/{world.receiver.calls[0].job_id}/retry")
    world.advance()
    assert report.statuses == ["pending", "running"]
    report.finish()
    assert report.statuses == ["running", "succeeded"]


def test_a_retried_job_does_not_displace_a_newer_one_that_awaits_a_retry(world, report):
    world.receiver.answers = [400, 500]
    report.put(every="1m", maxRuns=2)
    world.advance("2m")
    world.post(f"/jobs/{world.receiver.calls[0].job_id}/retry")
    world.advance("1m")
    assert report.statuses == ["succeeded", "succeeded"]
    assert report.occurrences == ["08:01", "08:02", "08:02", "08:01"]


def test_a_backfill_runs_in_order_and_live_occurrences_queue_behind(world, report):
    report.put_slow(cron="* * * * *")
    assert report.backfill(at("07:00"), at("07:01"))["count"] == 2
    world.advance("1m")
    assert report.statuses == ["running", "pending", "pending"]
    report.finish()
    report.finish()
    assert report.occurrences == ["07:00", "07:01", "08:01"]


def test_a_backfill_waits_for_a_retry_and_goes_on_after_a_failure(world, report):
    world.receiver.answers = [500, 400]
    report.put(cron="@hourly")
    report.backfill(at("06:00"), at("07:00"))
    world.advance("10s")
    assert report.occurrences == ["06:00", "06:00", "07:00"]


def test_a_backfill_makes_new_jobs_and_stops_at_now(world, report):
    report.put(every="1m")
    world.advance("90s")
    report.backfill(at("08:01"), at("09:00"))
    world.advance("30s")
    assert report.occurrences == ["08:01", "08:01", "08:02"]
    assert len({call.job_id for call in world.receiver.calls}) == 3


def test_a_backfill_keeps_within_the_bounds(report):
    report.put(cron="@hourly", startAt=at("03:00"), endAt=at("04:00"))
    assert report.backfill(at("00:00"), at("08:00"))["count"] == 2


def test_a_backfill_runs_while_paused_until_a_further_pause(world, report):
    report.put_slow(cron="@hourly", enabled=False)
    report.backfill(at("05:00"), at("07:00"))
    world.advance()
    report.put()
    report.finish()
    report.post("pause")
    report.finish()
    assert report.statuses == ["succeeded", "succeeded", "pending"]


@pytest.mark.parametrize(
    ("start", "end", "words"),
    [
        (at("07:00"), at("06:00"), "swap them"),
        (at("09:00"), at("10:00"), "in the future"),
        ("2007-01-01T00:00Z", at("08:00"), f"1,000 occurrences; start at {at('07:43:21')}"),
    ],
)
def test_a_bad_backfill_is_refused_and_makes_nothing(local, local_report, start, end, words):
    local_report.put(every="1s")
    answer = local.call("POST", f"{PATH}/backfill", {"from": start, "to": end})
    assert words in answer.error["message"]
    assert local_report.jobs() == []


def test_a_backfill_and_a_delete_too_big_for_one_commit_reach_every_job(world, report):
    report.put(every="1m")
    assert report.backfill(at("06:00"), at("07:40"))["count"] == 101
    report.delete()
    world.advance("1s")
    assert (report.statuses, report.delivered) == (["cancelled"] * 101, [])


def test_a_schedule_holds_three_thousand_unfinished_jobs(local, local_report):
    local_report.put_slow(every="1s")
    period = {"from": at("07:43:21"), "to": at("08:00")}
    answers = [local.call("POST", f"{PATH}/backfill", period).status for _ in range(4)]
    assert answers == [200, 200, 200, 409]
    local.advance("1s")
    assert "3,000 unfinished" in local_report.jobs("skipped")[0]["error"]
