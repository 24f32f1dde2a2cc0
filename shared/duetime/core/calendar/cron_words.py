"""A cron in English, told from the values that it matches.

cronsim's own `explain` reads the text instead, and so calls `0 12 1-31 * 1`, which fires daily,
"on Monday", and `*/45` "every 45th minute".
"""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby, product

from cronsim import CronSim

from duetime.core.calendar.cron_syntax import DAYS, MONTHS

_MOST_TIMES_LISTED = 6
_WEEKS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", CronSim.LAST: "last"}
_LAST_DAYS = {CronSim.LAST: "the last day", CronSim.LAST_WEEKDAY: "the last weekday"}


def describe(sim: CronSim, years: Collection[int] | None) -> str:
    listed = len(sim.hours) * len(sim.minutes) * len(sim.seconds) <= _MOST_TIMES_LISTED
    parts = [_times(sim) if listed else _rhythm(sim), _days(sim) or ("every day" if listed else "")]
    if len(sim.months) < len(MONTHS):
        parts.append(f"in {_joined(_spans(sim.months, lambda month: MONTHS[month - 1]))}")
    if years:
        parts.append(f"in {_joined(_spans(years))}")
    text = " ".join(filter(None, parts))
    return text[0].upper() + text[1:]


def _times(sim: CronSim) -> str:
    shape = "{:02}:{:02}" if sim.seconds == {0} else "{:02}:{:02}:{:02}"
    times = sorted(product(sim.hours, sim.minutes, sim.seconds))
    return f"at {_joined([shape.format(*time) for time in times])}"


def _rhythm(sim: CronSim) -> str:
    """From the finest unit up, as in `at second 5 of every minute of hours 9 and 17`."""
    units = [("second", sim.seconds, 60), ("minute", sim.minutes, 60), ("hour", sim.hours, 24)]
    phrases: list[str] = []
    for unit, values, size in units[sim.seconds == {0} :]:
        step = size // len(values)
        if step == size or values != set(range(0, size, step)) or size % step:
            phrases.append(_numbered(unit, values))
        elif step > 1:
            phrases.append(f"every {_ordinal(step)} {unit}" if phrases else f"every {step} {unit}s")
        elif not (phrases and phrases[-1].startswith("every")):
            phrases.append(f"every {unit}")
    return ("" if phrases[0].startswith("every") else "at ") + " of ".join(phrases)


def _days(sim: CronSim) -> str:
    """Empty for every day."""
    dates, weekdays = _dates(sim), _weekdays(sim)
    if dates and weekdays:
        return f"on {dates} {'if it is' if sim.day_and else 'and also on'} {weekdays}"
    return f"on {dates or weekdays}" if sim.day_and and (dates or weekdays) else ""


def _dates(sim: CronSim) -> str:
    numbers = sim.days - _LAST_DAYS.keys()
    if len(numbers) == 31:
        return ""
    last = [words for day, words in _LAST_DAYS.items() if day in sim.days]
    return f"{_joined([_numbered('day', numbers), *last] if numbers else last)} of the month"


def _weekdays(sim: CronSim) -> str:
    def name(day: int) -> str:
        return DAYS[day % 7]

    plain = {day or 7 for day in sim.weekdays if isinstance(day, int)}
    if len(plain) == len(DAYS):
        return ""
    nth = sorted({(day[1], day[0] % 7) for day in sim.weekdays if isinstance(day, tuple)})
    monthly = [f"the {_WEEKS[week]} {name(day)} of the month" for week, day in nth]
    return _joined([*_spans(plain, name), *monthly], "or" if sim.day_and and _dates(sim) else "and")


def _numbered(unit: str, values: Collection[int]) -> str:
    return f"{unit}{'s' if len(values) > 1 else ''} {_joined(_spans(values))}"


def _spans(values: Collection[int], name: Callable[[int], str] = str) -> list[str]:
    """Each value, with three or more neighbours as one span."""
    spans = []
    for _, group in groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in group]
        spans += names if len(names) < 3 else [f"{names[0]} through {names[-1]}"]
    return spans


def _joined(words: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _ordinal(step: int) -> str:
    return {2: "2nd", 3: "3rd"}.get(step, f"{step}th")
