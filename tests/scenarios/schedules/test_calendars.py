"""Rules, lists of crons and business days, from the request to the delivery."""

import pytest

from tests.scenarios.schedules.driver import PATH, at

# Each fires at 09:00 every day. The world starts on Monday, 1 March.
DAILY = [
    {"cron": ["0 9 * * MON-WED", "0 9 * * WED-SUN"]},
    {"rrule": "FREQ=DAILY;BYHOUR=9"},
    {"every": "1d", "startAt": at("09:00")},
    {"cadence": "daily", "startAt": at("09:00")},
]


def days(report):
    return [int(call.scheduled_for[8:10]) for call in report.world.receiver.calls]


@pytest.mark.parametrize("pattern", DAILY, ids=lambda pattern: next(iter(pattern)))
def test_a_closed_day_leaves_no_job_and_is_not_missed(world, report, pattern):
    report.put(**pattern, businessDays={"closed": ["2027-03-02"]})
    world.advance("50h")
    assert (days(report), report.statuses) == ([1, 3], ["succeeded"] * 2)
    assert report.notifications == []


@pytest.mark.parametrize("pattern", DAILY, ids=lambda pattern: next(iter(pattern)))
def test_catch_up_and_backfill_run_the_open_days_once_each(world, report, pattern):
    report.put(**pattern, businessDays={}, onClosedDay="next", missed="all")
    world.stall("8d")
    world.advance("2m")
    assert days(report) == [1, 2, 3, 4, 5, 8]
    assert report.backfill(at("00:00", 5), at("23:00", 8))["count"] == 2


def test_a_moved_occurrence_is_delivered_for_its_new_time(world, report):
    closed = {"closed": ["2027-03-02/2027-03-03"]}
    report.put(cron="30 8 * * WED", businessDays=closed, onClosedDay="previous")
    world.advance("1h")
    assert [call.scheduled_for for call in world.receiver.calls] == [at("08:30")]
    assert report["nextRunAt"] == at("08:30", 10)


def test_a_rule_completes_after_its_count(world, report):
    rule = "DTSTART;TZID=Europe/Berlin:20270301T091000\nRRULE:FREQ=MINUTELY;INTERVAL=10;COUNT=3"
    report.put(rrule=f"{rule}\nEXDATE:20270301T082000Z")
    world.advance("1h")
    assert report.delivered == ["08:10", "08:30"]
    assert (report["status"], report["timezone"]) == ("completed", "Europe/Berlin")
    assert report.put()["status"] == "completed"


def test_closing_a_day_keeps_the_rhythm_and_opening_it_brings_the_run_back(world, report):
    report.put(rrule="FREQ=DAILY;INTERVAL=2")
    world.advance("1h")
    assert report.put(businessDays={"closed": ["2027-03-03"]})["nextRunAt"] == at("08:00", 5)
    assert report.put(businessDays=None)["nextRunAt"] == at("08:00", 3)


def test_a_reply_has_the_timing_as_it_can_be_sent_again(world, report):
    timing = {"cron": ["0 9 * * *", "TZ=Asia/Tokyo 30 17 * * *"], "onClosedDay": "next"}
    reply = report.put(**timing, businessDays={"holidays": "jp", "weekend": ["sun"]})
    assert reply["businessDays"] == {"holidays": "JP", "closed": [], "weekend": ["SUN"]}
    again = {name: reply[name] for name in (*timing, "businessDays", "timezone")}
    assert report.put(**again)["nextRunAt"] == reply["nextRunAt"] == at("08:30")


def test_a_timing_that_never_fires_is_refused_and_nothing_is_stored(world):
    body = {"action": "chat/send", "cron": "0 9 * * SUN", "businessDays": {}}
    assert world.call("PUT", PATH, body).error["field"] == "businessDays"
    assert world.call("GET", PATH).status == 404
