"""What several forms share: the zones to choose from, and saving a new record under a free id."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.resources import files

from duetime.console.context import RequestContext
from duetime.core.errors import Changed, Conflict, Invalid, shown
from duetime.core.etags import ABSENT
from duetime.core.models.base import NAME_RULE, is_name
from duetime.service.access import Caller


@cache
def zones_by_region() -> dict[str, dict[str, str]]:
    """Each region's zones, with the place that each is named after. Old aliases are left out."""
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text("utf-8")
    regions: dict[str, dict[str, str]] = {"": {"UTC": "UTC"}}
    for zone in sorted(row.split("\t")[2] for row in table.splitlines() if row[0] != "#"):
        region, *places = zone.replace("_", " ").split("/")
        regions.setdefault(region, {})[zone] = ", ".join(reversed(places))
    return regions


def new_id(request: RequestContext) -> str:
    id = request.form.required("id")
    if not is_name(id):
        raise Invalid(f"id: {shown(id)} is not valid; use {NAME_RULE}", field="id")
    return id


@contextmanager
def saving(request: RequestContext, is_new: bool, field: str = "id") -> Iterator[Caller]:
    """The caller for a form's PUT. One for something new must not replace what has its name."""
    if not is_new:
        yield request.caller
        return
    try:
        yield replace(request.caller, if_match=ABSENT)
    except Changed:
        taken = f"{shown(request.form[field])} is taken; choose another, or edit that one"
        raise Conflict(f"{field}: {taken}", field=field) from None
