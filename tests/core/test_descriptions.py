from itertools import product

import pytest

from tests.core.calendars import description, times


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("* * * * * *", "Every second"),
        ("* * * * *", "Every minute"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("*/45 * * * *", "At minutes 0 and 45 of every hour"),
        ("*/15 9-17 * * 1-5", "Every 15 minutes of hours 9 through 17 on Monday through Friday"),
        ("5 * * * * *", "At second 5 of every minute"),
        ("30 */2 * * *", "At minute 30 of every 2nd hour"),
        ("0 */5 * * *", "At 00:00, 05:00, 10:00, 15:00 and 20:00 every day"),
        ("30 0 9 * * *", "At 09:00:30 every day"),
        ("0 9 * * 0,6,7", "At 09:00 on Saturday and Sunday"),
        ("0 9 1,15,L * *", "At 09:00 on days 1 and 15 and the last day of the month"),
        ("0 9 LW 1-3 *", "At 09:00 on the last weekday of the month in January through March"),
        ("0 9 15W * *", "At 09:00 on the weekday nearest day 15 of the month"),
        ("0 9 L-2 * *", "At 09:00 on the third-to-last day of the month"),
        (["0 9 * * *", "30 17 * * FRI"], "At 09:00 every day; and at 17:30 on Friday"),
        ("0 9 * * MON#2", "At 09:00 on the second Monday of the month"),
        ("0 12 1-31 * 1", "At 12:00 every day"),
        ("0 12 13 * 0-6", "At 12:00 every day"),
        ("0 12 13 * 5", "At 12:00 on day 13 of the month and also on Friday"),
        ("0 12 */20 * 1,5", "At 12:00 on days 1 and 21 of the month if it is Monday or Friday"),
        (
            "cron(0 12 ? * 6L 2027-2030)",
            "At 12:00 on the last Friday of the month in 2027 through 2030",
        ),
    ],
)
def test_a_cron_is_described_by_what_it_does(cron, words):
    assert description(cron=cron) == f"{words} (UTC)"


def test_crons_that_share_a_description_fire_together():
    days = ["*", "1-31", "*/1", "*/2", "1-31/2", "1-30,L", "13"]
    weekdays = ["*", "0-6", "1-7", "*/2", "0-6/2", "1", "1#1", "*,1"]
    crons = [f"0 9 {day} * {weekday}" for day, weekday in product(days, weekdays)]
    clock = product(["0", "*", "*/30", "5"], ["0", "*", "0-59", "*/30", "*/45"], ["0", "*", "*/12"])
    crons += [f"{second} {minute} {hour} * * *" for second, minute, hour in clock]
    meanings = {}
    for cron in crons:
        fires = times(130, "2027-03-01T23:59Z", cron=cron)
        assert meanings.setdefault(description(cron=cron), fires) == fires, cron


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"cadence": "hourly"}, "Every hour"),
        ({"cadence": "daily"}, "Every 24 hours"),
        ({"cadence": "weekly"}, "Every 7 days"),
        ({"cadence": "monthly"}, "Every 30 days"),
        ({"every": "1h30m", "timezone": "Asia/Tokyo"}, "Every 90 minutes"),
        ({"every": "1d", "timezone": "asia/tokyo"}, "Every day at 17:00 (Asia/Tokyo)"),
        ({"cron": "@every 1h30m"}, "Every 90 minutes"),
        (
            {"cron": "@daily", "timezone": "EST"},
            "At 00:00 every day (EST: UTC-05:00 all year, with no daylight saving)",
        ),
        (
            {"cron": "0 17 L * *", "businessDays": {"holidays": "us"}, "onClosedDay": "previous"},
            "At 17:00 on the last day of the month (UTC), "
            "or the business day before (closed: weekends and US holidays)",
        ),
        (
            {
                "every": "1h",
                "businessDays": {"weekend": ["fri"], "closed": "2027-12-24/2027-12-26"},
            },
            "Every hour (UTC), on business days only "
            "(closed: Fridays and 2027-12-24 through 2027-12-26)",
        ),
        ({"every": "14d"}, "Every 2 weeks on Monday at 08:00 (UTC)"),
        ({"every": "1y"}, "Every year on March 1 at 08:00 (UTC)"),
        (
            {"every": "1mo", "startAt": "2027-01-31T09:00:30Z"},
            "Every month on day 31 (or the month's last day) at 09:00:30 (UTC), "
            "from 2027-01-31T09:00:30Z",
        ),
        (
            {"cron": "@daily", "endAt": "2028-01-01T00:00Z", "maxRuns": 5, "jitterSeconds": 60},
            "At 00:00 every day (UTC), until 2028-01-01T00:00:00Z, 5 times, delayed by up to 60 s",
        ),
    ],
)
def test_timing_is_described_with_its_zone_and_bounds(fields, words):
    assert description(**fields) == words


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("FREQ=DAILY;COUNT=5", "Every day at 08:00, 5 times"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", "Every 2 weeks on Tuesday at 08:00"),
        (
            "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU",
            "Every 2 weeks on Tuesday and Sunday (weeks start on Sunday) at 08:00",
        ),
        (
            "FREQ=MONTHLY;BYDAY=-1FR,1MO",
            "Every month on the first Monday and the last Friday at 08:00",
        ),
        (
            "FREQ=MONTHLY;BYMONTHDAY=1,-1",
            "Every month on day 1 and the last day of the month at 08:00",
        ),
        (
            "FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13",
            "Every month on Friday if it is day 13 of the month at 08:00",
        ),
        (
            "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-2",
            "Every month on Monday through Friday at 08:00, "
            "keeping the second-to-last of each month",
        ),
        ("FREQ=YEARLY", "Every year on March 1 at 08:00"),
        ("FREQ=YEARLY;BYWEEKNO=20", "Every year on Monday in week 20 of the year at 08:00"),
        ("FREQ=HOURLY;INTERVAL=3;UNTIL=20270401", "Every 3 hours at minute 0, until 2027-04-01"),
        ("FREQ=MINUTELY;INTERVAL=20;BYHOUR=9,10,11", "Every 20 minutes during hours 9 through 11"),
        (
            "DTSTART:20270302T090000\nRRULE:FREQ=DAILY\nEXDATE:20270303T090000\nRDATE:20270304",
            "From 2027-03-02 09:00, every day at 09:00, and also on 2027-03-04, "
            "except on 2027-03-03 09:00",
        ),
    ],
)
def test_a_rule_is_described_with_what_it_takes_from_its_start(rule, words):
    assert description(rrule=rule) == f"{words} (UTC)"
