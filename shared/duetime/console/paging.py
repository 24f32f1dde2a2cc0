"""Links between the pages of a list. A cursor only leads on, so the address keeps earlier ones."""

from typing import NamedTuple

from duetime.console.forms import Form

# How many pages one can step back. Beyond that, the way back is the first page.
_REMEMBERED = 15
_POSITION = ("cursor", "earlier", "done")


class PageLinks(NamedTuple):
    """The query string of each neighbouring page, or None where there is no such page."""

    first: dict[str, str] | None
    previous: dict[str, str] | None
    next: dict[str, str] | None


def filters_of(query: Form) -> dict[str, str]:
    return query.without(*_POSITION).filled(*query)


def is_filtered(query: Form) -> bool:
    """By anything but a status, for which there are tabs."""
    return bool(filters_of(query).keys() - {"status", "timezone", "id"})


def page_links(query: Form, next_cursor: str | None) -> PageLinks:
    # The cursors of the pages up to this one. The first page's is blank.
    trail = [*query["earlier"].split(","), query["cursor"]] if query["cursor"] else [""]

    def page(cursors: list[str]) -> dict[str, str]:
        earlier = ",".join(cursors[-_REMEMBERED:-1])
        return filters_of(query) | {"cursor": cursors[-1], "earlier": earlier}

    return PageLinks(
        first=page([""]) if len(trail) > 2 else None,
        previous=page(trail[:-1]) if len(trail) > 1 else None,
        next=page([*trail, next_cursor]) if next_cursor else None,
    )
