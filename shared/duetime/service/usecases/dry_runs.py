"""Asks whether a use case would be refused, so that a page offers only the buttons that work."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn, cast

from duetime.core.errors import DuetimeError
from duetime.service.access import Caller
from duetime.service.ports import Store


class _CommitReached(Exception):
    """The use case passed all of its checks."""


class _ReadOnlyStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def commit(self, _: object) -> NoReturn:
        raise _CommitReached


def refusal(caller: Caller, usecase: Callable[..., object], *args: object) -> DuetimeError | None:
    """Runs the use case up to its first commit, which is not made. Gives its error, if any."""
    runtime = replace(caller.runtime, store=cast("Store", _ReadOnlyStore(caller.runtime.store)))
    try:
        usecase(replace(caller, runtime=runtime, if_match=None), *args)
    except _CommitReached:
        return None
    except DuetimeError as error:
        return error
    return None
