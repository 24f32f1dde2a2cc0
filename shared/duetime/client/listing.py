"""A list that fetches its pages as they are needed."""

from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from duetime.client.connection import Connection
from duetime.core.errors import Invalid
from duetime.core.limits import MAX_PAGE
from duetime.core.models.base import Page

T = TypeVar("T")
_FIRST_PAGE = 100


class Listing(Generic[T]):
    def __init__(
        self, api: Connection, model: type[Page[T]], path: str, filters: Mapping[str, object] = {}
    ) -> None:
        # The API takes an empty filter for none, and would list everything.
        if empty := next((name for name, value in filters.items() if value == ""), None):
            raise Invalid(f"{empty} is empty; give it a value, or leave it out", field=empty)
        self._api, self._model, self._path, self._filters = api, model, path, filters

    def __iter__(self) -> Iterator[T]:
        page = self._fetch(_FIRST_PAGE, None)
        yield from page.items
        while page.next_cursor:
            page = self._fetch(MAX_PAGE, page.next_cursor)
            yield from page.items

    def page(self, limit: int = _FIRST_PAGE, cursor: str | None = None) -> Page[T]:
        """Exactly `limit` items unless the list ends, though the server's pages may run short."""
        page = self._fetch(limit, cursor)
        items = list(page.items)
        while page.next_cursor and len(items) < limit:
            page = self._fetch(limit - len(items), page.next_cursor)
            items += page.items
        return page.model_copy(update={"items": items})

    def _fetch(self, limit: int, cursor: str | None) -> Page[T]:
        query = {**self._filters, "limit": min(limit, MAX_PAGE), "cursor": cursor}
        return self._api.get(self._model, self._path, query)
