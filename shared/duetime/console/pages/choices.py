"""What several forms share: the zones to choose from, and an id that is still free."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

from duetime.console.context import RequestContext
from duetime.core.errors import Conflict, Invalid, NotFound, shown
from duetime.core.models.base import NAME_RULE, is_name


@cache
def zones_by_region() -> dict[str, dict[str, str]]:
    """Each region's zones, with the place that each is named after. Old aliases are left out."""
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text("utf-8")
    regions: dict[str, dict[str, str]] = {"": {"UTC": "UTC"}}
    for zone in sorted(row.split("\t")[2] for row in table.splitlines() if row[0] != "#"):
        region, *places = zone.replace("_", " ").split("/")
        regions.setdefault(region, {})[zone] = ", ".join(reversed(places))
    return regions


def free_id(request: RequestContext, lookup: Callable[..., object]) -> str:
    """PUT replaces, which is not what a form for something new should do."""
    id = request.form.required("id")
    if not is_name(id):
        raise Invalid(f"id: {shown(id)} is not valid; use {NAME_RULE}", field="id")
    try:
        lookup(request.caller, id)
    except NotFound:
        return id
    raise Conflict(f"id: {shown(id)} is taken; choose another, or edit that one", field="id")
