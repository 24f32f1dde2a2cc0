"""A cron in English, told from the values that it matches.

cronsim's own `explain` reads the text instead, and so calls `0 12 1-31 * 1`, which fires daily,
"on Monday", and `*/45` "every 45th minute".
"""

from collections.abc import Collection

from duetime.core.calendar import words
from duetime.core.calendar.cron.dates import Matcher, RelativeDate
from duetime.core.calendar.words import DAYS, MONTHS, joined

_LAST_DAYS = {Matcher.LAST: "the last day", Matcher.LAST_WEEKDAY: "the last weekday"}


def describe(cron: Matcher, years: Collection[int] | None) -> str:
    listed = len(cron.hours) * len(cron.minutes) * len(cron.seconds) <= words.MOST_TIMES_LISTED
    parts = [
        words.clock_times(cron.hours, cron.minutes, cron.seconds),
        _days(cron) or ("every day" if listed else ""),
        words.in_months(cron.months) if len(cron.months) < len(MONTHS) else "",
        f"in {joined(words.spans(years))}" if years else "",
    ]
    return " ".join(filter(None, parts))


def _days(cron: Matcher) -> str:
    """Empty for every day."""
    dates, weekdays = _dates(cron), _weekdays(cron)
    if dates and weekdays:
        return f"on {dates} {'if it is' if cron.day_and else 'and also on'} {weekdays}"
    return f"on {dates or weekdays}" if cron.day_and and (dates or weekdays) else ""


def _dates(cron: Matcher) -> str:
    numbers = cron.days - _LAST_DAYS.keys()
    if len(numbers) == 31:
        return ""
    dates = [words.numbered("day", numbers)] if numbers else []
    dates += map(_relative_date, sorted(cron.relative_dates))
    dates += [name for day, name in _LAST_DAYS.items() if day in cron.days]
    return f"{joined(dates)} of the month"


def _relative_date(date: RelativeDate) -> str:
    day = f"day {date.day}" if date.day > 0 else f"the {words.nth(date.day)} day"
    return f"the weekday nearest {day}" if date.nearest_weekday else day


def _weekdays(cron: Matcher) -> str:
    plain = {day % 7 for day in cron.weekdays if isinstance(day, int)}
    if len(plain) == len(DAYS):
        return ""
    counted = sorted({(day[1], day[0] % 7) for day in cron.weekdays if isinstance(day, tuple)})
    monthly = [
        f"the {words.nth(-1 if week == Matcher.LAST else week)} {DAYS[day]} of the month"
        for week, day in counted
    ]
    conjunction = "or" if cron.day_and and _dates(cron) else "and"
    return joined([*words.weekday_spans(plain), *monthly], conjunction)
