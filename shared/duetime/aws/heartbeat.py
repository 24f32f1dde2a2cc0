"""The tick's heartbeat, by which any function can tell that a dispatcher is alive."""

from random import getrandbits

import msgspec

from duetime.core.errors import Unavailable
from duetime.service.ports import Row, Store, Write

_KEY = "heartbeat/_/dispatch"


class _Beat(msgspec.Struct):
    at: int = 0
    shards: int = 0


def beat(store: Store, now: int, shards: int) -> None:
    """If this write loses a race, a rival tick has just left the same news."""
    version, last = _read(store)
    # No synthesis can know what was deployed before, so the alarms have to tell.
    if shards < last.shards:
        raise Unavailable(
            f"DUETIME_SHARDS was {last.shards} and may only grow, as records in the other shards "
            "are not found; set it back and deploy"
        )
    row = Row(getrandbits(62), msgspec.json.encode(_Beat(now, shards)))
    store.commit([[Write(_KEY, version, row)]])


def last_beat(store: Store) -> int:
    return _read(store)[1].at


def _read(store: Store) -> tuple[int | None, _Beat]:
    version, body = store.get([_KEY]).get(_KEY, (None, b""))
    try:
        return version, msgspec.json.decode(body, type=_Beat)
    except msgspec.DecodeError:
        return version, _Beat()
