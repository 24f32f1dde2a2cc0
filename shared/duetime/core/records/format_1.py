"""The migration from format 1, which release 0.1.0 wrote.

A record is upgraded as it is read, and is stored in the new format with its next change.
"""

import re
from typing import Any

import msgspec
from msgspec import Raw

PREFIX = b'{"format":1,'

_RENAMED = {
    "terms": "spec",
    "borrowed": "usesSharedAction",
    "forgiven": "attemptOffset",
    "patience": "heartbeatTimeout",
}
# Users' JSON, which must come through byte for byte.
_DOCUMENTS = ("json", "payload", "result", "request", "sourceRepository")
_CALENDAR_RATE = re.compile(r"rate ?\(\s*([\d.]+)\s*(d|w|mo|y)[a-z]*\s*\)", re.IGNORECASE)

Fields = dict[str, Any]


def upgrade(kind: str, body: bytes) -> bytes:
    members = msgspec.json.decode(body, type=dict[str, Raw]).items()
    fields = _renamed({n: v if n in _DOCUMENTS else msgspec.json.decode(v) for n, v in members})
    if kind == "job":
        fields["attempts"] = [_renamed(attempt) for attempt in fields.get("attempts", ())]
    elif kind == "schedule":
        _upgrade_schedule(fields)
    return msgspec.json.encode(fields | {"format": 2})


def _renamed(fields: Fields) -> Fields:
    return {_RENAMED.get(name, name): value for name, value in fields.items()}


def _upgrade_schedule(schedule: Fields) -> None:
    spec = schedule["spec"]
    # `rate(1 day)` was a calendar step, which is what `1d` goes on meaning.
    if rate := _CALENDAR_RATE.fullmatch(spec.get("every") or ""):
        spec["every"] = rate[1] + rate[2].lower()
