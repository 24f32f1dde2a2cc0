"""Duetime from Python: a client of the API, and a helper for those who receive deliveries."""

from duetime.client.client import Client
from duetime.client.receiver import Delivery
from duetime.core.errors import (
    Changed,
    Conflict,
    DuetimeError,
    Forbidden,
    Invalid,
    NonRetryable,
    NotFound,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from duetime.core.models.actions import Retry

__all__ = [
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
