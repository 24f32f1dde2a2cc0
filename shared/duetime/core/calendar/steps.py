"""`every` and `cadence`: steps of elapsed time, of calendar days, or of calendar months."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import count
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
        """Calendar steps from just behind `start`. Each is counted from the anchor itself."""
        if self.days:
            for n in count((start - anchor).days // self.days, direction):
                yield anchor + timedelta(days=n * self.days)
        first = anchor.year * 12 + anchor.month - 1
        for n in count((start.year * 12 + start.month - 1 - first) // self.months, direction):
            year, month = divmod(first + n * self.months, 12)
            yield anchor.replace(year, month + 1, min(anchor.day, monthrange(year, month + 1)[1]))

    def describe(self) -> str:
        if self.months:
            number, unit = self.months, "month"
        else:
            units = ("week", "day") if self.days else ("hour", "minute", "second", "millisecond")
            unit = next(unit for unit in units if self.length % UNIT_MS[unit] == 0)
            number = self.length // UNIT_MS[unit]
        return f"Every {unit}" if number == 1 else f"Every {number:,} {unit}s"


_CALENDAR_UNITS = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12)}


@lru_cache(maxsize=1024)
def parse_every(text: str) -> Step:
    rate = re.fullmatch(r"rate ?\((.*)\)", text, re.IGNORECASE)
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
