"""Times, delays and intervals as users write them."""

import re

import pytest

from duetime.core.calendar.steps import CalendarStep, ElapsedStep, parse_every
from duetime.core.limits import DAY, HOUR, MINUTE
from duetime.core.times import parse_delay, parse_time, to_iso, to_ms
from tests.core.calendars import refusal


@pytest.mark.parametrize(
    "typed",
    [
        "2027-03-25T13:00:00Z",
        "2027-03-25t13:00z",
        " 2027-03-25 13:00:00 UTC\r\n",
        "2027-03-25T21:00:00+08:00",
        "2027-03-25 21:00:00+0800",
        "2027-03-25 21:00:00.000000 +08",
        "2027-03-25T09:30:00-03:30",
        1805979600,
        1805979600.0,
        1805979600000,
        "1805979600",
        "1805979600000",
    ],
)
def test_one_time_has_many_spellings(typed):
    assert to_iso(to_ms(parse_time(typed))) == "2027-03-25T13:00:00Z"


@pytest.mark.parametrize("typed", ["2027-03-25T13:00:00.0001Z", 1805979600.0001])
def test_a_time_is_rounded_up_so_that_nothing_is_early(typed):
    assert to_iso(to_ms(parse_time(typed))) == "2027-03-25T13:00:00.001Z"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("2027-03-25T21:00:00", "no UTC offset"),
        ("2027-03-25", "no time of day"),
        ("2027-02-29T09:00:00Z", "impossible"),
        ("2027-03-25T25:00:00Z", "impossible"),
        ("2027-03-25T21:00:00+25:00", "impossible"),
        ("2027-03-25T21:00:00 08:00", "write + as %2B"),
        ("1999-12-31T23:59:59Z", "outside the years"),
        ("2200-01-01T00:00:00Z", "outside the years"),
        ("0001-01-01T00:00:00+23:00", "outside the years"),
        (20270325, "outside the years"),
        (10**12 - 1, "outside the years"),
        (1805979600 * 10**6, "outside the years"),
        (-1, "outside the years"),
        *((junk, "not a time") for junk in ("tomorrow", "", True, None, [], float("nan"))),
    ],
)
def test_a_bad_time_is_refused_with_its_cause(typed, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        parse_time(typed)


@pytest.mark.parametrize(
    ("typed", "delay"),
    [
        (0, 0),
        (600000, 10 * MINUTE),
        (6e5, 10 * MINUTE),
        (" 600000\n", 10 * MINUTE),
        ("250ms", 250),
        ("90s", 90_000),
        ("10 Minutes", 10 * MINUTE),
        ("1.5H", 90 * MINUTE),
        ("1h 30m", 90 * MINUTE),
        ("PT1H30M", 90 * MINUTE),
        ("P1DT1M", DAY + MINUTE),
        ("PT0S", 0),
        ("36525d", 36_525 * DAY),
    ],
)
def test_a_delay_is_milliseconds_or_has_a_unit(typed, delay):
    assert parse_delay(typed) == delay


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (-1, "negative"),
        ("-5m", "negative"),
        ("1M", "minutes or months"),
        ("36526d", "100 years"),
        (10**20, "100 years"),
        *(
            (junk, "not a delay")
            for junk in (1.5, "1mo", "P1M", "P1Y", "P", "PT", "soon", "", True, float("inf"))
        ),
    ],
)
def test_a_bad_delay_is_refused_with_its_cause(typed, cause):
    with pytest.raises(ValueError, match=cause):
        parse_delay(typed)


@pytest.mark.parametrize(
    ("typed", "step"),
    [
        ("1s", ElapsedStep(1000)),
        ("5 minutes", ElapsedStep(5 * MINUTE)),
        ("Rate( 5 minutes )", ElapsedStep(5 * MINUTE)),
        ("24h", ElapsedStep(24 * HOUR)),
        ("1d", CalendarStep(1, "day")),
        ("rate(1 day)", ElapsedStep(DAY)),
        ("@every 1h30m", ElapsedStep(90 * MINUTE)),
        ("PT5M", ElapsedStep(5 * MINUTE)),
        ("P0Y0M0DT0H5M0.000S", ElapsedStep(5 * MINUTE)),
        ("P1D", CalendarStep(1, "day")),
        ("p2w", CalendarStep(14, "day")),
        ("P1M", CalendarStep(1, "month")),
        ("P1Y6M", CalendarStep(18, "month")),
        ("2w", CalendarStep(14, "day")),
        ("1MO", CalendarStep(1, "month")),
        ("100y", CalendarStep(1200, "month")),
    ],
)
def test_an_interval_is_elapsed_time_or_a_calendar_step(typed, step):
    assert parse_every(typed) == step


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("60", "has no unit"),
        (60, "has no unit"),
        ("0s", "too short"),
        ("0d", "too short"),
        ("999ms", "too short"),
        ("1M", "minutes or months"),
        ("1.5d", "such as 36h"),
        ("1d12h", "such as 36h"),
        ("P1DT12H", "such as 36h"),
        ("PT0S", "too short"),
        ("101y", "100 years"),
        ("-5m", "not an interval"),
        pytest.param(f"rate({' ' * 500_000}5m)", "not an interval", id="padded"),
    ],
)
def test_a_bad_interval_is_refused_with_its_cause(typed, cause):
    error = refusal(every=typed)
    assert error.field == "every"
    assert cause in error.message
