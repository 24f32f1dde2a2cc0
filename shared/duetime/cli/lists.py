"""Showing a list: its first items as a table, and a note if there are more."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from duetime.cli.layout import table
from duetime.cli.session import Session
from duetime.cli.terminal import note, progress, say
from duetime.client.listing import Listing
from duetime.core.limits import MAX_PAGE
from duetime.core.models.base import Page

T = TypeVar("T")


def fetch(listing: Listing[T], limit: int | None = None, cursor: str | None = None) -> Page[T]:
    """Everything, if there is no limit."""
    page = listing.page(limit or MAX_PAGE, cursor)
    if limit or not page.next_cursor:
        return page
    items = list(page.items)
    with progress("Reading") as update:
        while page.next_cursor:
            page = listing.page(MAX_PAGE, page.next_cursor)
            items += page.items
            update(f"Read {len(items):,} so far")
    return page.model_copy(update={"items": items})


def show_list(
    session: Session,
    page: Page[T],
    headings: Sequence[str],
    row: Callable[[T], Sequence[object]],
    empty: str,
    wraps: str = "",
) -> None:
    def for_people(page: Page[T]) -> None:
        if page.items:
            table(headings, map(row, page.items), wraps)
        else:
            say(empty)
        if page.next_cursor:
            note(f"These are the first {len(page.items):,}. For more, give --limit or --all.")

    session.show(page, for_people)
