"""Duetime calls your endpoint at the right time, once or on a schedule, and keeps the record."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duetime.client import (
        Client,
        Conflict,
        Delivery,
        DuetimeError,
        Forbidden,
        Invalid,
        NotFound,
        Retry,
        TooLarge,
        Unauthorized,
        Unavailable,
    )

__all__ = [
    "Client",
    "Conflict",
    "Delivery",
    "DuetimeError",
    "Forbidden",
    "Invalid",
    "NotFound",
    "Retry",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
]


def __getattr__(name: str) -> object:
    """Loads the client on first use, as `duetime --help` and the Lambdas also start here."""
    if name not in __all__:
        raise AttributeError(f"module 'duetime' has no attribute {name!r}")
    return getattr(import_module("duetime.client"), name)
