"""Identifiers: random where a thing is new, derived where a repeat must find the same thing."""

import os
from binascii import b2a_base64
from hashlib import blake2b

_ALPHANUMERIC = bytes.maketrans(b"+/", b"xz")


def _spell(raw: bytes) -> str:
    return b2a_base64(raw, newline=False).translate(_ALPHANUMERIC).decode()


def random_id(length: int = 16) -> str:
    return _spell(os.urandom(length * 3 // 4))


def derived_id(*parts: object) -> str:
    return _spell(blake2b(repr(parts).encode(), digest_size=12).digest())


def job_id(*source: object) -> str:
    """The id that `source` always gives, or a random one without a source."""
    return "sched_" + (derived_id(*source) if source else random_id())


def stable_number(below: int, *parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest()) % below
