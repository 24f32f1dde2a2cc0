from itertools import product

import pytest

from duetime.core.calendar.cron import parse_cron
from duetime.core.models.base import parse
from duetime.core.models.timing import TimingRequest
from tests.core.calendars import times
from tests.worlds.clock import START, ms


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
    assert parse_cron(cron).description == words


def test_crons_that_share_a_description_fire_together():
    days = ["*", "1-31", "*/1", "*/2", "1-31/2", "1-30,L", "13"]
    weekdays = ["*", "0-6", "1-7", "*/2", "0-6/2", "1", "1#1", "*,1"]
    crons = [f"0 9 {day} * {weekday}" for day, weekday in product(days, weekdays)]
    clock = product(["0", "*", "*/30", "5"], ["0", "*", "0-59", "*/30", "*/45"], ["0", "*", "*/12"])
    crons += [f"{second} {minute} {hour} * * *" for second, minute, hour in clock]
    meanings = {}
    for cron in crons:
        fires = times(130, "2027-03-01T23:59Z", cron=cron)
        assert meanings.setdefault(parse_cron(cron).description, fires) == fires, cron


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"cadence": "hourly"}, "Every hour"),
        ({"cadence": "daily"}, "Every 24 hours"),
        ({"cadence": "weekly"}, "Every 7 days"),
        ({"cadence": "monthly"}, "Every 30 days"),
        ({"every": "1h30m", "timezone": "Asia/Tokyo"}, "Every 90 minutes"),
        ({"every": "1d", "timezone": "asia/tokyo"}, "Every day at 17:00 (Asia/Tokyo)"),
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
    timing = parse(TimingRequest, fields).stored()
    assert timing.describe(timing.anchor(ms(START))) == words
