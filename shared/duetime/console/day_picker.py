"""Days and times as people choose them, to and from the crons or the rule that mean the same."""

import re
from collections import defaultdict
from typing import NamedTuple

from duetime.console.forms import Form
from duetime.core.errors import Invalid, shown

WEEKDAYS = {
    "MON": "Monday",
    "TUE": "Tuesday",
    "WED": "Wednesday",
    "THU": "Thursday",
    "FRI": "Friday",
    "SAT": "Saturday",
    "SUN": "Sunday",
}
WEEKS = {"1": "Every week", "2": "Every other week", "3": "Every 3 weeks", "4": "Every 4 weeks"}
_ORDINALS = {"#1": "First", "#2": "Second", "#3": "Third", "#4": "Fourth", "L": "Last"}
# The choices of a day in the month, under their spelling in a cron.
DATES = {"L": "Last day"} | {str(day): f"Day {day}" for day in range(1, 32)}
NTH_WEEKDAYS = {
    day + mark: f"{ordinal} {name}"
    for mark, ordinal in _ORDINALS.items()
    for day, name in WEEKDAYS.items()
}
_SHORTHANDS = {",".join(WEEKDAYS): "*", "MON,TUE,WED,THU,FRI": "MON-FRI"}
_MAX_TIMES = 20

_TIME = re.compile(r"(\d\d?)(?:[:.h](\d\d))? ?([ap]m)?", re.ASCII)
_CRON = re.compile(r"(?P<minute>\d+) (?P<hours>[\d,]+) (?P<date>\S+) \* (?P<days>\S+)")
_RULE = re.compile(
    r"RRULE:FREQ=WEEKLY;INTERVAL=(?P<weeks>\d);BYDAY=(?P<days>[A-Z,]+);"
    r"BYHOUR=(?P<hours>[\d,]+);BYMINUTE=(?P<minute>\d+);BYSECOND=0"
)


class TimeOfDay(NamedTuple):
    hour: int
    minute: int


def to_timing(form: Form) -> dict[str, str]:
    """The text of the field `cron` or `rrule`, with a line for each minute past the hour."""
    hours_by_minute = defaultdict(list)
    for time in form.read("times", _times):
        hours_by_minute[time.minute].append(str(time.hour))
    times = [(minute, ",".join(hours)) for minute, hours in hours_by_minute.items()]
    if form["repeat"] == "monthly":
        day = _choice(form, "dayOfMonth", DATES | NTH_WEEKDAYS)
        days = f"{day} * *" if day in DATES else f"* * {day}"
    elif not (chosen := [day for day in WEEKDAYS if form[f"days.{day}"] == "True"]):
        raise Invalid("days: choose at least one", field="days")
    elif (weeks := _choice(form, "weeks", WEEKS)) == "1":
        days = f"* * {_SHORTHANDS.get(listed := ','.join(chosen), listed)}"
    else:
        rule = f"RRULE:FREQ=WEEKLY;INTERVAL={weeks};BYDAY={','.join(day[:2] for day in chosen)}"
        lines = (f"{rule};BYHOUR={hours};BYMINUTE={minute};BYSECOND=0" for minute, hours in times)
        return {"rrule": "\n".join(lines)}
    return {"cron": "\n".join(f"{minute} {hours} {days}" for minute, hours in times)}


def from_timing(field: str, text: str) -> Form | None:
    """The choices that give exactly this text, if there are any."""
    matches = map((_CRON if field == "cron" else _RULE).fullmatch, text.splitlines())
    if not (lines := [line.groupdict() for line in matches if line]):
        return None
    times = (
        f"{hour:0>2}:{each['minute']:0>2}" for each in lines for hour in each["hours"].split(",")
    )
    form = Form(times=", ".join(sorted(times)), repeat="weekly", weeks=lines[0].get("weeks", "1"))
    date, days = lines[0].get("date", "*"), lines[0]["days"]
    if date != "*" or days in NTH_WEEKDAYS:
        form.update(repeat="monthly", dayOfMonth=days if date == "*" else date)
    else:
        listed = next((full for full, short in _SHORTHANDS.items() if short == days), days)
        chosen = {day[:2] for day in listed.split(",")}
        form.update({f"days.{day}": "True" for day in WEEKDAYS if day[:2] in chosen})
    try:
        return form if to_timing(form) == {field: text} else None
    except Invalid:
        return None


def _times(text: str) -> list[TimeOfDay]:
    typed = re.split(r"[,;&]|\band\b|(?<=[\dm]) (?=\d)", " ".join(text.lower().split()))
    parts = [part.strip() for part in typed if part.strip()]
    if not 1 <= len(parts) <= _MAX_TIMES:
        raise ValueError(f"give 1 to {_MAX_TIMES} times; for more, use an interval or a cron")
    return sorted(set(map(_time, parts)))


def _time(text: str) -> TimeOfDay:
    if found := _TIME.fullmatch(text):
        hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
        if minute < 60 and hour in (range(1, 13) if half else range(24)):
            return TimeOfDay(hour % 12 + 12 * (half == "pm") if half else hour, minute)
    raise ValueError(f"{shown(text)} is not a time of day; write it like 09:00 or 5:30 pm")


def _choice(form: Form, name: str, choices: dict[str, str]) -> str:
    if form[name] not in choices:
        raise Invalid(f"{name}: choose one from the list", field=name)
    return form[name]
