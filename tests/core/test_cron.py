import pytest

from duetime.core.limits import DAY, HOUR, MINUTE, SECOND
from tests.core.calendars import recurrence, refusal, shortest_gap, times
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
        ("0 22-2 * NOV-FEB FRI-MON", "0 22,23,0,1,2 * 11,12,1,2 5,6,0,1"),
        ("50-10/10 21-3/2 30-2 * *", "50,0,10 21,23,1,3 30,31,1,2 * *"),
        ("0 9 * * 7-2", "0 9 * * 0,1,2"),
        ("0 9 * * FRI-TUE/2", "0 9 * * 5,0,2"),
        ("0 9 ? * 1", "0 9 * * MON"),
        ("0 9 5 * ?", "0 9 5 * *"),
        ("0 12 * * ? *", "0 12 * * *"),
        ("0 12 ? * 2-6 *", "0 12 * * MON-FRI"),
        ("5 0 12 * * ?", "5 0 12 * * *"),
        ("0 15 10 ? * MON-FRI", "15 10 * * 1-5"),
        ("0 15 10 ? * 1-7", "15 10 * * *"),
        ("0 15 10 ? * FRI#3", "15 10 * * 5#3"),
        ("0 15 10 ? * 6L *", "15 10 * * 5L"),
        ("0 15 10 * * 1 *", "15 10 * * SUN"),
        ("0 9 L-0 * *", "0 9 L * *"),
        ("0 9 L-0W * *", "0 9 LW * *"),
        ("TZ=Etc/GMT-2 0 9 * * *", "0 7 * * *"),
        ("cron_tz='asia/tokyo'\n@daily", "0 15 * * *"),
        (["0 9 * * *", "0 17 * * *", "0 9 * * MON"], "0 9,17 * * *"),
    ],
)
def test_a_spelling_fires_like_its_plain_form(spelling, plain):
    assert times(30, cron=spelling) == times(30, cron=plain)


@pytest.mark.parametrize(
    ("cron", "days"),
    [
        ("0 0 L * *", "2027-03-31 2027-04-30 2027-05-31"),
        ("0 0 LW 7,10 *", "2027-07-30 2027-10-29 2028-07-31"),
        ("0 0 15W 5,6,8 *", "2027-05-14 2027-06-15 2027-08-16"),
        ("0 0 1W 5,8 *", "2027-05-03 2027-08-02 2028-05-01"),
        ("0 0 31W 9-12 *", "2027-10-29 2027-12-31 2028-10-31"),
        ("0 0 L-2 2 *", "2028-02-27 2029-02-26 2030-02-26"),
        ("0 0 L-30 * *", "2027-05-01 2027-07-01 2027-08-01"),
        ("0 0 L-2W 5,8 *", "2027-05-28 2027-08-30 2028-05-29"),
        ("0 0 2,15W,L 5 *", "2027-05-02 2027-05-14 2027-05-31"),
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
        ("0 0 9 * * * 2027 *", "has 8 fields"),
        ("0 15 10 ? * 2-6", "is 'MON-FRI' in Quartz and is 'TUE-SAT' in Spring"),
        ("0 15 10 ? * 6#3", "is 'FRI#3' in Quartz and is 'SAT#3' in Spring"),
        ("0 15 10 ? * */2", "is 'SUN-SAT/2' in Quartz and is 'MON-SUN/2' in Spring"),
        ("0 15 10 ? * 0", "not valid in Quartz and is 'SUN' in Spring"),
        ("0 0 9 1 * MON 2027", "write ? for the other"),
        ("0 0 9 * * ? 2030-2028", "runs backwards"),
        ("0 9 32W * *", "day-of-month field '32W'"),
        ("0 9 L-31 * *", "day-of-month field 'L-31'"),
        ("0 9 L-29 2 *", "never fires"),
        ("cron(0 9 * * ? 2020)", "its times are past"),
        ("CRON_TZ=America/New_York * 2 8-14 3 */7", "never fires"),
        ("CRON_TZ=Mars/Olympus 0 9 * * *", "is not a time zone"),
        (["TZ=Asia/Tokyo @daily", "TZ=UTC @daily"], "a schedule has one zone"),
        (["@daily", "@every 5m"], "can't be one of a list"),
        (["@daily", "0 0 30 2 *"], "'0 0 30 2 *' never fires"),
        (["@daily", 5], "is not a cron"),
        ([], "give 1 to 20"),
        (["@daily"] * 21, "give 1 to 20"),
        ("60 * * * *", "minute field '60' is out of range"),
        ("0 24 * * *", "hour field '24' is out of range; write 0 to 23"),
        ("0 0 0 * *", "day-of-month field '0'"),
        ("0 0 * 13 *", "month field '13'"),
        ("0 0 * * 8", "day-of-week field '8'"),
        ("0 0 * * MON#6", "day-of-week field"),
        ("0 0 1,,2 * *", "day-of-month field ''"),
        ("*/90 * * * *", "use `every`"),
        ("*/0 * * * *", "step outside 1 to 60"),
        ("0 */25 * * *", "hour field '*/25' has a step outside 1 to 24"),
        ("0 0 */45 * *", "day-of-month field '*/45' has a step"),
        ("0 0 30 2 *", "never fires"),
        ("0 0 */31 * MON#5", "never fires"),
        ("cron(0 0 29 2 ? 2027)", "never fires"),
        ("@reboot", "@daily"),
        ("cron(0 12 * * ?)", "has 5 fields"),
        ("cron(0 12 1 * MON *)", "write ? for the other"),
        ("cron(0 12 ? * 0 *)", "Sunday is 1"),
        ("cron(0 12 * * ? 2200)", "year field '2200'"),
        ("0," * 500 + "0 * * * *", "limit of 1,000"),
    ],
    ids=lambda text: str(text)[:30],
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
        ("@monthly", 30 * DAY),
        ("0 9 1W * *", 30 * DAY),
        ("0 9 1,27 * *", 2 * DAY),
        (["0 9 * * MON", "0 9 * * 1"], 7 * DAY),
        (["0 9 * * MON", "0 23 * * SUN"], 10 * HOUR),
        (["0 9 * * *", "1 9 29 2 *"], MINUTE),
    ],
)
def test_the_shortest_gap_looks_across_days_and_months(cron, gap):
    assert shortest_gap(cron=cron) == gap
