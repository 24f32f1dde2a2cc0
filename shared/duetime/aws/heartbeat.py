"""The tick's heartbeat, by which any function can tell that a dispatcher is alive."""

import json
from random import getrandbits

from duetime.core.times import to_iso
from duetime.service.ports import Row, Store, Write

_KEY = "heartbeat/_/dispatch"


def beat(store: Store, now: int) -> None:
    """If this write loses a race, a rival tick has just left the same news."""
    version, _ = store.get([_KEY]).get(_KEY, (None, None))
    body = json.dumps({"at": to_iso(now), "atMs": now}).encode()
    store.commit([[Write(_KEY, version, Row(getrandbits(62), body))]])


def last_beat(store: Store) -> int:
    _, body = store.get([_KEY]).get(_KEY, (None, None))
    return int(json.loads(body)["atMs"]) if body else 0
