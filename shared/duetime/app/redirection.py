"""Sends every app's jobs to one client for a while: a sandbox's, or that of `serve --app`.

It holds for the whole process, since the code under test may enqueue from any thread.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from duetime.client import Client

_clients: dict[object, Client] = {}


@contextmanager
def enqueue_to(client: Client) -> Iterator[None]:
    """Blocks may overlap and end in any order. The one that began last wins."""
    _clients[block := object()] = client
    try:
        yield
    finally:
        del _clients[block]


def current_client() -> Client | None:
    return next(reversed([*_clients.values()]), None)
