"""Links between the pages of a list. A cursor only leads on, so the address keeps earlier ones."""

from typing import NamedTuple

from duetime.console.forms import Form, number
from duetime.core.models.base import Page

# How many pages one can step back. Beyond that, the way back is the first page.
_REMEMBERED = 15
# How many empty pages the script passes by itself at the start of a list.
_MAX_PASSED = 20
_POSITION = ("cursor", "earlier", "passed", "done")


class PageLinks(NamedTuple):
    """The query string of each neighbouring page, or None where there is no such page."""

    first: dict[str, str] | None
    previous: dict[str, str] | None
    next: dict[str, str] | None
    # Whether the script is to go on to the next page, as the list has had no item so far.
    go_on: bool = False


def filters_of(query: Form) -> dict[str, str]:
    return query.without(*_POSITION).filled(*query)


def is_filtered(query: Form) -> bool:
    """By anything but a status, for which there are tabs."""
    return bool(filters_of(query).keys() - {"status", "timezone", "id"})


def is_start(query: Form) -> bool:
    """Whether no earlier page had an item. A filter reads only so far for each page."""
    return not query["cursor"] or bool(query["passed"])


def page_links(query: Form, page: Page[object]) -> PageLinks:
    if is_start(query) and page.next_cursor and not page.items:
        passed = query.read("passed", number) if query["passed"] else 0
        further = filters_of(query) | {"cursor": page.next_cursor, "passed": str(passed + 1)}
        return PageLinks(None, None, further, go_on=passed < _MAX_PASSED)

    def link(cursors: list[str]) -> dict[str, str]:
        earlier = ",".join(cursors[-_REMEMBERED:-1])
        return filters_of(query) | {"cursor": cursors[-1], "earlier": earlier}

    # The cursors of the pages up to this one. The first page's is blank.
    trail = [""] if is_start(query) else [*query["earlier"].split(","), query["cursor"]]
    return PageLinks(
        first=link([""]) if len(trail) > 2 else None,
        previous=link(trail[:-1]) if len(trail) > 1 else None,
        next=link([*trail, page.next_cursor]) if page.next_cursor else None,
    )
