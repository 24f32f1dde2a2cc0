import pytest

from duetime.core.calendar.cron import parse_cron
from duetime.core.limits import DAY, HOUR, MINUTE, SECOND
from tests.core.calendars import recurrence, refusal, times
from tests.worlds.clock import START, ms


@pytest.mark.parametrize(
    ("spelling", "plain"),
    [
        ("@yearly", "0 0 1 1 *"),
        ("@annually", "0 0 1 1 *"),
        ("@monthly", "0 0 1 * *"),
        ("@weekly", "0 0 * * 0"),
        ("@Daily", "0 0 * * *"),
        ("@midnight", "0 0 * * *"),
        ("@hourly", "0 * * * *"),
        (" 0\t9  * * mon-fri\r\n", "0 9 * * 1-5"),
        ("00 09 * * Monday, Friday", "0 9 * * 1,5"),
        ("0 9 1 jul,DECEMBER *", "0 9 1 7,12 *"),
        ("0 9 * * 7", "0 9 * * 0"),
        ("0 9 * * SAT-SUN", "0 9 * * 0,6"),
        ("0 9 * * FRIL", "0 9 * * 5L"),
        ("5/15 * * * *", "5,20,35,50 * * * *"),
        ("*/60 * * * *", "0 * * * *"),
        ("0 30 9 * * *", "30 9 * * *"),
        ("cron(0 12 * * ? *)", "0 12 * * *"),
        ("cron(0 12 ? * 1 *)", "0 12 * * SUN"),
        ("CRON (0 12 ? * MON-FRI *)", "0 12 * * 1-5"),
        ("cron(0 12 ? * 6L *)", "0 12 * * 5L"),
        ("cron(0 12 ? * L *)", "0 12 * * SAT"),
        ("cron(0 12 ? * 3#2 *)", "0 12 * * TUE#2"),
        ("cron(0 12 ? * 2/2 *)", "0 12 * * MON,WED,FRI"),
        ("cron(0 12 ? * FRI-MON *)", "0 12 * * 5,6,0,1"),
        ("cron(0/30 22-2 * NOV-FEB ? *)", "0,30 22,23,0,1,2 * 11,12,1,2 *"),
    ],
)
def test_a_spelling_fires_like_its_plain_form(spelling, plain):
    assert times(30, cron=spelling) == times(30, cron=plain)


@pytest.mark.parametrize(
    ("cron", "days"),
    [
        ("0 0 L * *", "2027-03-31 2027-04-30 2027-05-31"),
        ("0 0 LW 7,10 *", "2027-07-30 2027-10-29 2028-07-31"),
        ("0 0 * * 5L", "2027-03-26 2027-04-30 2027-05-28"),
        ("0 0 * * MON#2", "2027-03-08 2027-04-12 2027-05-10"),
        ("0 0 3 * FRI", "2027-03-03 2027-03-05 2027-03-12"),
        ("0 0 * 2 MON#5", "2044-02-29 2072-02-29 2112-02-29"),
        ("cron(0 0 1 1 ? 2020,2030,2150)", "2030-01-01 2150-01-01"),
        ("cron(0 0 29 2 ? 2027-2033)", "2028-02-29 2032-02-29"),
        ("cron(0 0 1 1 ? 2030/50)", "2030-01-01 2080-01-01 2130-01-01"),
    ],
)
def test_special_days_are_found_forwards_and_backwards(cron, days):
    expected = [f"{day}T00:00:00Z" for day in days.split()]
    assert times(cron=cron) == expected
    backwards = recurrence(0, cron=cron).between(ms(START), ms(expected[-1]), 9)
    assert backwards == list(map(ms, expected))


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("", "has 0 fields"),
        ("* * * *", "has 4 fields"),
        ("0 0 9 * * * 2027", "has 7 fields"),
        ("60 * * * *", "minute field '60' is out of range"),
        ("0 24 * * *", "hour field '24' is out of range; write 0 to 23"),
        ("0 0 0 * *", "day-of-month field '0'"),
        ("0 0 * 13 *", "month field '13'"),
        ("0 0 * * 8", "day-of-week field '8'"),
        ("0 0 * * MON#6", "day-of-week field"),
        ("0 22-2 * * *", "runs backwards"),
        ("0 0 1,,2 * *", "day-of-month field ''"),
        ("*/90 * * * *", "use `every`"),
        ("*/0 * * * *", "step outside 1 to 60"),
        ("0 */25 * * *", "hour field '*/25' has a step outside 1 to 24"),
        ("0 0 */45 * *", "day-of-month field '*/45' has a step"),
        ("0 12 * * ?", "write * instead"),
        ("0 12 * * ? *", "write 'cron(0 12 * * ? *)'"),
        ("0 0 12 * * ?", "as in '0 0 12 * * *'"),
        ("0 9 ? * MON", "as in '0 9 * * MON'"),
        ("0 9 * * FRI-MON", "'FRI-MON' runs backwards; split the range into FRI-SAT,SUN-MON"),
        ("rate(5 minutes)", "give it as `every`"),
        ("0 0 30 2 *", "never fires"),
        ("0 0 */31 * MON#5", "never fires"),
        ("cron(0 0 29 2 ? 2027)", "never fires"),
        ("@reboot", "@daily"),
        ("cron(0 12 * * ?)", "has 5 fields"),
        ("cron(0 12 1 * MON *)", "write ? for the other"),
        ("cron(0 12 ? * 0 *)", "Sunday is 1"),
        ("cron(0 12 15W * ? *)", "day-of-month field '15W'"),
        ("cron(0 12 * * ? 2200)", "year field '2200'"),
        ("0," * 500 + "0 * * * *", "limit of 1,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_refusal_names_the_cause(cron, words):
    error = refusal(cron=cron)
    assert error.field == "cron"
    assert words in error.message


@pytest.mark.parametrize(
    ("cron", "gap"),
    [
        ("*/10 * * * * *", 10 * SECOND),
        ("*/45 * * * *", 15 * MINUTE),
        ("0 1,23 * * *", 2 * HOUR),
        ("0 1,23 * * MON", 22 * HOUR),
        ("0 9 * * MON", 7 * DAY),
        ("0 9 1,31 * *", DAY),
        ("@monthly", 28 * DAY),
    ],
)
def test_the_shortest_gap_looks_across_days_and_months(cron, gap):
    assert parse_cron(cron).shortest_gap == gap
