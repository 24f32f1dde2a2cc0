"""Duetime calls your endpoint at the right time, once or on a schedule, and keeps the record."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duetime.app import App
    from duetime.client import (
        Changed,
        Client,
        Conflict,
        Delivery,
        DuetimeError,
        Forbidden,
        Invalid,
        NonRetryable,
        NotFound,
        Retry,
        TooLarge,
        Unauthorized,
        Unavailable,
    )

__all__ = [
    "App",
    "Changed",
    "Client",
    "Conflict",
    "Delivery",
    "DuetimeError",
    "Forbidden",
    "Invalid",
    "NonRetryable",
    "NotFound",
    "Retry",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
]


def __getattr__(name: str) -> object:
    """Imports a name on first use, since `duetime --help` and the Lambdas need none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'duetime' has no attribute {name!r}")
    return getattr(import_module("duetime.app" if name == "App" else "duetime.client"), name)
