"""`every` and `cadence`: steps of elapsed time, of calendar days, or of calendar months."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import count, dropwhile
from typing import Literal

from duetime.core.errors import shown
from duetime.core.limits import DAY, HOUR, MAX_DURATION, SECOND
from duetime.core.times import UNIT_MS, parse_amounts

Cadence = Literal["hourly", "daily", "weekly", "monthly"]
CADENCES: dict[Cadence, int] = {
    "hourly": HOUR,
    "daily": DAY,
    "weekly": 7 * DAY,
    "monthly": 30 * DAY,
}


@dataclass(frozen=True, slots=True)
class Step:
    """Exactly one of the three is set."""

    ms: int = 0
    days: int = 0
    months: int = 0

    @property
    def length(self) -> int:
        return self.ms + (self.days + 30 * self.months) * DAY

    def walls(self, anchor: datetime, start: datetime, direction: int) -> Iterator[datetime]:
        """Calendar steps from `start` on. Each is counted from the anchor itself."""
        if self.days:
            near = (start - anchor).days // self.days
        else:
            near = ((start.year - anchor.year) * 12 + start.month - anchor.month) // self.months
        walls = (self._wall(anchor, steps) for steps in count(near, direction))
        return dropwhile(lambda wall: (wall - start) * direction < timedelta(), walls)

    def _wall(self, anchor: datetime, steps: int) -> datetime:
        year, month = divmod(anchor.year * 12 + anchor.month - 1 + steps * self.months, 12)
        day = min(anchor.day, monthrange(year, month + 1)[1])
        return anchor.replace(year, month + 1, day) + timedelta(days=steps * self.days)

    def describe(self, anchor: datetime) -> str:
        if self.ms:
            unit = next(unit for unit in _CLOCK_UNITS if self.ms % UNIT_MS[unit] == 0)
            return _every(self.ms // UNIT_MS[unit], unit)
        if self.days % 7:
            days = _every(self.days, "day")
        elif self.days:
            days = f"{_every(self.days // 7, 'week')} on {anchor:%A}"
        elif self.months % 12:
            days = f"{_every(self.months, 'month')} on day {anchor.day}"
        else:
            days = f"{_every(self.months // 12, 'year')} on {anchor:%B} {anchor.day}"
        may_not_exist = anchor.day > 28 and (self.months % 12 or anchor.month == 2)
        if self.months and may_not_exist:
            days += " (or the month's last day)"
        return f"{days} at {anchor:%H:%M:%S}".removesuffix(":00")


def _every(number: int, unit: str) -> str:
    return f"Every {unit}" if number == 1 else f"Every {number:,} {unit}s"


_CLOCK_UNITS = ("hour", "minute", "second", "millisecond")
_CALENDAR_UNITS = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12)}


@lru_cache(maxsize=1024)
def parse_every(text: str) -> Step:
    rate = re.fullmatch(r"rate ?\((.{,100})\)", text, re.IGNORECASE)
    amounts = parse_amounts(rate[1].strip() if rate else text)
    if not amounts:
        fault = "has no unit" if text.isdigit() else "is not an interval"
        raise ValueError(f"{shown(text)} {fault}; write it like 30s, 15m, 2h, 1d, 2w or 1mo")
    (number, unit), *more = amounts
    if not any(unit in _CALENDAR_UNITS for _, unit in amounts):
        step = Step(ms=int(sum(number * UNIT_MS[unit] for number, unit in amounts)))
    elif more or number != int(number):
        raise ValueError(
            f"{shown(text)} is not a whole number of days, weeks or months; "
            "write elapsed time in hours, such as 36h"
        )
    else:
        days, months = _CALENDAR_UNITS[unit]
        step = Step(days=days * int(number), months=months * int(number))
    if step.length < SECOND:
        raise ValueError(f"{shown(text)} is too short; the shortest interval is 1s")
    if step.length > MAX_DURATION or step.months > 1200:
        raise ValueError(f"{shown(text)} is over the limit of 100 years")
    return step
