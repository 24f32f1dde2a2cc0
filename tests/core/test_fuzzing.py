"""Whatever is typed gives a value that works, or a refusal that quotes it or names its field."""

import re
from itertools import islice, pairwise
from random import Random

import pytest

from duetime.core.calendar.cron import parse_crons
from duetime.core.calendar.rrule import parse_rrule
from duetime.core.calendar.steps import parse_every
from duetime.core.limits import MAX_DURATION
from duetime.core.models.timing import TimingRequest, _checked_cron
from duetime.core.times import parse_delay, parse_time, to_iso, to_ms
from tests.worlds.clock import START, ms

PIECES = [*"0123456789*?/-,#LW:.+ TZ()@\n\0é²٣ß", "", "00", "31", "60", "9" * 40, "MON", "mo", "e9"]
OWN_WORDS = re.compile(
    r"""['"].* (is|has|could|runs|never) |^cron\(…\) |^this form|^there is""", re.DOTALL
)


def check_time(moment):
    assert parse_time(to_iso(to_ms(moment))) == moment


def check_delay(delay):
    assert 0 <= delay <= MAX_DURATION


def check_series(timezone="Australia/Lord_Howe", **fields):
    timing = TimingRequest(timezone=timezone, **fields).stored()
    series = timing.recurrence(now := ms(START))
    found = list(islice(series.after(now), 3))
    assert all(a < b for a, b in pairwise([now, *found]))
    assert series.between(now + 1, max([now, *found]), 9) == found
    assert timing.describe(now)


FRONT_ENDS = {
    "time": (
        parse_time,
        lambda text: check_time(parse_time(text)),
        ["2027-03-25T21:00:00.5+08:00", "2199-12-31 23:59Z", "1805979600.25", "1805979600000"],
    ),
    "delay": (
        parse_delay,
        lambda text: check_delay(parse_delay(text)),
        ["600000", "1.5h", "1h 30m", "2 weeks"],
    ),
    "every": (
        parse_every,
        lambda text: check_series(every=text),
        ["15m", "1mo", "rate(5 minutes)", "10y", "2w", "1h30m", "PT1H30M", "P1M"],
    ),
    "cron": (
        _checked_cron,
        lambda text: check_series(
            cron=text, timezone=parse_crons(text.strip()).zone or "Australia/Lord_Howe"
        ),
        [
            *("*/15 9-17 1,L * MON-FRI", "5 4/3 2 LW 1-6/2 5L", "0 0 29 2 */7", "0 2 * * 1#2"),
            *("cron(0 22-2 ? * 2-6 2027-2030)", "cron(0/5 1 L 2 ? 2028/4)", "@daily"),
            *("0 0 9 ? * FRI-MON", "TZ=Australia/Lord_Howe 0 9 15W,L-2 * ?", "0 0 9 ? * 6#3 2028"),
        ],
    ),
    "rrule": (
        parse_rrule,
        lambda text: check_series(
            rrule=text, timezone=parse_rrule(text).zone or "Australia/Lord_Howe"
        ),
        [
            "FREQ=MONTHLY;INTERVAL=2;BYDAY=-1MO,TU;BYSETPOS=1,-2;COUNT=30",
            "DTSTART:20270302T090000Z\nRRULE:FREQ=HOURLY;BYMINUTE=5;UNTIL=20280101\nEXDATE:20270303",
            "FREQ=YEARLY;BYWEEKNO=1,-1;BYYEARDAY=1,2,-3;WKST=SU",
        ],
    ),
}


def mutated(random, text):
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, len(text))
        text = text[:at] + random.choice(PIECES) + text[at + random.randint(0, 1) :]
    return text


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_any_text_gives_a_value_or_names_the_cause(name):
    (parse, check, seeds), random = FRONT_ENDS[name], Random(name)
    accepted, refusals = [], []
    for text in (mutated(random, random.choice(seeds)) for _ in range(6000)):
        try:
            parse(text)
        except ValueError as error:
            refusals.append(str(error))
        else:
            accepted.append(text)
    for text in accepted:
        check(text)
    assert len(accepted) > 100
    assert [text for text in refusals if not OWN_WORDS.search(text) or len(text) > 400] == []
