"""Searching the lists that the API can't filter: actions, works and tenants."""

from collections.abc import Callable
from typing import TypeVar

from duetime.console.context import PAGE_SIZE, RequestContext
from duetime.core.models.base import Page, PageQuery
from duetime.service.access import Caller

T = TypeVar("T")
# One request looks through this many pages. Its cursor carries on from there.
_MAX_PAGES = 10


def searched(
    request: RequestContext,
    list_page: Callable[[Caller, PageQuery], Page[T]],
    text_of: Callable[[T], str],
    limit: int = PAGE_SIZE,
) -> Page[T]:
    """A page of the items whose text has the address's `search` in it, in any letter case."""
    wanted, query = request.query["search"].casefold(), request.page_query(PageQuery, limit=limit)
    items: list[T] = []
    for _ in range(_MAX_PAGES if wanted else 1):
        page = list_page(request.caller, query)
        items += [item for item in page.items if wanted in text_of(item).casefold()]
        if not page.next_cursor or len(items) >= limit:
            break
        query = PageQuery(limit=limit, cursor=page.next_cursor)
    return Page(items=items, next_cursor=page.next_cursor)
