import pytest

from tests.core.calendars import refusal, stored, times

NEW_YORK = "America/New_York"


@pytest.mark.parametrize(
    "typed",
    ["america/new_york", " AMERICA/NEW_YORK\n", "America/New York", "eastern  standard time"],
)
def test_a_zone_is_read_in_any_case_and_by_its_windows_name(typed):
    assert stored(cron="0 9 * * *", timezone=typed).timezone == NEW_YORK


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("Paris", "Europe/Paris"),
        ("Asia/Tokio", "Asia/Tokyo"),
        ("Eurpoe/Paris", "Europe/Paris"),
        ("PST", "America/Los_Angeles"),
        ("GMT+2", "Etc/GMT-2 (its sign is reversed)"),
        ("UTC+2", "Etc/GMT-2"),
        ("utc-05:00", "Etc/GMT+5"),
        ("+08:00", "Etc/GMT-8"),
        ("UTC+5:45", "Asia/Katmandu"),
        ("+00:00", "UTC"),
    ],
)
def test_a_suggestion_has_the_offset_that_was_meant(typed, suggested):
    assert f"such as {suggested}" in refusal(cron="@daily", timezone=typed).message


@pytest.mark.parametrize(
    "typed",
    ["IST", "CST", "BST", "Ireland", "America/San_Francisco", "Etc/GMT+15", "UTC+15", "West", ""],
)
def test_a_zone_that_only_looks_alike_is_not_suggested(typed):
    assert refusal(cron="@daily", timezone=typed).message.endswith("in the form Area/City")


@pytest.mark.parametrize(
    "fields",
    [
        {"cron": "CRON_TZ=Asia/Calcutta 0 9 * * *"},
        {"rrule": "DTSTART;TZID=India Standard Time:20270101T090000\nRRULE:FREQ=DAILY"},
    ],
)
def test_a_zone_in_the_text_is_the_schedules_and_no_other_may_stand_beside_it(fields):
    assert stored(**fields).timezone == "Asia/Calcutta"
    assert times(1, timezone="Asia/Kolkata", **fields) == ["2027-03-02T03:30:00Z"]
    assert refusal(timezone="UTC", **fields).field == "timezone"


@pytest.mark.parametrize(
    ("wall", "instant"),
    [
        ("2027-06-01 09:00", "2027-06-01T13:00:00+00:00"),
        ("2027-03-14T02:30:00", "2027-03-14T07:00:00+00:00"),
        ("2027-11-07T01:30:00", "2027-11-07T05:30:00+00:00"),
    ],
)
def test_a_bound_may_be_a_wall_time_even_in_a_gap_or_a_fold(wall, instant):
    timing = stored(every="1h", timezone=NEW_YORK, startAt=wall, endAt=wall)
    assert timing.start_at.isoformat() == timing.end_at.isoformat() == instant
