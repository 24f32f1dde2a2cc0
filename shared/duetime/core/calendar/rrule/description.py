"""A rule in English."""

from collections.abc import Collection, Sequence
from datetime import datetime

from duetime.core.calendar import words
from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.rrule.syntax import Event, Rule, Stamp
from duetime.core.calendar.words import DAYS, MONTHS, joined
from duetime.core.limits import DAY, HOUR, MINUTE, SECOND

_MOST_DATES_LISTED = 3


def describe(event: Event, rules: Sequence[Rule], origin: datetime, clock: WallClock) -> str:
    """`rules` are the event's, with their defaults."""
    text = "; and ".join(_rule(rule, clock) for rule in rules)
    if rules and event.start:
        text = f"from {_moment(origin)}, {text}"
    if event.added:
        text += f"{', and also ' if rules else ''}on {_stamps(event.added, clock)}"
    if event.excluded:
        text += f", except on {_stamps(event.excluded, clock)}"
    return text


def _rule(rule: Rule, clock: WallClock) -> str:
    text = " ".join(
        filter(None, [words.every(rule.interval, rule.unit), _days(rule), _times(rule)])
    )
    if rule.positions:
        places = [words.nth(n) for n in _in_order(rule.positions)]
        text += f", keeping the {joined(places)} of each {rule.unit}"
    if rule.max_count:
        text += f", {words.how_often(rule.max_count)}"
    return text + (f", until {_stamps([rule.until], clock)}" if rule.until else "")


def _days(rule: Rule) -> str:
    one_date = len(rule.months) == len(rule.month_days) == 1 and min(rule.month_days) > 0
    if one_date and not (rule.weekdays or rule.year_days or rule.weeks):
        return f"on {MONTHS[min(rule.months) - 1]} {min(rule.month_days)}"
    limits = [
        _weekdays(rule),
        _counted("day", rule.month_days, "month"),
        _counted("day", rule.year_days, "year"),
    ]
    parts = [
        f"on {' if it is '.join(filter(None, limits))}" if any(limits) else "",
        f"in {_counted('week', rule.weeks, 'year')}" if rule.weeks else "",
        words.in_months(rule.months) if rule.months else "",
    ]
    # Otherwise the day on which a week starts makes no difference.
    counts_weeks = rule.unit == "week" and rule.interval > 1 and len(rule.weekdays) > 1
    if rule.week_start and (counts_weeks or rule.weeks):
        parts.append(f"(weeks start on {DAYS[(rule.week_start + 1) % 7]})")
    return " ".join(filter(None, parts))


def _weekdays(rule: Rule) -> str:
    names = words.weekday_spans({day + 1 for day, n in rule.weekdays if not n})
    for number in _in_order({n for _, n in rule.weekdays if n}):
        days = sorted(day for day, n in rule.weekdays if n == number)
        names += [f"the {words.nth(number)} {DAYS[(day + 1) % 7]}" for day in days]
    return joined(names) if names else ""


def _counted(unit: str, numbers: Collection[int], whole: str) -> str:
    forwards = [n for n in numbers if n > 0]
    names = [words.numbered(unit, forwards)] if forwards else []
    names += [f"the {words.nth(n)} {unit}" for n in _in_order(numbers) if n < 0]
    return f"{joined(names)} of the {whole}" if names else ""


def _times(rule: Rule) -> str:
    if rule.period >= DAY:
        return words.clock_times(rule.hours, rule.minutes, rule.seconds)
    phrases = []
    for name, values, unit, size in (
        ("second", rule.seconds, SECOND, 60),
        ("minute", rule.minutes, MINUTE, 60),
        ("hour", rule.hours, HOUR, 24),
    ):
        if unit >= rule.period and len(values) < size:
            phrases.append(f"during {words.numbered(name, values)}")
        elif unit < rule.period and (unit > SECOND or values != {0}):
            phrases.append(f"at {words.numbered(name, values)}")
    return " ".join(phrases)


def _in_order(numbers: Collection[int]) -> list[int]:
    """Those counted from the end come last."""
    return sorted(numbers, key=lambda number: (number < 0, number))


def _stamps(stamps: Sequence[Stamp], clock: WallClock) -> str:
    if len(stamps) > _MOST_DATES_LISTED:
        return f"{len(stamps):,} listed dates"
    texts = {f"{s.wall:%Y-%m-%d}" if s.is_date else _moment(s.wall_on(clock)) for s in stamps}
    return joined(sorted(texts))


def _moment(wall: datetime) -> str:
    return f"{wall:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
