"""The English that descriptions of timings share."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby, product

DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
MOST_TIMES_LISTED = 6
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def every(number: int, unit: str) -> str:
    return f"every {unit}" if number == 1 else f"every {number:,} {unit}s"


def how_often(number: int) -> str:
    return "once" if number == 1 else f"{number:,} times"


def at_times(times: Collection[tuple[int, int, int]]) -> str:
    """Given as hour, minute and second."""
    shape = "{:02}:{:02}:{:02}" if any(time[2] for time in times) else "{:02}:{:02}"
    return f"at {joined([shape.format(*time) for time in sorted(times)])}"


def clock_times(hours: Collection[int], minutes: Collection[int], seconds: Collection[int]) -> str:
    """A few times as a list, and more as in `at second 5 of every minute of hours 9 and 17`."""
    if len(hours) * len(minutes) * len(seconds) <= MOST_TIMES_LISTED:
        return at_times(list(product(hours, minutes, seconds)))
    units = [("second", seconds, 60), ("minute", minutes, 60), ("hour", hours, 24)]
    phrases: list[str] = []
    for unit, values, size in units[set(seconds) == {0} :]:
        step = size // len(values)
        if step == size or set(values) != set(range(0, size, step)) or size % step:
            phrases.append(numbered(unit, values))
        elif step > 1:
            phrases.append(f"every {ordinal(step)} {unit}" if phrases else every(step, unit))
        elif not (phrases and phrases[-1].startswith("every")):
            phrases.append(f"every {unit}")
    return ("" if phrases[0].startswith("every") else "at ") + " of ".join(phrases)


def weekday_spans(days: Collection[int]) -> list[str]:
    """Monday is 1, and Sunday 0 or 7."""
    return spans({day or 7 for day in days}, lambda day: DAYS[day % 7])


def in_months(months: Collection[int]) -> str:
    return f"in {joined(spans(months, lambda month: MONTHS[month - 1]))}"


def numbered(unit: str, values: Collection[int]) -> str:
    return f"{unit}{'s' if len(values) > 1 else ''} {joined(spans(values))}"


def spans(values: Collection[int], name: Callable[[int], str] = str) -> list[str]:
    """Each value, with three or more neighbours as one span."""
    found = []
    for _, group in groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in group]
        found += names if len(names) < 3 else [f"{names[0]} through {names[-1]}"]
    return found


def joined(words: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def nth(number: int) -> str:
    """A negative number counts from the end: `second`, `last`, `third-to-last`."""
    word = _ORDINALS[abs(number) - 1] if abs(number) <= len(_ORDINALS) else ordinal(abs(number))
    return word if number > 0 else "last" if number == -1 else f"{word}-to-last"
