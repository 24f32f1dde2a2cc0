"""Schedules fire on time, within their bounds, and never drift."""

import pytest

from tests.scenarios.schedules.driver import PATH, at
from tests.worlds.clock import ms


def test_an_occurrence_is_delivered_with_its_schedule_and_payload(world, report):
    made = report.put(every="2m", payload={"n": 2**70, "text": "é"})
    assert (made["status"], made["nextRunAt"], made["lastRunAt"]) == ("active", at("08:02"), None)
    world.advance("2m")
    (call,) = world.receiver.calls
    assert (call.time, call.payload) == (at("08:02"), {"n": 2**70, "text": "é"})
    assert call.headers["duetime-schedule-id"] == "report"
    assert (report["lastRunAt"], report["lastRunStatus"]) == (at("08:02"), "succeeded")
    assert report["nextRunAt"] == at("08:04")


def test_a_cron_with_seconds_fires_when_its_preview_says(world, report):
    timing = {"cron": "7,41 1-2 9 * * *", "timezone": "europe/paris"}
    preview = world.post("/preview", count=4, **timing)
    assert report.put(**timing)["description"] == preview["description"]
    world.advance("4m")
    assert world.receiver.times == preview["times"]


@pytest.mark.parametrize("pattern", [{"every": "1h"}, {"cron": "@hourly"}], ids=str)
@pytest.mark.parametrize(("after", "left"), [("08:00", 3), ("09:00", 2), ("12:00", 0)])
def test_a_preview_counts_max_runs_from_the_start(local, pattern, after, left):
    preview = local.post("/preview", startAt=at("09:00"), maxRuns=3, after=at(after), **pattern)
    assert preview["times"] == [at("09:00"), at("10:00"), at("11:00")][3 - left :]


def test_a_time_that_happens_twice_fires_twice_if_asked(world, report):
    world.stall(ms("2027-11-07T01:29-04:00") - world.clock.now())
    report.put(cron="30 1 * * *", timezone="America/New_York", dstFold="twice")
    world.advance("62m")
    assert report.delivered == ["05:30", "06:30"]


def test_a_start_in_the_past_sets_the_rhythm_and_fires_nothing_past(world, report):
    report.put(every="2m", startAt="2007-03-01T07:59:00Z", missed="all")
    world.advance("3m")
    assert report.delivered == ["08:01", "08:03"]
    assert report.statuses == ["succeeded"] * 2


def test_a_start_of_this_very_instant_is_an_occurrence(world, report):
    report.put(cadence="daily", startAt=world.now)
    world.advance()
    report.put()
    world.advance("1m")
    assert report.delivered == ["08:00"]


@pytest.mark.parametrize("bound", [{"endAt": at("08:02")}, {"maxRuns": 2}], ids=str)
def test_the_last_occurrence_fires_on_time_and_completes_the_schedule(world, report, bound):
    report.put(every="1m", **bound)
    world.advance("4m")
    assert report.delivered == ["08:01", "08:02"]
    assert (report["status"], report["nextRunAt"]) == ("completed", None)
    assert report["statusReason"]


def test_a_late_occurrence_still_runs_after_the_end(world, report):
    report.put(every="5m", endAt=at("08:05"))
    world.stall("20m")
    world.advance("1m")
    assert report.occurrences == ["08:05"]


@pytest.mark.parametrize("overlap", ["skip", "wait"])
def test_skipped_occurrences_do_not_use_up_max_runs(world, report, overlap):
    report.put_slow(every="1m", maxRuns=3, overlap=overlap)
    world.advance("4m")
    for _ in range(3):
        report.finish()
        world.advance("1m")
    assert len(report.delivered) == 3
    assert (report["status"], report["runCount"]) == ("completed", 3)


def test_retries_and_manual_runs_move_no_occurrence(world, report):
    world.receiver.answers = [500]
    report.put(every="1m")
    world.advance("65s")
    assert (report["nextRunAt"], report["lastRunStatus"]) == (at("08:01:10"), "failed")
    world.advance("25s")
    report.post("run")
    world.advance("90s")
    assert report.delivered == ["08:01", "08:01:10", "08:01:30", "08:02", "08:03"]


def test_jitter_delays_each_occurrence_by_its_own_amount_without_drift(world, report):
    report.put(every="1m", jitterSeconds=30)
    start = world.clock.now()
    world.advance("4m 40s")
    delays = [call.at - start - 60_000 * n for n, call in enumerate(world.receiver.calls, 1)]
    assert report.occurrences == ["08:01", "08:02", "08:03", "08:04"]
    assert all(0 <= delay <= 30_000 for delay in delays)
    assert len(set(delays)) > 1


def test_schedules_are_listed_by_status_and_next_run(world):
    for name, spec in {"a": {}, "b": {"every": "2h"}, "c": {"enabled": False}}.items():
        world.put(f"/schedules/{name}", **{"action": "chat/send", "every": "1h", **spec})

    def listed(query):
        return [schedule["scheduleId"] for schedule in world.items(f"/schedules?{query}")]

    assert listed("limit=1") == ["a", "b", "c"]
    assert listed("status=paused") == ["c"]
    assert listed(f"dueBefore={at('09:30')}") == ["a"]


@pytest.mark.parametrize(
    ("spec", "field", "words"),
    [
        ({"every": "1h", "action": "chat/nope"}, "action", "not registered"),
        ({"every": "1h", "timeZone": "UTC"}, "timeZone", "did you mean timezone"),
        ({"every": "1h", "maxFailureBeforePause": 11}, "maxFailureBeforePause", "10"),
        ({"cron": "@daily", "missed": "delay"}, "missed", "use once, all or skip"),
        ({"cron": "cron(0 9 * * ? 2026)"}, "cron", "change the year"),
        ({"cron": "* * 2 8-14 3 */7", "timezone": "America/New_York"}, "cron", "skip all its"),
    ],
)
def test_a_bad_spec_is_refused_and_stores_nothing(local, spec, field, words):
    answer = local.call("PUT", PATH, {"action": "system/echo", **spec})
    assert (answer.status, answer.error["field"]) == (400, field)
    assert words in answer.error["message"]
    assert local.items("/schedules") == []


def test_with_schedules_turned_off_only_one_shot_jobs_run(world, report):
    report.put(every="1m")
    world.restart(SCHEDULED_UPDATES_ENABLED="false")
    spec, period = {"action": "chat/send", "every": "1m"}, {"from": world.now, "to": world.now}
    for request in [
        *(("GET", "/schedules"), ("GET", PATH), ("PUT", PATH, spec), ("DELETE", PATH)),
        *(("POST", f"{PATH}/{verb}") for verb in ("pause", "resume", "run")),
        ("POST", f"{PATH}/backfill", period),
        ("POST", "/preview", {"every": "1m"}),
    ]:
        assert world.call(*request).error["code"] == "SCHEDULES_DISABLED"
    world.post("/service/chat/send", delay="90s")
    world.advance("150s")
    assert report.delivered == ["08:01:30"]
    world.restart(SCHEDULED_UPDATES_ENABLED="true")
    world.advance("90s")
    assert report.delivered[-1] == "08:04"
