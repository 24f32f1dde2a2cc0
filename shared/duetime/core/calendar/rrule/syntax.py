"""Reads an RFC 5545 rule, bare or as the lines that calendars export.

dateutil's `rrulestr` refuses much of what they export, reads some mistakes as other rules, and
doesn't give out the parts that a description needs.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from duetime.core.calendar.clock import WallClock
from duetime.core.calendar.words import joined
from duetime.core.calendar.zones import canonical_zone, load_zone
from duetime.core.errors import shown
from duetime.core.limits import DAY, HOUR, LAST_YEAR, MINUTE, SECOND

# Each frequency's unit, and its greatest length.
FREQUENCIES = {
    "SECONDLY": ("second", SECOND),
    "MINUTELY": ("minute", MINUTE),
    "HOURLY": ("hour", HOUR),
    "DAILY": ("day", DAY),
    "WEEKLY": ("week", 7 * DAY),
    "MONTHLY": ("month", 31 * DAY),
    "YEARLY": ("year", 366 * DAY),
}
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
# A rule's field for each list of numbers, and their range. Those that may be negative can't be 0.
_NUMBER_LISTS = {
    "BYSECOND": ("seconds", 0, 59),
    "BYMINUTE": ("minutes", 0, 59),
    "BYHOUR": ("hours", 0, 23),
    "BYMONTHDAY": ("month_days", -31, 31),
    "BYYEARDAY": ("year_days", -366, 366),
    "BYWEEKNO": ("weeks", -53, 53),
    "BYMONTH": ("months", 1, 12),
    "BYSETPOS": ("positions", -366, 366),
}
_PARTS = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", *_NUMBER_LISTS)
_NOT_WITH = {
    "BYMONTHDAY": {"WEEKLY"},
    "BYYEARDAY": {"DAILY", "WEEKLY", "MONTHLY"},
    "BYWEEKNO": FREQUENCIES.keys() - {"YEARLY"},
}
_FIRST_YEAR = 1900

_READ = ("DTSTART", "RRULE", "EXDATE", "RDATE")
# These change an event's times, so ignoring them would be wrong.
_UNSUPPORTED = ("EXRULE", "RECURRENCE-ID")
_LINE_START = rf"(?:{'|'.join((*_READ, *_UNSUPPORTED))}|DTEND|DURATION|BEGIN|END)[:;]"
_LINE = re.compile(r'([A-Za-z-]+) ?((?:;(?:"[^"]*"|[^:;"])*)*):(.*)')


class Stamp(NamedTuple):
    """A date or a time as written. With no zone, it is in the schedule's."""

    wall: datetime
    zone: str | None
    is_date: bool

    def wall_on(self, clock: WallClock) -> datetime:
        if self.is_date or not self.zone or self.zone == clock.zone.key:
            return self.wall
        return clock.wall(WallClock(load_zone(self.zone)).instant(self.wall))


class Rule(NamedTuple):
    """One RRULE line. An empty set is a part that was left out."""

    frequency: str
    interval: int = 1
    max_count: int | None = None
    until: Stamp | None = None
    week_start: int = 0
    months: frozenset[int] = frozenset()
    weeks: frozenset[int] = frozenset()
    year_days: frozenset[int] = frozenset()
    month_days: frozenset[int] = frozenset()
    # The weekday, where Monday is 0, and which of the month or year it is, or 0 for each.
    weekdays: frozenset[tuple[int, int]] = frozenset()
    hours: frozenset[int] = frozenset()
    minutes: frozenset[int] = frozenset()
    seconds: frozenset[int] = frozenset()
    positions: frozenset[int] = frozenset()

    @property
    def unit(self) -> str:
        return FREQUENCIES[self.frequency][0]

    @property
    def period(self) -> int:
        return FREQUENCIES[self.frequency][1]

    @property
    def without_end(self) -> "Rule":
        return self._replace(max_count=None, until=None)


class Event(NamedTuple):
    """The lines that say when an event happens."""

    start: Stamp | None
    rules: tuple[Rule, ...]
    added: tuple[Stamp, ...]
    excluded: tuple[Stamp, ...]


def parse_event(text: str) -> Event:
    rules: list[Rule] = []
    stamps: dict[str, list[Stamp]] = defaultdict(list)
    for name, parameters, value in _properties(text):
        if name == "RRULE":
            rules.append(_rule(value))
        else:
            typed_zone = re.search(r';\s*TZID="?([^;"]*)', parameters, re.IGNORECASE)
            zone = typed_zone and canonical_zone(typed_zone[1])
            # An RDATE may be a period, of which only the start matters.
            values = (each.partition("/")[0] for each in _items(value, ","))
            stamps[name] += (_stamp(name, each, zone) for each in values)
    if len(stamps["DTSTART"]) > 1:
        raise ValueError("there is more than one DTSTART; give one event")
    if not rules and not stamps["RDATE"]:
        raise ValueError(f"{shown(text)} has no RRULE; write one like FREQ=WEEKLY;BYDAY=TU")
    added = stamps["RDATE"] + ([] if rules else stamps["DTSTART"])
    start = next(iter(stamps["DTSTART"]), None)
    return Event(start, tuple(rules), tuple(added), tuple(stamps["EXDATE"]))


def _properties(text: str) -> Iterator[tuple[str, str, str]]:
    """The name, parameters and value of each line that is read, outside alarms and time zones."""
    inside: list[str] = []
    for line in _lines(text):
        found = _LINE.fullmatch(line)
        name, parameters, value = found.groups() if found else ("RRULE", "", line)
        name = name.upper()
        if name == "BEGIN":
            inside.append(value.strip().upper())
        elif name == "END":
            inside = inside[:-1]
        elif inside and (inside[-1] not in ("VEVENT", "VTODO") or not found):
            continue
        elif name in _READ:
            yield name, parameters, value
        elif name in _UNSUPPORTED:
            raise ValueError(f"{name} is not supported; state the change with EXDATE and RDATE")
        elif not inside and name not in ("DTEND", "DURATION", "SUMMARY", "UID"):
            raise ValueError(f"{shown(name)} is not a line of a rule; use {joined(_READ, 'or')}")


def _lines(text: str) -> list[str]:
    lines = "\n".join(text.removeprefix("\ufeff").strip().splitlines())
    if "\n" not in lines:
        # A shell leaves \n as it is typed, and a one-line form field turns a line end into a space.
        lines = re.sub(
            rf"(?i)(\\r)?\\n|(?<!\s)\s+(?={_LINE_START})|(?<=[\dZ]) (?=FREQ=)", "\n", lines
        )
    # An indented line continues the one before it, unless it plainly starts anew.
    unfolded = re.sub(rf"(?i)\n[ \t](?![ \t]*{_LINE_START})", "", lines)
    return [line.strip() for line in unfolded.split("\n") if line.strip()]


def _items(text: str, separator: str) -> list[str]:
    """In upper case and without spaces. A separator at the end adds nothing."""
    return "".join(text.upper().split()).rstrip(separator).split(separator)


def _stamp(name: str, text: str, zone: str | None) -> Stamp:
    try:
        if not re.fullmatch(r"\d{4}-?\d\d-?\d\d(T\d\d:?\d\d(:?\d\d)?Z?)?", text, re.ASCII):
            raise ValueError("write it like 20270302T090000 or 20270302")
        wall = datetime.fromisoformat(text.removesuffix("Z"))
    except ValueError as error:
        raise ValueError(f"{name} {shown(text)} is not a date or a time; {error}") from None
    if name == "UNTIL":  # Some calendars write the year 9999 for "never".
        wall = min(wall, datetime(LAST_YEAR, 12, 31, 23, 59, 59))
    if not _FIRST_YEAR <= wall.year <= LAST_YEAR:
        raise ValueError(f"{name} {shown(text)} is outside the years {_FIRST_YEAR} to {LAST_YEAR}")
    return Stamp(wall, "UTC" if text.endswith("Z") else zone, is_date="T" not in text)


def _rule(text: str) -> Rule:
    parts: dict[str, str] = {}
    for part in filter(None, _items(text, ";")):
        name, _, value = part.partition("=")
        if name in parts:
            raise ValueError(f"{name} is given twice; keep one")
        if name not in _PARTS and not name.startswith("X-"):
            raise ValueError(f"{shown(part)} is not a part of a rule; use {', '.join(_PARTS)}")
        parts[name] = value
    if "FREQ" not in parts:
        raise ValueError(f"{shown(text)} has no FREQ; write a rule like FREQ=WEEKLY;BYDAY=TU")
    if "COUNT" in parts and "UNTIL" in parts:
        raise ValueError("a rule takes COUNT or UNTIL, and this has both; keep one")
    frequency = _one_of("FREQ", parts["FREQ"], tuple(FREQUENCIES))
    for name, frequencies in _NOT_WITH.items():
        if name in parts and frequency in frequencies:
            raise ValueError(f"{name} is not allowed with FREQ={frequency}; change one of them")
    lists: dict[str, Any] = {
        field: frozenset(_number(name, each, low, high) for each in _items(parts[name], ","))
        for name, (field, low, high) in _NUMBER_LISTS.items()
        if name in parts
    }
    return Rule(
        frequency,
        interval=_number("INTERVAL", parts.get("INTERVAL", "1"), 1, 10**6),
        max_count=_number("COUNT", parts["COUNT"], 1, 10**9) if "COUNT" in parts else None,
        until=_stamp("UNTIL", parts["UNTIL"], None) if "UNTIL" in parts else None,
        week_start=_WEEKDAYS.index(_one_of("WKST", parts.get("WKST", "MO"), _WEEKDAYS)),
        weekdays=frozenset(_weekdays(parts)),
        **lists,
    )


def _weekdays(parts: dict[str, str]) -> Iterator[tuple[int, int]]:
    for text in _items(parts["BYDAY"], ",") if "BYDAY" in parts else ():
        name = text.lstrip("+-0123456789")
        weekday, number = _WEEKDAYS.index(_one_of("BYDAY", name, _WEEKDAYS)), text[:-2]
        if number and (parts["FREQ"] not in ("MONTHLY", "YEARLY") or "BYWEEKNO" in parts):
            raise ValueError(
                f"BYDAY {shown(text)} is counted within a month or a year; "
                "use FREQ=MONTHLY, or FREQ=YEARLY without BYWEEKNO"
            )
        most = 5 if parts["FREQ"] == "MONTHLY" or "BYMONTH" in parts else 53
        yield weekday, _number("BYDAY's number", number, -most, most) if number else 0


def _one_of(name: str, text: str, choices: tuple[str, ...]) -> str:
    if text not in choices:
        raise ValueError(f"{name} {shown(text)} is not valid; write {joined(choices, 'or')}")
    return text


def _number(name: str, text: str, low: int, high: int) -> int:
    number = int(text) if re.fullmatch(r"[+-]?[0-9]{1,10}", text) else high + 1
    if not low <= number <= high or (low < 0 and not number):
        allowed = f"1 to {high}, or -1 to {low} from the end" if low < 0 else f"{low} to {high:,}"
        raise ValueError(f"{name} {shown(text)} is not valid; write {allowed}")
    return number
