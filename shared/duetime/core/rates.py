"""Rates as users write them, such as `10/s`."""

import re
from functools import lru_cache

from duetime.core.errors import shown
from duetime.core.limits import MAX_RATE_A_SECOND, SECOND
from duetime.core.times import UNIT_MS, parse_amounts

_RATE = re.compile(r"(\d{1,9}(?:\.\d{1,6})?)\s*(?:/|\bper\b)\s*([a-z]+)", re.ASCII)
_UNITS = ("second", "minute", "hour")


def checked_rate(text: object) -> str:
    """The rate in its plain spelling."""
    count, period = parse_rate(text.strip().lower() if isinstance(text, str) else shown(text))
    unit = next(unit for unit in _UNITS if UNIT_MS[unit] == period)
    if count * SECOND / period > MAX_RATE_A_SECOND:
        raise ValueError(f"{shown(text)} is over the limit of {MAX_RATE_A_SECOND:,}/s")
    return f"{count:.6f}".rstrip("0").rstrip(".") + f"/{unit[0]}"


@lru_cache(maxsize=1024)
def parse_rate(text: str) -> tuple[float, int]:
    """How many starts there may be, and in how many milliseconds."""
    found = _RATE.fullmatch(text)
    units = [unit for _, unit in parse_amounts(f"1{found[2]}")] if found else []
    if not found or not float(found[1]) or not units or units[0] not in _UNITS:
        raise ValueError(f"{shown(text)} is not a rate; write it like 10/s, 100/m or 500/h")
    return float(found[1]), UNIT_MS[units[0]]
