"""Time zones by name."""

import re
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from duetime.core.calendar.clock import WallClock
from duetime.core.errors import shown
from duetime.core.times import check_years, to_datetime

# Abbreviations that have one meaning. CST, IST and BST have several, and get no suggestion.
_ABBREVIATIONS = {
    abbreviation: zone
    for zone, abbreviations in {
        "America/Los_Angeles": "pt pst pdt",
        "America/Denver": "mt mdt",
        "America/Chicago": "ct cdt",
        "America/New_York": "et edt",
        "America/Anchorage": "akst akdt",
        "America/Sao_Paulo": "brt",
        "Europe/Berlin": "cest",
        "Europe/Athens": "eest",
        "Europe/Moscow": "msk",
        "Africa/Johannesburg": "sast",
        "Asia/Hong_Kong": "hkt",
        "Asia/Singapore": "sgt",
        "Asia/Seoul": "kst",
        "Asia/Tokyo": "jst",
        "Australia/Sydney": "aest aedt",
        "Pacific/Auckland": "nzst nzdt",
    }.items()
    for abbreviation in abbreviations.split()
}
_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])_?(\d{1,2})(?::?([0-5]\d))?", re.ASCII)
_FIXED_OFFSET = re.compile(r"EST|MST|Etc/GMT[+-][1-9]\d?")
_WINTER_AND_SUMMER = datetime(2099, 1, 15), datetime(2099, 7, 15)


@cache
def zone_names() -> dict[str, str]:
    """Each IANA name, under its lower-case spelling."""
    return {name.lower(): name for name in (files("tzdata") / "zones").read_text().split()}


def canonical_zone(text: str) -> str:
    """The IANA name for an IANA or a Windows name, in any letter case."""
    typed = _spelling(text[:200])
    if name := zone_names().get(typed) or _windows_names().get(typed):
        return name
    near = _suggestion(typed)
    remedy = f"such as {near}" if near else "in the form Area/City"
    raise ValueError(f"{shown(text)} is not a time zone; use an IANA name {remedy}")


@cache
def load_zone(name: str) -> ZoneInfo:
    # From the tzdata package and not the system, so that every machine has the same rules.
    with (files("tzdata") / "zoneinfo" / name).open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)


def same_zone(name: str, other: str) -> bool:
    """A zone may have several names, such as Asia/Kolkata and Asia/Calcutta."""
    folder = files("tzdata") / "zoneinfo"
    return name == other or (folder / name).read_bytes() == (folder / other).read_bytes()


def in_zone(moment: datetime, zone: str) -> datetime:
    """A wall time as an instant: in a gap, the gap's end, and in a fold, the first pass.

    A time that has an offset stays as it is.
    """
    if moment.tzinfo:
        return moment
    instant = WallClock(load_zone(zone)).instant(moment)
    return to_datetime(check_years(instant, moment.isoformat()))


def describe_zone(name: str) -> str:
    """Says what the names mean that are easy to misread."""
    if not _FIXED_OFFSET.fullmatch(name):
        return name
    winter = _WINTER_AND_SUMMER[0].replace(tzinfo=load_zone(name))
    return f"{name}: UTC{winter.isoformat()[-6:]} all year, with no daylight saving"


def _spelling(name: str) -> str:
    return "_".join(name.lower().split())


@cache
def _windows_names() -> dict[str, str]:
    from tzlocal.windows_tz import win_tz

    return {_spelling(windows): iana for windows, iana in win_tz.items()}


def _suggestion(typed: str) -> str | None:
    """A zone that has the offset that was meant. A name that merely looks alike may not."""
    names = zone_names()
    if typed in _ABBREVIATIONS:
        return _ABBREVIATIONS[typed]
    if offset := _OFFSET.fullmatch(typed):
        sign, hours, minutes = offset.groups("0")
        return _zone_at(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    area, _, city = typed.rpartition("/")
    if area and not re.search(r"\d", city):
        cities = {key.rpartition("/")[2]: key for key in get_close_matches(typed, names, 5, 0.8)}
        return next((names[cities[near]] for near in get_close_matches(city, cities, 1, 0.8)), None)
    found = sorted(name for key, name in names.items() if key.partition("/")[2] == typed)
    return found[0] if len({_offsets(name) for name in found}) == 1 else None


def _zone_at(offset: timedelta) -> str | None:
    hours, part = divmod(offset, timedelta(hours=1))
    if not offset:
        return "UTC"
    if not part:
        name = zone_names().get(f"etc/gmt{-hours:+}")
        return name and f"{name} (its sign is reversed), or your city's for daylight saving"
    return next((n for n in _windows_names().values() if _offsets(n) == (offset, offset)), None)


def _offsets(name: str) -> tuple[timedelta | None, ...]:
    return tuple(map(load_zone(name).utcoffset, _WINTER_AND_SUMMER))
