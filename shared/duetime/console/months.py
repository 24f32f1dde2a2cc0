"""A calendar month, as the usage pages and the schedule preview step through them."""

import calendar
import re
from datetime import date
from typing import NamedTuple

from duetime.core.errors import shown
from duetime.core.limits import FIRST_YEAR, LAST_YEAR


class Month(NamedTuple):
    year: int
    number: int

    @classmethod
    def of(cls, day: date) -> "Month":
        return cls(day.year, day.month)

    @classmethod
    def parse(cls, text: str) -> "Month":
        found = re.fullmatch(r"(\d{4})-(0?[1-9]|1[0-2])", text, re.ASCII)
        if not found or not FIRST_YEAR <= int(found[1]) <= LAST_YEAR:
            raise ValueError(
                f"{shown(text)} is not a month from {FIRST_YEAR} to {LAST_YEAR}; "
                "write it like 2027-03"
            )
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.year}-{self.number:02}"

    @property
    def name(self) -> str:
        return calendar.month_name[self.number]

    def plus(self, months: int) -> "Month | None":
        """None beyond the years that Duetime takes."""
        year, index = divmod(self.year * 12 + self.number - 1 + months, 12)
        return Month(year, index + 1) if FIRST_YEAR <= year <= LAST_YEAR else None

    @property
    def bounds(self) -> dict[str, str]:
        """Its start and end in UTC, as a query's `from` and `to`."""
        ends = {"from": self, "to": self.plus(1)}
        return {name: f"{month}-01T00:00Z" for name, month in ends.items() if month}
