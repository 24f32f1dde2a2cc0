"""Occurrences around real changes of the clocks, against a naive scan of every minute."""

from calendar import monthrange
from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from random import Random

import pytest

from duetime.core.calendar.zones import load_zone
from duetime.core.limits import DAY, HOUR, MINUTE
from duetime.core.times import to_iso
from tests.core.calendars import recurrence
from tests.worlds.clock import ms

ZONE_YEARS = [
    ("America/New_York", 2027),
    ("Europe/London", 2027),
    ("Europe/Dublin", 2027),  # Its winter is the exception, with a negative saving.
    ("Europe/Helsinki", 2017),
    ("Europe/Moscow", 2014),  # A change for good.
    ("Europe/Paris", 2150),  # Beyond the listed changes, where only the rule is left.
    ("Africa/Casablanca", 2025),
    ("Africa/Cairo", 2010),  # Four changes in a year.
    ("America/Sao_Paulo", 2018),  # A gap at midnight, and a fold back into the day before.
    ("America/Havana", 2027),  # Midnight happens twice.
    ("America/Santiago", 2027),
    ("America/St_Johns", 2006),  # At one minute past midnight.
    ("America/Nuuk", 2027),
    ("America/Caracas", 2007),
    ("Antarctica/Troll", 2027),  # By two hours.
    ("Antarctica/Casey", 2020),  # By three.
    ("Asia/Tehran", 2021),
    ("Asia/Beirut", 2027),
    ("Asia/Pyongyang", 2018),
    ("Australia/Lord_Howe", 2027),  # By half an hour.
    ("Pacific/Chatham", 2027),  # At a quarter to three.
    ("Pacific/Apia", 2011),  # A whole day is missing.
]
ONE_MINUTE = timedelta(minutes=1)


def wall(zone, instant):
    return datetime.fromtimestamp(instant // 1000, load_zone(zone)).replace(tzinfo=None)


def changes(zone, year):
    """The first minute after each change of the clocks."""

    def jumps(start, stop, step):
        pairs = pairwise(range(start, stop + 1, step))
        steady = timedelta(milliseconds=step)
        return [(a, b) for a, b in pairs if wall(zone, b) - wall(zone, a) != steady]

    days = jumps(ms(f"{year}-01-01T00:00Z"), ms(f"{year + 1}-01-02T00:00Z"), DAY)
    return [jumps(*day, MINUTE)[0][1] for day in days]


def scan(clock, matches, gap, fold):
    for (_, previous), (instant, now) in pairwise(clock):
        skipped = (previous + n * ONE_MINUTE for n in range(1, (now - previous) // ONE_MINUTE))
        if (matches(now) and (fold == "twice" or not now.fold)) or (
            gap == "run" and any(map(matches, skipped))
        ):
            yield instant


def some_cron(random, near):
    minutes = {near.minute, *random.sample(range(0, 60, 5), random.randint(0, 3))}
    hours = {near.hour, *((near.hour + random.randint(-2, 2)) % 24 for _ in range(2))}
    star = random.choice(["", "", "", "minute", "hour"])
    minute, hour = (",".join(map(str, values)) for values in (minutes, hours))
    if star == "minute":
        minute, minutes = "*/10", range(0, 60, 10)
    if star == "hour":
        hour, hours = "*", range(24)
    day = random.choice(["*", "*", near.day])

    def matches(time):
        return time.minute in minutes and time.hour in hours and day in ("*", time.day)

    return {"cron": f"{minute} {hour} {day} * *"}, matches, bool(star)


def some_step(random, near, zone):
    every, days = random.choice([("1d", 1), ("2d", 2), ("1w", 7), ("1mo", 0)])
    year, month = divmod(near.year * 12 + near.month - 2, 12)
    start = (
        near - timedelta(days=14)
        if days
        else datetime.combine(
            datetime(year, month + 1, min(near.day, monthrange(year, month + 1)[1])), near.time()
        )
    )

    def matches(time):
        if days:
            return time.time() == start.time() and (time - start).days % days == 0
        last = monthrange(time.year, time.month)[1]
        return time.time() == start.time() and time.day == min(start.day, last)

    start_at = start.replace(tzinfo=load_zone(zone), fold=0).isoformat()
    return {"every": every, "startAt": start_at}, matches, False


@pytest.mark.parametrize(("zone", "year"), ZONE_YEARS)
def test_occurrences_are_those_of_a_naive_scan_in_both_directions(zone, year):
    random, found = Random(zone), changes(zone, year)
    assert found
    for change in found:
        first, last = change - 26 * HOUR, change + 26 * HOUR
        clock = [(at, wall(zone, at)) for at in range(first - MINUTE, last + 1, MINUTE)]
        for _ in range(16):
            minutes = random.choice([-61, -60, -31, -30, -1, 0, 1, 15, 30, 59, 60, 61])
            near = wall(zone, change - MINUTE) + (minutes + 1) * ONE_MINUTE
            fields, matches, real_clock = random.choice(
                [some_cron(random, near), some_step(random, near, zone)]
            )
            gap, fold = random.choice(["run", "skip"]), random.choice(["once", "twice"])
            expected = list(
                scan(clock, matches, *(("skip", "twice") if real_clock else (gap, fold)))
            )
            fields |= {"timezone": zone, "dstGap": gap, "dstFold": fold}
            cuts = [first, last, change, *random.sample(expected, min(len(expected), 2))]
            cuts += [change + random.randint(-2 * HOUR, 2 * HOUR) for _ in range(3)]
            for cut in {min(max(cut + nudge, first), last) for cut in cuts for nudge in (-1, 0, 1)}:
                check(fields, expected, first, cut, last)


def check(fields, expected, first, cut, last):
    series, case = recurrence(first, **fields), (fields, to_iso(cut))
    later = takewhile(lambda at: at <= last, series.after(cut))
    assert list(later) == [at for at in expected if at > cut], case
    assert series.between(first, cut, 1000) == [at for at in expected if at <= cut], case
