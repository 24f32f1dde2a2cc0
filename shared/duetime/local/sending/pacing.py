"""Starting a burst's deliveries no faster than their connections can be used again.

Started all at once, each would open a connection of its own, which costs both ends several times
as much as a request. So they start in waves. The next wave goes when half of the last has been
answered, or after a moment if the targets are slow.
"""

import asyncio
from contextlib import suppress

_WAVE = 64
_WAVE_SECONDS = 0.006
# Targets that were quick a moment ago have probably only paused, so they get longer.
_PATIENT_WAVE_SECONDS = 0.025


class Pacer:
    def __init__(self) -> None:
        self._unanswered: set[int] = set()
        self._half_answered = asyncio.Event()
        self._next_wave_at = 0.0

    async def wait_to_start(self, number: int) -> None:
        if len(self._unanswered) >= _WAVE:
            self._half_answered.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._next_wave_at):
                    await self._half_answered.wait()
            seconds = _PATIENT_WAVE_SECONDS
            if not self._half_answered.is_set():
                self._unanswered.clear()
                seconds = _WAVE_SECONDS
            self._next_wave_at = asyncio.get_running_loop().time() + seconds
        self._unanswered.add(number)

    def answered(self, number: int) -> None:
        self._unanswered.discard(number)
        if len(self._unanswered) <= _WAVE // 2:
            self._half_answered.set()
