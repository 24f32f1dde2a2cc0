"""Finds the route for a method and a path. The API and the console each have a table of routes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, Protocol, TypeVar


class Routable(Protocol):
    @property
    def method(self) -> str: ...

    @property
    def path(self) -> str:
        """A part in angle brackets stands for any one segment, as in `/jobs/<job_id>`."""


R = TypeVar("R", bound=Routable)


class Router(Generic[R]):
    def __init__(self, routes: Iterable[R]) -> None:
        self._routes: dict[tuple[str, int], list[tuple[re.Pattern[str], R]]] = defaultdict(list)
        # `/jobs/batch` is tried before `/jobs/<job_id>`, whatever their order in the table.
        for route in sorted(routes, key=lambda route: route.path.count("<")):
            pattern = re.compile(re.sub(r"<\w+>", r"(?P\g<0>[^/]+)", re.escape(route.path)))
            self._routes[route.method, route.path.count("/")].append((pattern, route))

    def find(self, method: str, path: str) -> tuple[R, dict[str, str]] | None:
        """The route, and the values of its path's parameters."""
        for pattern, route in self._routes.get((method, path.count("/")), ()):
            if found := pattern.fullmatch(path):
                return route, found.groupdict()
        return None
