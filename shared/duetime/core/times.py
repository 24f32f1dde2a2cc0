"""Times and durations as users write them."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from duetime.core.errors import shown
from duetime.core.limits import DAY, FIRST_YEAR, HOUR, LAST_YEAR, MAX_DURATION, MINUTE, SECOND

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def to_ms(moment: datetime) -> int:
    """Rounded up, so that nothing is due before the time that was asked for."""
    return -((EPOCH - moment) // MILLISECOND)


def to_datetime(ms: int) -> datetime:
    return EPOCH + ms * MILLISECOND


def optional_datetime(ms: int | None) -> datetime | None:
    return to_datetime(ms) if ms else None


def to_iso(ms: int) -> str:
    text = to_datetime(ms).isoformat("T", "milliseconds" if ms % SECOND else "seconds")
    return text[:-6] + "Z"


START_OF_TIME = to_ms(datetime(FIRST_YEAR, 1, 1, tzinfo=UTC))
END_OF_TIME = to_ms(datetime(LAST_YEAR + 1, 1, 1, tzinfo=UTC)) - 1

_TIMESTAMP = re.compile(r"-?\d{1,30}(\.\d{1,9})?", re.ASCII)
_DATETIME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)"
    r"(?:(?:T| +)(?P<clock>\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?)"
    r" *(?P<offset>Z|UTC|[+-]\d\d(?::?[0-5]\d)?)?)?",
    re.ASCII,
)
_TIME_REMEDY = "write it like 2027-03-25T21:00:00+08:00, or as a Unix timestamp"


def as_text(value: object) -> str:
    """A list or an object is refused anyway, and can be too large to spell out."""
    return shown(value) if isinstance(value, list | dict) else str(value).strip()


def parse_time(value: object) -> datetime:
    """An ISO datetime with an offset, or a Unix timestamp in seconds or milliseconds."""
    moment = parse_time_or_wall(value)
    if not moment.tzinfo:
        raise ValueError(f"{shown(value)} has no UTC offset; {_TIME_REMEDY}")
    return moment


def parse_time_or_wall(value: object) -> datetime:
    """As `parse_time`, but a time with no offset gives a naive datetime: a wall time."""
    text = value.isoformat() if isinstance(value, datetime) else as_text(value).upper()
    if _TIMESTAMP.fullmatch(text):
        number = Decimal(text)
        ms = (number * SECOND if number < 10**12 else number).__ceil__()
        return to_datetime(check_years(ms, value))
    moment = _parse_iso(text, value)
    rounded = to_datetime(check_years(to_ms(moment.replace(tzinfo=moment.tzinfo or UTC)), value))
    return rounded if moment.tzinfo else rounded.replace(tzinfo=None)


def check_years(ms: int, typed: object) -> int:
    if not START_OF_TIME <= ms <= END_OF_TIME:
        raise ValueError(
            f"{shown(typed)} is outside the years {FIRST_YEAR} to {LAST_YEAR}; {_TIME_REMEDY}"
        )
    return ms


def _parse_iso(text: str, value: object) -> datetime:
    found = _DATETIME.fullmatch(text)
    if not found:
        hint = " (in a URL, write + as %2B)" if re.search(r":\d\d \d\d:?\d\d$", text[-20:]) else ""
        raise ValueError(f"{shown(value)} is not a time; {_TIME_REMEDY}{hint}")
    day, clock, offset = found.groups("")
    if not clock:
        raise ValueError(f"{shown(value)} is a date with no time of day or offset; {_TIME_REMEDY}")
    try:
        return datetime.fromisoformat(f"{day}T{clock}{offset.replace('UTC', 'Z')}")
    except ValueError as error:
        raise ValueError(f"{shown(value)} is an impossible date or time: {error}") from None


UNIT_MS = {
    "millisecond": 1,
    "second": SECOND,
    "minute": MINUTE,
    "hour": HOUR,
    "day": DAY,
    "week": 7 * DAY,
}
_UNIT_NAMES = {
    spelling: unit
    for unit, short in {
        "millisecond": "ms msec",
        "second": "s sec secs",
        "minute": "m min mins",
        "hour": "h hr hrs",
        "day": "d",
        "week": "w wk wks",
        "month": "mo mos",
        "year": "y yr yrs",
    }.items()
    for spelling in (unit, unit + "s", *short.split())
}
_NUMBER = r"\d{1,30}(?:\.\d{1,9})?"
_AMOUNT = rf"({_NUMBER})\s*([A-Za-z]+)\s*"
_ISO_DURATION = re.compile(
    "P{year}{month}{week}{day}(?:T{hour}{minute}{second})?".format_map(
        {unit: rf"(?:(?P<{unit}>{_NUMBER}){unit[0]})?" for unit in _UNIT_NAMES.values()}
    ),
    re.ASCII | re.IGNORECASE,
)


def parse_amounts(text: str) -> list[tuple[Decimal, str]]:
    """`1h 30m` or `PT1H30M` as amounts of named units. Empty if the text is no duration."""
    if iso := _ISO_DURATION.fullmatch(text):
        amounts = [(Decimal(number), unit) for unit, number in iso.groupdict().items() if number]
        # Some libraries write every unit, as in P0Y0M0DT0H5M0S.
        return [amount for amount in amounts if amount[0]] or amounts[-1:]
    if len(text) > 100 or not re.fullmatch(f"(?:{_AMOUNT})+", text, re.ASCII):
        return []
    parts = re.findall(_AMOUNT, text)
    if any(unit == "M" for _, unit in parts):
        raise ValueError(f"{shown(text)} could mean minutes or months; write m or mo")
    if any(unit.lower() not in _UNIT_NAMES for _, unit in parts):
        return []
    return [(Decimal(number), _UNIT_NAMES[unit.lower()]) for number, unit in parts]


def parse_delay(value: object) -> int:
    """Whole milliseconds, or a duration with a unit."""
    text = as_text(-(-value // MILLISECOND) if isinstance(value, timedelta) else value)
    if text.startswith("-"):
        raise ValueError(f"{shown(value)} is negative; a delay is zero or more")
    if re.fullmatch(r"\d{1,30}(\.0+)?", text, re.ASCII):
        ms = int(Decimal(text))
    elif (amounts := parse_amounts(text)) and all(unit in UNIT_MS for _, unit in amounts):
        ms = sum(number * UNIT_MS[unit] for number, unit in amounts).__ceil__()
    else:
        raise ValueError(
            f"{shown(value)} is not a delay; give whole milliseconds, "
            "or a duration such as 90s, 10m, 2h or 3d"
        )
    if ms > MAX_DURATION:
        raise ValueError(f"{shown(value)} is over the limit of 100 years")
    return ms
