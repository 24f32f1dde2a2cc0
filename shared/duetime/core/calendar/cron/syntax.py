"""Brings each accepted spelling of cron to cronsim's six fields, and refuses what it misreads."""

import re
from typing import NamedTuple

from duetime.core.calendar.words import DAYS, MONTHS
from duetime.core.calendar.zones import canonical_zone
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


FIELDS = (
    Field("second", 0, 59, "*, 0,30 or */10"),
    Field("minute", 0, 59, "*, 0,30, 10-20 or */15"),
    Field("hour", 0, 23, "*, 9-17, 22-23,0-2 or */6"),
    Field("day-of-month", 1, 31, "*, 1,15, L, L-2, LW or 15W"),
    Field("month", 1, 12, "*, JAN,JUL or */3"),
    Field("day-of-week", 0, 6, "*, MON-FRI, 5L or MON#2"),
)
_WEEKDAY = Field("day-of-week", 1, 7, "?, MON-FRI, 6L or 2#1 (in this form, Sunday is 1)")
_YEAR = Field("year", 1970, LAST_YEAR, "*, 2027 or 2027-2030")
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
_ZONE_PREFIX = re.compile(r"(?:CRON_)?TZ=(\S*)\s", re.IGNORECASE)
# 15W, L-2 and L-2W, which cronsim doesn't read.
RELATIVE_DATE = re.compile(r"(?:L-([012]?[0-9]|30)|(0?[1-9]|[12][0-9]|3[01])(?=W))(W?)")
_SPECIAL = {
    "day-of-month": re.compile(f"LW?|{RELATIVE_DATE.pattern}"),
    "day-of-week": re.compile(r"[0-7](L|#[1-5])"),
}
_WEEKDAY_NUMBER = re.compile(r"(?<![#/0-9])[0-9]+|\*(?=/)")


def split_zone(text: str) -> tuple[str | None, str]:
    """The zone of a leading `CRON_TZ=` or `TZ=`, and the rest."""
    if prefix := _ZONE_PREFIX.match(text):
        return canonical_zone(prefix[1].strip("\"'")), text[prefix.end() :].strip()
    return None, text


def normalize(text: str) -> tuple[list[str], frozenset[int] | None]:
    """The six fields, seconds first and names as numbers, and the years if they are limited."""
    text = re.sub(r" ?, ?", ",", " ".join(text.upper().split()))
    if text.startswith("@"):
        if text not in _SHORTHANDS:
            known = ", ".join([*_SHORTHANDS, "@every 90m"]).lower()
            raise ValueError(f"{shown(text.lower())} is not a shorthand; use one of {known}")
        text = _SHORTHANDS[text]
    *fields, months, weekdays, years = _seven_fields(text)
    weekdays = re.sub(r"\b([1-6])-0\b", r"\1-7", _numbered(weekdays, DAYS, 0))
    fields += [_numbered(months, MONTHS, 1), weekdays]
    checked = map(_checked, FIELDS, fields)
    return list(map(_unwrapped, FIELDS, checked)), None if years == "*" else _years(years)


def _seven_fields(text: str) -> list[str]:
    """Tells whose spelling this is. The result has seconds first, years last and Sunday as 0."""
    wrapped = re.fullmatch(r"CRON ?\((.*)\)", text)
    typed = (wrapped[1] if wrapped else text).split()
    parts = [re.sub(r"^\?", "*", part) for part in typed]
    if wrapped and len(parts) != 6:
        raise ValueError(
            f"cron(…) has {len(parts)} fields; write six: "
            "minute hour day-of-month month day-of-week year"
        )
    if len(parts) == 5:
        return ["0", *parts, "*"]
    if len(parts) == 7:
        return _from_quartz(parts)
    if len(parts) != 6:
        raise ValueError(
            f"{shown(text)} has {len(parts)} field{'s' * (len(parts) != 1)}; write five (minute "
            "hour day-of-month month day-of-week), six with seconds first, or seven with the year "
            "last"
        )
    if wrapped or "?" in (typed[2], typed[4]):
        return _from_quartz(["0", *parts])
    if "?" in (typed[3], typed[5]):
        _refuse_weekday_numbers(parts[5])
        return _from_quartz([*parts, "*"])
    return [*parts, "*"]


def _from_quartz(parts: list[str]) -> list[str]:
    """EventBridge's form is Quartz's without the seconds."""
    *clock, days, months, weekdays, years = parts
    if "*" not in (days, weekdays):
        raise ValueError("this form takes a day-of-month or a day-of-week; write ? for the other")
    weekdays = ",".join(map(_from_sunday_one, _numbered(weekdays, DAYS, 1).split(",")))
    return [*clock, days, months, weekdays, years]


def _refuse_weekday_numbers(part: str) -> None:
    """Quartz and Spring write the same six fields, but 1 is Sunday in Quartz alone."""
    if part in ("1-7", "*/1") or not _WEEKDAY_NUMBER.search(part):
        return

    def reading(first: int) -> str:
        def name(number: str) -> str:
            if number == "*":
                return f"{name('1')}-{name('7')}"
            return DAYS[(int(number) - 1 + first) % 7][:3].upper()

        return shown(_WEEKDAY_NUMBER.sub(lambda number: name(number[0]), part))

    numbers = _WEEKDAY_NUMBER.findall(part)
    if any(number != "*" and int(number) > 7 for number in numbers):
        raise _WEEKDAY.refuse(part, "is out of range")
    quartz = "is not valid" if "0" in numbers else f"is {reading(0)}"
    raise ValueError(
        f"the day-of-week field {shown(part)} {quartz} in Quartz and is {reading(1)} in Spring; "
        "write the days by name"
    )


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
    """Lists the values of each range that runs over the end of its field, as 22-2 does."""
    size = field.high - field.low + 1

    def values(term: str) -> str:
        span = _RANGE.fullmatch(term)
        if not span or not span[2] or int(span[1]) <= int(span[2]):
            return term
        steps = range(int(span[1]), int(span[2]) + size + 1, int(span[3] or 1))
        return ",".join(str((value - field.low) % size + field.low) for value in steps)

    return ",".join(map(values, part.split(",")))


def _years(part: str) -> frozenset[int]:
    years: set[int] = set()
    for first, last, step in (_RANGE.findall(term)[0] for term in _checked(_YEAR, part).split(",")):
        end = last or (first if first and not step else _YEAR.high)
        years.update(range(int(first or _YEAR.low), int(end) + 1, int(step or 1)))
    return frozenset(years)


def _checked(field: Field, part: str) -> str:
    highest = 7 if field.name == "day-of-week" else field.high
    for term in part.split(","):
        if field.name in _SPECIAL and _SPECIAL[field.name].fullmatch(term):
            continue
        if not (found := _RANGE.fullmatch(term)):
            raise field.refuse(term)
        ends = [int(end) for end in found.group(1, 2) if end]
        if not all(field.low <= end <= highest for end in ends):
            raise field.refuse(term, "is out of range")
        if field is _YEAR and ends != sorted(ends):
            raise field.refuse(term, "runs backwards")
        size = field.high - field.low + 1
        if found[3] and not 1 <= int(found[3]) <= size:
            raise ValueError(
                f"the {field.name} field {shown(term)} has a step outside 1 to {size}; "
                "for another interval use `every`, such as 90m"
            )
    return part
