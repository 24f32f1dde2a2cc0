"""Which days are open, as users state it."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from duetime.core.calendar.business_days import WEEKDAYS, Weekday, parse_period
from duetime.core.calendar.public_holidays import canonical_code
from duetime.core.calendar.words import DAYS
from duetime.core.errors import shown
from duetime.core.models.base import Request
from duetime.core.times import as_text

MAX_CALENDARS = 10
MAX_CLOSED_ENTRIES = 1000
MAX_CLOSED_DAYS = 3660

_WEEKDAY_SPELLINGS = {day.upper()[:n]: day.upper()[:3] for day in DAYS for n in (2, 3, len(day))}


def _items(value: object, most: int) -> list[str]:
    """From one value or a list, where a text may hold several with commas."""
    texts = map(as_text, value[: most + 1] if isinstance(value, list | tuple) else [value])
    items = [item.strip() for text in texts for item in text.split(",", most)]
    if len(items) > most:
        raise ValueError(f"the list is over the limit of {most:,} entries")
    return list(filter(None, items))


def _calendars(value: object) -> str | list[str]:
    codes = list(dict.fromkeys(map(canonical_code, _items(value, MAX_CALENDARS))))
    return codes[0] if isinstance(value, str) and len(codes) == 1 else codes


def _periods(value: object) -> list[str]:
    periods = ["".join(text.split()) for text in _items(value, MAX_CLOSED_ENTRIES)]
    days = sum((last - first).days + 1 for first, last in map(parse_period, periods))
    if days > MAX_CLOSED_DAYS:
        raise ValueError(
            f"{days:,} closed days are over the limit of {MAX_CLOSED_DAYS:,}; "
            "for a long break use startAt or endAt"
        )
    return periods


def _weekend(value: object) -> list[Weekday] | None:
    if value is None:
        return None
    typed = _items(value, len(DAYS))
    if unknown := next((text for text in typed if text.upper() not in _WEEKDAY_SPELLINGS), None):
        raise ValueError(f"{shown(unknown)} is not a day's name; write a list like FRI, SAT")
    days = {_WEEKDAY_SPELLINGS[text.upper()] for text in typed}
    if len(days) == len(DAYS):
        raise ValueError("every day of the week is closed; leave one open")
    return [day for day in (*WEEKDAYS[1:], WEEKDAYS[0]) if day in days]


class BusinessDaysRequest(Request):
    holidays: Annotated[str | list[str], BeforeValidator(_calendars)] = Field(
        default=[], description="Whose holidays are closed days: US, DE-BY, NYSE."
    )
    closed: Annotated[list[str], BeforeValidator(_periods)] = Field(
        default=[], description="More closed days: 2027-12-24, or 2027-12-27/2027-12-31."
    )
    weekend: Annotated[list[Weekday] | None, BeforeValidator(_weekend)] = Field(
        default=None, description="The days closed each week, if not the country's own: FRI,SAT."
    )
