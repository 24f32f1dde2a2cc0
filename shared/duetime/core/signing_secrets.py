"""Signing secrets, in the form that Standard Webhooks gives them."""

import os
from base64 import b64decode, b64encode

_PREFIX = "whsec_"


def new_secret() -> str:
    return _spelled(os.urandom(32))


def checked_secret(text: str) -> str:
    """The error leaves the text out, as it is a credential."""
    try:
        key = b64decode(text.strip().removeprefix(_PREFIX).rstrip("=").encode() + b"==")
    except ValueError:
        key = b""
    exact = _spelled(key).rstrip("=") == text.strip().rstrip("=")
    if not exact or not 24 <= len(key) <= 64:
        raise ValueError(
            f"give {_PREFIX} and then 24 to 64 random bytes in base64, or leave it out to get one"
        )
    return _spelled(key)


def _spelled(key: bytes) -> str:
    return _PREFIX + b64encode(key).decode()
