"""Brings each accepted spelling of cron to cronsim's six fields, and refuses what it misreads."""

import re
from typing import NamedTuple

from duetime.core.errors import shown
from duetime.core.limits import LAST_YEAR


class Field(NamedTuple):
    name: str
    low: int
    high: int
    example: str

    def refuse(self, text: str, fault: str = "is not valid") -> ValueError:
        return ValueError(
            f"the {self.name} field {shown(text)} {fault}; "
            f"write {self.low} to {self.high}, or forms such as {self.example}"
        )

    def refuse_backwards(self, first: int, last: int) -> ValueError:
        names = {"day-of-week": (*DAYS, DAYS[0]), "month": ("", *MONTHS)}.get(self.name)
        ends = first, max(first, self.high), self.low, last
        a, b, c, d = (names[end][:3].upper() if names else end for end in ends)
        return ValueError(
            f"the {self.name} field '{a}-{d}' runs backwards; split the range into {a}-{b},{c}-{d}"
        )


FIELDS = (
    Field("second", 0, 59, "*, 0,30 or */10"),
    Field("minute", 0, 59, "*, 0,30, 10-20 or */15"),
    Field("hour", 0, 23, "*, 9-17, 22-23,0-2 or */6"),
    Field("day-of-month", 1, 31, "*, 1,15, L or LW"),
    Field("month", 1, 12, "*, JAN,JUL or */3"),
    Field("day-of-week", 0, 6, "*, MON-FRI, 5L or MON#2"),
)
_WEEKDAY = Field("day-of-week", 1, 7, "?, MON-FRI, 6L or 2#1 (in cron(…), Sunday is 1)")
_YEAR = Field("year", 1970, LAST_YEAR, "*, 2027 or 2027-2030")
DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_SHORTHANDS = {
    "@YEARLY": "0 0 1 1 *",
    "@ANNUALLY": "0 0 1 1 *",
    "@MONTHLY": "0 0 1 * *",
    "@WEEKLY": "0 0 * * 0",
    "@DAILY": "0 0 * * *",
    "@MIDNIGHT": "0 0 * * *",
    "@HOURLY": "0 * * * *",
}
_RANGE = re.compile(r"(?:\*|(\d{1,4})(?:-(\d{1,4}))?)(?:/(\d{1,4}))?", re.ASCII)
_SPECIAL = {"day-of-month": re.compile(r"LW?"), "day-of-week": re.compile(r"[0-7](L|#[1-5])")}


def normalize(text: str) -> tuple[list[str], frozenset[int] | None]:
    """The six fields, seconds first and names as numbers, and the years if they are limited."""
    text = re.sub(r" ?, ?", ",", " ".join(text.upper().split()))
    if text.startswith("@"):
        if text not in _SHORTHANDS:
            known = ", ".join(_SHORTHANDS).lower()
            raise ValueError(f"{shown(text.lower())} is not a shorthand; use one of {known}")
        text = _SHORTHANDS[text]
    wrapped = re.fullmatch(r"CRON ?\((.*)\)", text)
    parts, years = _from_eventbridge(wrapped[1].split()) if wrapped else (_from_debian(text), None)
    for field, part in zip(FIELDS, parts, strict=True):
        _check(field, part)
    return parts, years


def _from_debian(text: str) -> list[str]:
    if text.startswith("RATE"):
        raise ValueError(f"{shown(text.lower())} is an interval; give it as `every`, not `cron`")
    if "?" in text:
        raise ValueError(f"? belongs inside EventBridge's cron(…); write {_without_doubt(text)}")
    parts = text.split()
    if len(parts) not in (5, 6):
        raise ValueError(
            f"{shown(text)} has {len(parts)} fields; write five "
            "(minute hour day-of-month month day-of-week), or six with seconds first"
        )
    *clock, months, weekdays = ["0", *parts][-6:]
    weekdays = re.sub(r"\b([1-6])-0\b", r"\1-7", _numbered(weekdays, DAYS, 0))
    return [*clock, _numbered(months, MONTHS, 1), weekdays]


def _without_doubt(text: str) -> str:
    """With * for its ?, EventBridge's form would pass as six fields with seconds first."""
    try:
        normalize(wrapped := f"cron({text})")
    except ValueError:
        return f"* instead, as in {shown(text.replace('?', '*'))}, where Sunday is 0"
    return f"{shown(wrapped)}, where Sunday is 1"


def _from_eventbridge(parts: list[str]) -> tuple[list[str], frozenset[int] | None]:
    if len(parts) != 6:
        raise ValueError(
            f"cron(…) has {len(parts)} fields; write six: "
            "minute hour day-of-month month day-of-week year"
        )
    minutes, hours, days, months, weekdays, years = parts
    days, weekdays = ("*" if part == "?" else part for part in (days, weekdays))
    if "*" not in (days, weekdays):
        raise ValueError("cron(…) takes a day-of-month or a day-of-week; write ? for the other")
    weekdays = ",".join(map(_from_sunday_one, _numbered(weekdays, DAYS, 1).split(",")))
    fields = ["0", minutes, hours, days, _numbered(months, MONTHS, 1), weekdays]
    return list(map(_unwrapped, FIELDS, fields)), None if years == "*" else _years(years)


def _numbered(part: str, names: tuple[str, ...], first: int) -> str:
    """Names in full or by their first three letters."""
    numbers = {
        spelling.upper(): str(number)
        for number, name in enumerate(names, first)
        for spelling in (name, name[:3])
    }
    return re.sub(rf"\b({'|'.join(numbers)})(?=L?\b)", lambda name: numbers[name[0]], part)


def _from_sunday_one(term: str) -> str:
    found = re.fullmatch(r"(\*|[1-7](?:-[1-7])?)(L|[#/][0-9]+)?", "7" if term == "L" else term)
    if not found:
        raise _WEEKDAY.refuse(term)
    days, suffix = found[1], found[2] or ""
    if suffix.startswith("/") and days.isdigit():
        days += "-7"
    return re.sub(r"\d", lambda day: str(int(day[0]) - 1), days) + suffix


def _unwrapped(field: Field, part: str) -> str:
    """EventBridge lets a range run over the end of its field, as in 22-2."""

    def split(span: re.Match[str]) -> str:
        wraps = int(span[1]) > int(span[2])
        return f"{span[1]}-{field.high},{field.low}-{span[2]}" if wraps else span[0]

    return re.sub(r"\b([0-9]{1,2})-([0-9]{1,2})(?=,|$)", split, part)


def _years(part: str) -> frozenset[int]:
    _check(_YEAR, part)
    years: set[int] = set()
    for first, last, step in (_RANGE.findall(term)[0] for term in part.split(",")):
        end = last or (first if first and not step else _YEAR.high)
        years.update(range(int(first or _YEAR.low), int(end) + 1, int(step or 1)))
    return frozenset(years)


def _check(field: Field, part: str) -> None:
    highest = 7 if field.name == "day-of-week" else field.high
    for term in part.split(","):
        if field.name in _SPECIAL and _SPECIAL[field.name].fullmatch(term):
            continue
        if not (found := _RANGE.fullmatch(term)):
            raise field.refuse(term)
        ends = [int(end) for end in found.group(1, 2) if end]
        if not all(field.low <= end <= highest for end in ends):
            raise field.refuse(term, "is out of range")
        if ends != sorted(ends):
            raise field.refuse_backwards(*ends)
        size = field.high - field.low + 1
        if found[3] and not 1 <= int(found[3]) <= size:
            raise ValueError(
                f"the {field.name} field {shown(term)} has a step outside 1 to {size}; "
                "for another interval use `every`, such as 90m"
            )
