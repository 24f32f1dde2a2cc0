"""RFC 5545 rules: the standard's examples, what calendars export, and dateutil as a reference."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from random import Random

import pytest
from dateutil.rrule import rrule, rrulestr

from duetime.core.calendar.timing import Timing
from duetime.core.calendar.zones import load_zone
from duetime.core.limits import DAY, HOUR, MINUTE
from duetime.core.times import to_datetime, to_ms
from tests.core.calendars import recurrence, refusal, shortest_gap, stored, times
from tests.worlds.clock import ms

NEW_YORK = "America/New_York"

# From section 3.8.5.3, 28 years later, when the calendar is the same. Each starts at 09:00 in New
# York on its first date. A list that ends in a full stop is complete.
RFC_EXAMPLES = """
DAILY;COUNT=3 | 250902 250903 250904 .
DAILY;INTERVAL=10;COUNT=5 | 250902 250912 250922 251002 251012 .
WEEKLY;UNTIL=20251007T000000Z;WKST=SU;BYDAY=TU,TH | 250902 250904 250909 250911 250916 250918 250923 250925 250930 251002 .
WEEKLY;INTERVAL=2;WKST=SU;BYDAY=MO,WE,FR | 250901 250903 250905 250915 250917 250919 250929
WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=MO | 250805 250810 250819 250824 .
WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=SU | 250805 250817 250819 250831 .
MONTHLY;BYDAY=1FR | 250905 251003 251107 251205 260102
MONTHLY;INTERVAL=2;BYDAY=1SU,-1SU | 250907 250928 251102 251130 260104 260125
MONTHLY;COUNT=6;BYDAY=-2MO | 250922 251020 251117 251222 260119 260216 .
MONTHLY;BYMONTHDAY=-3 | 250928 251029 251128 251229 260129 260226
MONTHLY;BYMONTHDAY=1,-1 | 250930 251001 251031 251101 251130
MONTHLY;INTERVAL=18;BYMONTHDAY=10,11,12 | 250910 250911 250912 270310 270311
MONTHLY;BYDAY=SA;BYMONTHDAY=7,8,9,10,11,12,13 | 250913 251011 251108 251213 260110
MONTHLY;COUNT=3;BYDAY=TU,WE,TH;BYSETPOS=3 | 250904 251007 251106 .
MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-2 | 250929 251030 251127 251230 260129
MONTHLY;BYMONTHDAY=15,30;COUNT=5 | 350115 350130 350215 350315 350330 .
YEARLY;INTERVAL=2;BYMONTH=1,2,3 | 250310 270110 270210 270310 290110
YEARLY;INTERVAL=3;BYYEARDAY=1,100,200 | 250101 250410 250719 280101 280409 280718
YEARLY;BYDAY=20MO | 250519 260518 270517
YEARLY;BYWEEKNO=20;BYDAY=MO | 250512 260511 270517
YEARLY;BYMONTH=3;BYDAY=TH | 250313 250320 250327 260305
YEARLY;INTERVAL=4;BYMONTH=11;BYDAY=TU;BYMONTHDAY=2,3,4,5,6,7,8 | 241105 281107 321102
"""  # noqa: E501


def in_new_york(rule, start, count, shape):
    series = recurrence(0, rrule=f"DTSTART;TZID={NEW_YORK}:{start}\nRRULE:FREQ={rule}")
    found = islice(series.after(0), count)
    return [f"{to_datetime(at).astimezone(load_zone(NEW_YORK)):{shape}}" for at in found]


@pytest.mark.parametrize("example", RFC_EXAMPLES.strip().splitlines(), ids=lambda text: text[:50])
def test_the_standards_examples(example):
    rule, _, *days = example.split()
    found = in_new_york(rule, f"20{days[0]}T090000", len(days), "%y%m%d %H:%M")
    assert found == [f"{day} 09:00" for day in days if day != "."]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("HOURLY;INTERVAL=3;UNTIL=20250902T210000Z", "09:00 12:00 15:00"),
        ("MINUTELY;INTERVAL=90;COUNT=4", "09:00 10:30 12:00 13:30"),
        ("MINUTELY;INTERVAL=20;BYHOUR=9,10", "09:00 09:20 09:40 10:00 10:20 10:40 09:00"),
    ],
)
def test_the_standards_examples_within_a_day(rule, expected):
    assert in_new_york(rule, "20250902T090000", 7, "%H:%M") == expected.split()


START_LINE = "DTSTART;TZID=Europe/Berlin:20270316T090000"
RULE_LINE = "RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270406T070000Z"
EXDATE_LINE = "EXDATE;TZID=Europe/Berlin:20270323T090000"
LINES = f"{START_LINE}\n{RULE_LINE}\n{EXDATE_LINE}"
WHOLE_FILE = f"""\ufeffBEGIN:VCALENDAR
BEGIN:VTIMEZONE
TZID:Europe/Berlin
BEGIN:DAYLIGHT
DTSTART:16010325T020000
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU
END:DAYLIGHT
END:VTIMEZONE
BEGIN:VEVENT
{LINES}
DTEND;TZID=Europe/Berlin:20270316T093000
ORGANIZER;CN="Lee; Ops: EMEA":mailto:lee@example.com
X-ALT-DESC2;FMTTYPE=text/html:Agenda\\nRRULE:FREQ=DAILY is what we
  used to have
BEGIN:VALARM
TRIGGER:-PT10M
END:VALARM
END:VEVENT
END:VCALENDAR
"""


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES.lower(),
        LINES.replace("\n", "\r\n") + "\r\n\r\n",
        LINES.replace("\n", "\n    "),
        LINES.replace("\n", " "),
        LINES.replace("\n", "\\n"),
        LINES.replace("BYDAY", "BY\r\n DAY").replace("Berlin:", "Ber\n\tlin:"),
        LINES.replace("RRULE:", "RRULE:\n "),
        LINES.replace("RRULE:", ""),
        LINES.replace("00Z", "00Z;"),
        LINES.replace(";BYDAY=", "; BYDAY = "),
        LINES.replace("Europe/Berlin", '"W. Europe Standard Time"'),
        LINES.replace("DTSTART", "DTSTART;VALUE=DATE-TIME"),
        LINES.replace("20270406T070000Z", "20270406"),
        LINES.replace("20270406T070000Z", "20270406T090000"),
        LINES.replace("UNTIL=20270406T070000Z", "COUNT=4"),
        f"{EXDATE_LINE}\n{RULE_LINE}\n{START_LINE}",
        f"{START_LINE}\n{RULE_LINE}\nEXDATE:20270323T080000Z",
        f"{START_LINE}\n{RULE_LINE}\nEXDATE;VALUE=DATE:20270323,20270324",
        f"{START_LINE}\n{RULE_LINE}\nEXDATE;TZID=Asia/Tokyo:20270323T170000",
        f"{START_LINE}\nRDATE;VALUE=DATE:20270330\nRDATE;VALUE=PERIOD:20270406T070000Z/PT1H",
        WHOLE_FILE,
    ],
    ids=range(22),
)
def test_what_calendars_export_and_people_paste_is_read_alike(text):
    expected = ["2027-03-16T08:00:00Z", "2027-03-30T07:00:00Z", "2027-04-06T07:00:00Z"]
    assert times(9, rrule=text) == expected


def test_plain_and_numbered_weekdays_add_up():
    found = times(3, rrule="FREQ=MONTHLY;BYDAY=FR,2TU")
    assert [time[5:10] for time in found] == ["03-05", "03-09", "03-12"]


def test_an_occurrence_in_a_gap_is_left_out_by_the_instant_that_a_preview_shows():
    rule = f"DTSTART;TZID={NEW_YORK}:20270314T023000\nRRULE:FREQ=DAILY"
    assert times(1, rrule=rule) == ["2027-03-14T07:00:00Z"]
    assert times(1, rrule=f"{rule}\nEXDATE:20270314T070000Z") == ["2027-03-15T06:30:00Z"]


def test_a_rule_without_a_start_takes_only_what_it_must_from_its_creation():
    made = "2027-03-01T08:37:12.500Z"
    assert times(1, made, rrule="FREQ=DAILY;BYHOUR=9") == ["2027-03-01T09:00:00Z"]
    assert times(1, made, rrule="FREQ=HOURLY;BYMINUTE=5") == ["2027-03-01T09:05:00Z"]
    found = times(9, made, rrule="FREQ=DAILY;COUNT=2")
    assert found == ["2027-03-02T08:37:12Z", "2027-03-03T08:37:12Z"]


def test_start_at_is_the_first_occurrence_of_a_rule_without_a_start():
    found = times(9, rrule="FREQ=DAILY;COUNT=2", startAt="2027-04-01T08:59:59.250Z")
    assert found == ["2027-04-01T09:00:00Z", "2027-04-02T09:00:00Z"]


def test_leaving_out_a_date_keeps_a_rules_rhythm():
    rule = "RRULE:FREQ=WEEKLY;INTERVAL=2"
    before, after = stored(rrule=rule), stored(rrule=f"{rule}\nEXDATE:20270315")
    assert before.counts_like(after)
    assert not before.same_times_as(after)
    assert before.same_times_as(stored(rrule="interval=2;freq=weekly"))


@pytest.mark.parametrize(
    ("rule", "first"),
    [
        ("SECONDLY;INTERVAL=7", "2027-03-01T08:00:05Z"),
        ("HOURLY;INTERVAL=37", "2027-03-01T19:00:00Z"),
        ("WEEKLY;INTERVAL=3;BYDAY=TU,WE;BYSETPOS=-1", "2027-03-10T00:00:00Z"),
    ],
)
def test_an_old_rule_is_not_walked_from_its_start(monkeypatch, rule, first):
    steps, walk = [], rrule.__iter__
    monkeypatch.setattr(rrule, "__iter__", lambda it: (steps.append(at) or at for at in walk(it)))
    assert times(1, rrule=f"DTSTART:19000101T000000Z\nRRULE:FREQ={rule}") == [first]
    assert 0 < len(steps) < 2000


def test_a_week_that_spans_new_year_is_counted_once_and_as_a_whole():
    week = "DTSTART:20271227T090000Z\nRRULE:FREQ=WEEKLY;BYDAY=TH,FR,SA"
    found = times(9, rrule=f"{week};COUNT=4")
    assert [time[5:10] for time in found] == ["12-30", "12-31", "01-01", "01-06"]
    assert [time[5:10] for time in times(2, rrule=f"{week};BYSETPOS=-1")] == ["01-01", "01-08"]


def test_plain_and_numbered_weekdays_are_counted_together():
    found = times(2, rrule="FREQ=MONTHLY;BYDAY=FR,2TU;BYSETPOS=2")
    assert [time[5:10] for time in found] == ["03-09", "04-09"]


def up_to(last):
    return ",".join(map(str, range(1, last + 1)))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("", "has no RRULE"),
        ("every tuesday", "is not a part of a rule"),
        ("BYDAY=TU", "has no FREQ"),
        ("FREQ=FORTNIGHTLY", "FREQ 'FORTNIGHTLY' is not valid"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL '0' is not valid"),
        ("FREQ=DAILY;BYHOUR=24", "write 0 to 23"),
        ("FREQ=MONTHLY;BYMONTHDAY=0", "write 1 to 31, or -1 to -31"),
        ("FREQ=MONTHLY;BYDAY=6MO", "write 1 to 5"),
        ("FREQ=WEEKLY;BYDAY=TUE", "BYDAY 'TUE' is not valid"),
        ("FREQ=WEEKLY;BYDAY=2TU", "use FREQ=MONTHLY"),
        ("FREQ=WEEKLY;BYMONTHDAY=2", "not allowed with FREQ=WEEKLY"),
        ("FREQ=DAILY;BYHOUR=9;BYHOUR=17", "given twice"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20280101", "has both"),
        ("FREQ=DAILY;UNTIL=20270230", "is not a date"),
        ("FREQ=DAILY\nEXDAT:20270302", "'EXDAT' is not a line"),
        ("FREQ=DAILY\nEXRULE:FREQ=WEEKLY", "EXRULE is not supported"),
        (f"{LINES}\n{LINES}", "give one event"),
        ("DTSTART;TZID=Custom:20270302T090000\nFREQ=DAILY", "is not a time zone"),
        ("RRULE:FREQ=DAILY\n" * 6, "over the limit of 4"),
        ("FREQ=DAILY;BYHOUR=" + "1," * 10_000, "over the limit of 20,000"),
        (f"FREQ=WEEKLY;BYSETPOS={up_to(16)}\n" * 2, "32 BYSETPOS values are over the limit of 31"),
        (f"FREQ=YEARLY;BYMINUTE={up_to(40)};BYSECOND={up_to(40)};BYSETPOS=1", "1,600 times a day"),
        ("DTSTART:20200101\nFREQ=DAILY;COUNT=3", "its times are past"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("FREQ=SECONDLY;BYSETPOS=2", "never fires"),
        ("FREQ=SECONDLY;INTERVAL=262;BYSECOND=1", "never fires"),
        ("FREQ=DAILY;INTERVAL=7;BYDAY=TU", "never fires"),
        ("FREQ=WEEKLY;BYDAY=MO,TU;BYSETPOS=3", "never fires"),
    ],
    ids=lambda text: text[:30],
)
def test_a_refusal_names_the_cause(rule, words):
    error = refusal(rrule=rule)
    assert error.field == "rrule"
    assert words in error.message


def test_a_rule_whose_times_the_clocks_skip_is_refused_for_that():
    rule = "FREQ=YEARLY;BYMONTH=3;BYDAY=2SU;BYHOUR=2"
    assert "skip all its times" in refusal(rrule=rule, timezone=NEW_YORK, dstGap="skip").message


def test_a_stored_rule_that_is_over_the_limit_for_requests_still_fires():
    timing = Timing(rrule=f"DTSTART:20270101T090000\nFREQ=YEARLY;BYDAY=MO;BYSETPOS={up_to(40)}")
    assert timing.recurrence(0).following(ms("2027-10-05T00:00Z")) == ms("2028-01-03T09:00Z")


@pytest.mark.parametrize(
    ("rule", "gap"),
    [
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", 14 * DAY),
        ("FREQ=WEEKLY;BYDAY=MO,SU", DAY),
        ("FREQ=MONTHLY", 30 * DAY),
        ("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", 30 * DAY),
        ("FREQ=YEARLY;BYHOUR=9,10", HOUR),
        ("DTSTART:19001231\nFREQ=YEARLY;INTERVAL=128;BYMONTH=2;BYMONTHDAY=29;BYHOUR=1,2", HOUR),
        ("FREQ=HOURLY;INTERVAL=25", 25 * HOUR),
        ("FREQ=MONTHLY\nRDATE:20990101T080500", 5 * MINUTE),
        ("FREQ=MONTHLY\nFREQ=WEEKLY;BYHOUR=9", HOUR),
    ],
)
def test_the_shortest_gap_of_a_rule(rule, gap):
    assert shortest_gap(rrule=rule) == gap


def some_rule(random):
    def some(values):
        return ",".join(map(str, random.sample(values, random.randint(1, 3))))

    days = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
    numbered = [f"{n}{day}" for n in (1, 2, 4, -1, -2) for day in days]
    month_days = f"BYMONTHDAY={some([1, 2, 15, 28, -1, -3])}"
    weekdays, months = f"BYDAY={some(days)}", f"BYMONTH={some(range(1, 13))}"
    frequency, ways = random.choice(
        [
            ("YEARLY", [f"BYWEEKNO={some([1, 2, 20, 52, -1])};{weekdays}", months, month_days]),
            ("YEARLY", [f"BYYEARDAY={some([1, 60, 365, -1])}", f"{months};BYDAY={some(numbered)}"]),
            ("MONTHLY", [f"BYDAY={some(numbered)}", month_days, f"{weekdays};BYSETPOS=-1,2"]),
            ("WEEKLY", [weekdays, f"{weekdays};{months}", f"{weekdays};BYSETPOS=-1"]),
            ("DAILY", [weekdays, months, month_days, "BYMINUTE=0,30;BYSETPOS=2"]),
            ("HOURLY", [weekdays, "BYMINUTE=5,10,15;BYSETPOS=-1"]),
            ("MINUTELY", [weekdays, "BYSECOND=0,30"]),
            ("SECONDLY", ["BYMINUTE=7", "BYSECOND=0,30"]),
        ]
    )
    parts = [f"FREQ={frequency}", f"INTERVAL={random.choice([1, 1, 11, 13])}"]
    optional = [random.choice(ways), f"BYHOUR={some(range(24))}", "COUNT=20", "WKST=SU"]
    return ";".join(parts + [part for part in optional if random.random() < 0.6])


@pytest.mark.parametrize("seed", range(8))
def test_occurrences_are_those_that_dateutil_finds_by_walking_from_the_start(seed):
    random = Random(seed)
    for _ in range(40):
        rule = some_rule(random)
        start = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=random.randrange(10**8))
        if "WEEKLY" in rule and "BYSETPOS" in rule:  # dateutil cuts the first week short.
            start -= timedelta(days=(start.weekday() + ("WKST" in rule)) % 7)
        walked = [to_ms(at) for at in islice(rrulestr(rule, dtstart=start), 25) if at.year < 2200]
        series = recurrence(0, rrule=f"DTSTART:{start:%Y%m%dT%H%M%SZ}\nRRULE:{rule}")
        case = rule, start
        assert list(islice(series.after(0), 25)) == walked, case
        for index in random.sample(range(len(walked)), min(3, len(walked))):
            assert series.following(walked[index] - 1) == walked[index], case
            assert series.between(0, walked[index], 99) == walked[: index + 1], case
