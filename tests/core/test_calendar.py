"""Worked cases: most are inputs that have broken other schedulers."""

import json
from pathlib import Path

import pytest

from duetime.core.calendar import days
from duetime.core.limits import DAY
from tests.core.calendars import recurrence, refusal, times
from tests.worlds.clock import START, ms

CASES = [
    case
    for name in ("calendar.json", "calendar_more.json")
    for case in json.loads(Path(__file__).with_name(name).read_text())
]
NEW_YORK = "America/New_York"


@pytest.mark.parametrize("case", CASES, ids=lambda case: json.dumps(case["request"]))
def test_the_preview_of_a_worked_case(local, case):
    answer = local.call("POST", "/preview", case["request"])
    if case.get("refused"):
        assert answer.status == 400
        assert answer.error["field"].partition(".")[0] in case["request"]
    else:
        assert answer.data["times"] == case["times"]


def test_several_times_inside_one_gap_run_once_as_it_ends():
    found = times(2, "2027-03-14T00:00Z", cron="0,20,40 2,3 * * *", timezone=NEW_YORK)
    assert found == ["2027-03-14T07:00:00Z", "2027-03-14T07:20:00Z"]


def test_several_times_inside_one_fold_keep_their_order_in_both_passes():
    found = times(4, "2027-11-07T00:00Z", cron="10,50 1 * * *", timezone=NEW_YORK, dstFold="twice")
    assert [time[11:16] for time in found] == ["05:10", "05:50", "06:10", "06:50"]


def test_a_missing_midnight_runs_at_one():
    found = times(2, "2018-11-03T12:00Z", cron="@daily", timezone="America/Sao_Paulo")
    assert found == ["2018-11-04T03:00:00Z", "2018-11-05T02:00:00Z"]


def test_a_half_hour_gap_ends_after_half_an_hour():
    found = times(1, "2027-10-02T00:00Z", cron="15 2 * * *", timezone="Australia/Lord_Howe")
    assert found == ["2027-10-02T15:30:00Z"]


@pytest.mark.parametrize(("gap", "first"), [("run", "10:00"), ("skip", "19:00")])
def test_the_day_that_samoa_skipped_is_a_gap(gap, first):
    found = times(1, "2011-12-30T00:00Z", cron="0 9 * * *", timezone="Pacific/Apia", dstGap=gap)
    assert found == [f"2011-12-30T{first}:00Z"]


def test_leap_days_can_be_eight_years_apart():
    assert times(1, "2096-03-01T00:00Z", cron="0 0 29 2 *") == ["2104-02-29T00:00:00Z"]


def test_a_yearly_step_returns_to_the_leap_day():
    found = times(5, every="1y", startAt="2028-02-29T09:00Z")
    assert [time[5:10] for time in found] == ["02-29", "02-28", "02-28", "02-28", "02-29"]


def test_a_monthly_cadence_is_thirty_days():
    assert times(2, cadence="monthly") == ["2027-03-31T08:00:00Z", "2027-04-30T08:00:00Z"]


def test_a_start_in_the_second_pass_of_a_fold_is_an_occurrence():
    found = times(2, every="1d", startAt="2027-11-07T01:30-05:00", timezone=NEW_YORK)
    assert found == ["2027-11-07T06:30:00Z", "2027-11-08T06:30:00Z"]


def test_a_daily_step_made_in_a_fold_first_runs_a_day_later():
    found = times(1, "2027-11-07T01:30-04:00", every="1d", timezone=NEW_YORK, dstFold="twice")
    assert found == ["2027-11-08T06:30:00Z"]


@pytest.mark.parametrize("pattern", [{"cron": "0 9 * * *"}, {"every": "1d"}, {"every": "24h"}])
def test_both_bounds_are_inclusive(pattern):
    start, end = "2027-03-05T09:00:00Z", "2027-03-06T09:00:00Z"
    assert times(9, startAt=start, endAt=end, **pattern) == [start, end]


@pytest.mark.parametrize("pattern", [{"cron": "@yearly"}, {"every": "100y"}, {"every": "1s"}])
def test_occurrences_stop_with_the_last_supported_year(pattern):
    assert times(1, "2199-12-31T23:59:59Z", **pattern) == []


def test_a_step_of_one_second_begun_twenty_years_ago_is_counted_exactly():
    aged = recurrence(ms(START), every="1s", startAt="2007-03-01T08:00Z")
    assert next(aged.after(ms(START))) == ms(START) + 1000
    assert aged.count(aged.start, ms(START)) == (7305 * 86_400 + 1, True)


def test_the_count_of_a_crons_occurrences_is_capped_and_says_so():
    minutely = recurrence(ms(START), cron="* * * * *")
    assert minutely.count(ms(START) - 365 * DAY, ms(START)) == (1000, False)


@pytest.mark.parametrize(
    ("expression", "zone", "after"),
    [
        ("* * * * * *", NEW_YORK, "2027-11-07T05:30Z"),
        ("* * 2 * * *", NEW_YORK, "2027-03-14T00:00Z"),
        ("0-59 0-59 0-23 * * *", NEW_YORK, "2027-11-07T06:00Z"),
        ("* * * * * *", "Pacific/Apia", "2011-12-30T09:59:59Z"),
        ("cron(* * * * ? 2199)", "UTC", START),
    ],
)
def test_a_gap_a_fold_and_unchosen_years_are_not_walked(monkeypatch, expression, zone, after):
    steps, times_from = [], days._times_from
    monkeypatch.setattr(
        days, "_times_from", lambda *given: (steps.append(t) or t for t in times_from(*given))
    )
    assert times(1, after, cron=expression, timezone=zone)
    assert 0 < len(steps) < 20


@pytest.mark.parametrize(
    ("fields", "field", "remedy"),
    [
        ({"cron": "@daily", "rrule": "FREQ=DAILY"}, "rrule", "not cron and rrule"),
        ({"cron": "@daily", "onClosedDay": "next"}, "onClosedDay", "give businessDays"),
        ({"every": "1d", "startAt": "2027-06-01T09:00"}, "startAt", "add one, or give timezone"),
        ({"cron": "@daily", "timezone": "+08:00"}, "timezone", "IANA"),
        ({"cron": "@daily", "every": "1d"}, "cron", "not every and cron"),
        ({}, "every", "give one of"),
        ({"cadence": "yearly"}, "cadence", "'monthly'"),
        ({"every": "1h", "startAt": START, "endAt": "2027-01-01T00:00Z"}, "endAt", "before"),
        ({"every": "1h", "maxRuns": 0}, "maxRuns", "1"),
        ({"every": "1h", "jitterSeconds": -1}, "jitterSeconds", "0"),
    ],
)
def test_bad_timing_is_refused_by_field(fields, field, remedy):
    error = refusal(**fields)
    assert error.field == field
    assert remedy in error.message
