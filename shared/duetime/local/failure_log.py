"""Logs failed attempts, summed up so that a flood of them stays a few lines."""

import asyncio
import logging
from collections import Counter

from duetime.core.records.jobs import Job

log = logging.getLogger("duetime")

_MOST_ACTIONS = 5
_LOOK_SECONDS = 1
_QUIET_SECONDS = 60


class FailureLog:
    """It tells ids and statuses. An error's text is left out, as it can quote a payload."""

    def __init__(self) -> None:
        # Both by the action's tenant and name.
        self._counts = Counter[tuple[str, str]]()
        self._latest: dict[tuple[str, str], str] = {}

    def add(self, job: Job) -> None:
        attempt, action = job.attempts[-1], (job.action_owner, job.action)
        status = attempt.http_status or 0
        cause = f"HTTP {status}" if status >= 300 else attempt.outcome
        self._counts[action] += 1
        self._latest[action] = f"job {job.id} of tenant {job.tenant} ({cause})"

    async def run(self) -> None:
        """The first failures are logged within a second, and later ones once a minute."""
        try:
            while True:
                await asyncio.sleep(_QUIET_SECONDS if self.flush() else _LOOK_SECONDS)
        finally:
            self.flush()

    def flush(self) -> bool:
        """Says whether there was anything to log."""
        counts, latest = self._counts, self._latest
        self._counts, self._latest = Counter(), {}
        for action, count in counts.most_common(_MOST_ACTIONS):
            log.warning("%s: %s; the latest was %s", action[1], _failed(count), latest[action])
            del counts[action]
        if counts:
            log.warning("%d other actions: %s", len(counts), _failed(counts.total()))
        return bool(latest)


def _failed(count: int) -> str:
    return f"{count:,} attempt{'s' * (count > 1)} failed"
