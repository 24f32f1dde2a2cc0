"""Fills a store with jobs and schedules, through the API as users would."""

import time
from pathlib import Path

from benchmarks.receiver import lateness
from benchmarks.subject import ACTION, Duetime

_YEAR = 365 * 86_400
_TIMINGS = (
    {"cron": "0 9 29 2 *", "timezone": "Europe/Paris"},
    {"every": "2w", "timezone": "America/New_York"},
    {"cadence": "monthly"},
    {"every": "48h"},
)


def stock(folder: Path, receiver: str, *, finished: int, pending: int, schedules: int) -> None:
    """None of what is left pending falls due for a day."""
    duetime, now = Duetime(folder, f"{receiver}/hook"), time.time()
    try:
        duetime.add([now] * finished)
        lateness(receiver, finished)
        # A large prime scatters the times, as real ones are not stored in order.
        duetime.add([now + 86_400 + n * 104_729 % _YEAR for n in range(pending)])
        bodies = ({"action": ACTION, **_TIMINGS[n % 4]} for n in range(schedules))
        duetime.send((("PUT", f"/schedules/s{n}", body) for n, body in enumerate(bodies)), 32)
    finally:
        duetime.close()
