"""Countries', regions' and markets' holidays. The library is large, so it is imported on use."""

import re
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from duetime.core.errors import shown

if TYPE_CHECKING:
    from holidays import HolidayBase

# Nearly every calendar reaches this year. One that ends sooner says so in its description.
_USUAL_LAST_YEAR = 2099


class Year(NamedTuple):
    names: dict[date, str]
    # Without the weekend days that the country makes working days.
    weekend: tuple[date, ...]


def canonical_code(text: str) -> str:
    """`de-by` as `DE-BY`."""
    import holidays

    country, dash, region = text.strip()[:100].upper().replace("_", "-").partition("-")
    if country not in _codes():
        raise ValueError(
            f"{shown(text)} is not a known holiday calendar; "
            "give a country's code (US), a region's (DE-BY) or a market's (NYSE)"
        )
    if not dash:
        return country
    regions = {name.upper(): name for name in getattr(holidays, country).subdivisions}
    if region not in regions:
        known = f"its regions are {', '.join(regions.values())}" if regions else "it has none"
        raise ValueError(f"{shown(region)} is not a region of {country}; {known}")
    return f"{country}-{regions[region]}"


@lru_cache(maxsize=2048)
def load(code: str, year: int) -> Year:
    """A year that the library doesn't cover has weekends and no holidays."""
    calendar, new_year = _calendar(code, year), date(year, 1, 1)
    names = dict(calendar)
    calendar.clear()  # What is still not a working day is then the weekend.
    days = (new_year + timedelta(days=n) for n in range(366))
    return Year(names, tuple(day for day in days if not calendar.is_working_day(day)))


@cache
def describe(code: str) -> str:
    last = _calendar(code, None).end_year
    return f"{code} holidays" + (f" known through {last}" if last < _USUAL_LAST_YEAR else "")


@cache
def calendar_names() -> dict[str, str]:
    """The name of each country, region and market, by its code. This imports all of them."""
    import holidays

    names = {}
    markets = holidays.list_supported_financial(include_aliases=False)
    for code in [*holidays.list_supported_countries(include_aliases=False), *markets]:
        calendar = getattr(holidays, code)()
        # Each code's class extends one that is named after the country or market.
        name = names[code] = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(calendar).__mro__[1].__name__)
        for region, aliases in calendar.get_subdivision_aliases().items():
            names[f"{code}-{region}"] = f"{name}: {max(aliases, key=len, default=region)}"
    return names


@cache
def _codes() -> set[str]:
    from holidays.registry import EntityLoader

    return {*EntityLoader.get_country_codes(), *EntityLoader.get_financial_codes()}


def _calendar(code: str, year: int | None) -> "HolidayBase":
    import holidays

    country, _, region = code.partition("-")
    calendar: HolidayBase = getattr(holidays, country)(
        subdiv=region or None, years=year, expand=False, language="en_US"
    )
    return calendar
