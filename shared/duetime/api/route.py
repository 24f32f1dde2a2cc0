"""A route. The use case's signature says what it takes: path parts, `query` and `body`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from duetime.service.access import ROLES_NEEDED, Rank


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    usecase: Callable[..., Any]

    @property
    def role(self) -> Rank:
        return ROLES_NEEDED[self.usecase]

    @property
    def body(self) -> type[BaseModel] | None:
        return self.usecase.__annotations__.get("body")

    @property
    def query(self) -> type[BaseModel] | None:
        return self.usecase.__annotations__.get("query")
