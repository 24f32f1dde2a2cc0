"""Closed days, and every kind of timing on them against a naive scan."""

import subprocess
import sys
from datetime import date, datetime, timedelta
from itertools import takewhile
from random import Random

import pytest

from duetime.core.calendar import public_holidays
from duetime.core.calendar.public_holidays import calendar_names, canonical_code
from duetime.core.calendar.zones import load_zone
from duetime.core.limits import DAY, HOUR, MINUTE
from duetime.core.times import to_iso
from tests.core.calendars import description, refusal, stored, times
from tests.worlds.clock import ms


def open_days(after, count=3, **business_days):
    return [
        time[5:10] for time in times(count, after, cron="0 9 * * *", businessDays=business_days)
    ]


@pytest.mark.parametrize(
    ("business_days", "after", "days"),
    [
        ({}, "2027-12-23", "12-23 12-24 12-27"),
        ({"holidays": "US"}, "2027-12-23", "12-23 12-27 12-28"),
        ({"holidays": "US", "weekend": []}, "2027-12-23", "12-23 12-26 12-27"),
        ({"holidays": "US"}, "2027-03-25", "03-25 03-26 03-29"),
        ({"holidays": " nyse "}, "2027-03-25", "03-25 03-29 03-30"),
        ({"holidays": ["NYSE", "gb-eng"]}, "2027-03-25", "03-25 03-30 03-31"),
        ({"holidays": "IL"}, "2027-01-07", "01-07 01-10 01-11"),
        ({"holidays": "IL, US"}, "2027-01-07", "01-07 01-11 01-12"),
        ({"holidays": "CN"}, "2025-09-26", "09-26 09-28 09-29"),
        ({"weekend": ["friday,Sat"]}, "2027-01-07", "01-07 01-10 01-11"),
        (
            {"closed": [date(2027, 1, 7), "2027-01-08 / 2027-01-11"]},
            "2027-01-06",
            "01-06 01-12 01-13",
        ),
        ({"holidays": "US"}, "2150-12-24", "12-24 12-25 12-28"),
    ],
)
def test_which_days_are_open(business_days, after, days):
    assert open_days(f"{after}T00:00Z", **business_days) == days.split()


def test_a_calendar_whose_data_ends_soon_says_so():
    assert "LK holidays known through 20" in description(
        every="1d", businessDays={"holidays": "LK"}
    )


def test_every_listed_calendar_is_accepted():
    names = calendar_names()
    assert names["DE-BY"] == "Germany: Bayern"
    assert [code for code in names if canonical_code(code.lower()) != code] == []


@pytest.mark.parametrize(
    ("business_days", "field", "words"),
    [
        ({"holidays": "Atlantis"}, ".holidays", "not a known holiday calendar"),
        ({"holidays": "DE-XX"}, ".holidays", "its regions are BB, BE"),
        ({"holidays": ["US"] * 11}, ".holidays", "limit of 10"),
        ({"closed": ["24.12.2027"]}, ".closed", "write it like 2027-12-24"),
        ({"closed": ["2027-02-30"]}, ".closed", "is not a date"),
        ({"closed": ["2027-12-31/2027-12-27"]}, ".closed", "ends before it starts"),
        ({"closed": ["2027-01-01/2099-01-01"]}, ".closed", "limit of 3,660"),
        ({"weekend": [6, 7]}, ".weekend", "is not a day's name"),
        ({"weekend": "MO,TU,WE,TH,FR,SA,SU"}, ".weekend", "leave one open"),
        ({"holiday": "US"}, ".holiday", "did you mean holidays?"),
        ({"holidays": "US"}, "", "all its times are on closed days"),
    ],
)
def test_a_refusal_names_the_cause(business_days, field, words):
    error = refusal(cron="0 9 25 12 *", businessDays=business_days)
    assert error.field == f"businessDays{field}"
    assert words in error.message


def test_a_day_that_one_calendar_closes_is_not_looked_up_in_the_others(monkeypatch):
    asked, load = set(), public_holidays.load
    monkeypatch.setattr(public_holidays, "load", lambda *a: asked.add(a[0]) or load(*a))
    error = refusal(cron="0 9 * * SUN", businessDays={"holidays": ["PT", "JP", "BR"]})
    assert "all its times are on closed days" in error.message
    assert asked == {"PT"}


def test_a_time_in_a_gap_moves_to_the_same_wall_time():
    fields = {"timezone": "America/New_York", "businessDays": {}, "onClosedDay": "next"}
    assert times(1, "2027-03-13T00:00Z", cron="30 2 * * SUN", **fields) == ["2027-03-15T06:30:00Z"]


@pytest.mark.parametrize(
    "pattern", [{"every": "1w"}, {"cadence": "weekly"}, {"rrule": "FREQ=WEEKLY"}]
)
def test_the_moment_of_creation_is_no_occurrence_that_could_move(pattern):
    found = times(1, "2027-03-06T10:00Z", businessDays={}, onClosedDay="next", **pattern)
    assert found == ["2027-03-15T10:00:00Z"]


def test_a_step_before_start_at_is_no_occurrence_that_could_move():
    found = times(2, every="36h", startAt="2027-03-08T00:00Z", businessDays={}, onClosedDay="next")
    assert found == ["2027-03-08T00:00:00Z", "2027-03-09T12:00:00Z"]


def adjusted(local, **request):
    return [tuple(each.values()) for each in local.post("/preview", **request)["adjusted"]]


def test_a_preview_says_what_was_dropped_and_why(local):
    closed = {"holidays": "DE", "closed": ["2027-12-24"]}
    found = adjusted(
        local, cron="0 9 * * *", businessDays=closed, after="2027-12-23T12:00Z", count=1
    )
    assert found == [
        ("2027-12-24T09:00:00Z", None, "Listed as closed"),
        ("2027-12-25T09:00:00Z", None, "Christmas Day"),
        ("2027-12-26T09:00:00Z", None, "Second Day of Christmas"),
    ]


def test_a_preview_says_what_moved_even_out_of_bounds(local):
    request = {"every": "1mo", "businessDays": {}, "onClosedDay": "previous", "count": 3}
    assert adjusted(local, startAt="2027-05-01T09:00Z", **request) == [
        ("2027-05-01T09:00:00Z", None, "Saturday, and 2027-04-30 is outside startAt and endAt"),
        ("2027-08-01T09:00:00Z", "2027-07-30T09:00:00Z", "Sunday"),
    ]


def test_a_schedule_without_rules_or_holidays_imports_neither_library():
    program = """if True:
        import sys
        from duetime.core.models.timing import TimingRequest
        timing = TimingRequest(cron="0 9 L-2 * *", timezone="Asia/Tokyo", business_days={}).stored()
        assert timing.recurrence(0).following(0) and timing.describe(0)
        assert not {"dateutil", "holidays", "tzlocal"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", program], check=True)


# A change of the clocks in each: on a Sunday, on a Friday, at midnight, and across midnight.
CHANGES = [
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2027-11-07"),
    ("Asia/Jerusalem", "2027-03-26"),
    ("America/Santiago", "2027-04-03"),
    ("America/Santiago", "2027-09-05"),
    ("America/Nuuk", "2027-03-27"),
]
HALF_HOUR = timedelta(minutes=30)
WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]


def some_timing(random, origin):
    """Its fields, and a test of wall times. An elapsed step has its length instead."""
    hour, other = random.choice([0, 1, 2, 23]), random.randrange(24)
    weekday, days = random.randrange(7), random.randint(1, 4)
    start = origin.replace(hour=hour, minute=30)

    def every_few_days(wall):
        return wall.time() == start.time() and (wall - start).days % days == 0

    def in_union(wall):
        weekly = (wall.weekday(), wall.hour) == (weekday, other)
        return wall.minute == 30 and (weekly or (wall.hour == hour and wall.day % 2))

    def every_few_hours(wall):
        return (wall - start) % timedelta(hours=7 * days) == timedelta()

    rule = f"DTSTART:{start:%Y%m%dT%H%M%S}\nRRULE:FREQ="
    return random.choice(
        [
            ({"cron": [f"30 {hour} */2 * *", f"30 {other} * * {WEEKDAYS[weekday]}"]}, in_union),
            ({"every": f"{days}d", "startAt": start.isoformat()}, every_few_days),
            ({"rrule": f"{rule}DAILY;INTERVAL={days}"}, every_few_days),
            ({"rrule": f"{rule}HOURLY;INTERVAL={7 * days}"}, every_few_hours),
            ({"every": f"{7 * days}h"}, 7 * days * HOUR),
        ]
    )


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_occurrences_are_those_of_a_naive_scan_from_anywhere_in_a_closed_stretch(zone, change):
    random, middle = Random(zone + change), datetime.fromisoformat(change)
    origin, centre = middle - timedelta(days=40), ms(f"{change}T00:00Z")
    made, first, last = centre - 40 * DAY, centre - 8 * DAY, centre + 8 * DAY
    clock = [
        (at, datetime.fromtimestamp(at // 1000, load_zone(zone)).replace(tzinfo=None))
        for at in range(centre - 25 * DAY, centre + 25 * DAY, 30 * MINUTE)
    ]
    walls = [clock[0][1] + n * HALF_HOUR for n in range(len(clock))]
    for _ in range(40):
        fields, matches = some_timing(random, origin)
        weekend = random.choice([[], ["SAT", "SUN"], ["FRI", "SAT"], ["SUN"]])
        listed = {middle.date() + timedelta(days=random.randint(-4, 4)) for _ in range(4)}
        policy = random.choice(["skip", "next", "previous"])
        gap, fold = random.choice(["run", "skip"]), random.choice(["once", "twice"])

        def is_open(wall, listed=listed, weekend=weekend):
            return wall.date() not in listed and WEEKDAYS[wall.weekday()] not in weekend

        expected = set()
        if callable(matches):
            wanted = list(filter(matches, walls))
        else:
            steps = [(at, wall) for at, wall in clock if (at - made) % matches == 0]
            expected = {at for at, wall in steps if is_open(wall)}
            wanted = [wall for _, wall in steps if not is_open(wall)]
        for wall in wanted:
            while policy != "skip" and not is_open(wall):
                wall += timedelta(days=1 if policy == "next" else -1)
            if is_open(wall) and abs(wall - middle).days < 10:
                passes = [at for at, shown in clock if shown == wall]
                gap_end = next(at for at, shown in clock if shown >= wall)
                expected.update(passes[: 1 + (fold == "twice")] or [gap_end] * (gap == "run"))

        fields |= {"timezone": zone, "dstGap": gap, "dstFold": fold, "onClosedDay": policy}
        timing = stored(**fields, businessDays={"closed": list(listed), "weekend": weekend})
        series = timing.recurrence(anchor := timing.anchor(made))
        ordered = sorted(at for at in expected if first <= at <= last)
        near = [at - nudge for at in ordered[::3] for nudge in (0, 1)]
        for cut in [*range(first, last, 19 * HOUR), *(at for at in near if at >= first)]:
            case = timing, to_iso(cut)
            later = takewhile(lambda at: at <= last, series.after(cut))
            assert list(later) == [at for at in ordered if at > cut], case
            assert series.between(first, cut, 1000) == [at for at in ordered if at <= cut], case
        if gap == "run":
            moved = {each.moved_to for each in timing.adjustments(anchor, first - 1, last)}
            assert moved - {None} <= set(ordered), timing
