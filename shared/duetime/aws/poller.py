"""A worker's own polls of a queue, which it makes while it is kept waiting."""

import asyncio

from duetime.aws.queue import Message, Queue
from duetime.core.limits import FOREVER
from duetime.service.ports import Clock

_INTERVAL = 500


class Poller:
    def __init__(self, queue: Queue, clock: Clock, pause: int = 0) -> None:
        """`pause` follows each poll that finds messages."""
        self.task: asyncio.Task[list[Message]] | None = None
        self._queue = queue
        self._clock = clock
        self._pause = pause
        self._next_at = clock.now() + _INTERVAL

    @property
    def next_at(self) -> int:
        return FOREVER if self.task else self._next_at

    def start_if_due(self, wait_seconds: int) -> None:
        if (now := self._clock.now()) >= self.next_at:
            self.task = asyncio.create_task(asyncio.to_thread(self._queue.receive, wait_seconds))
            self._next_at = now + _INTERVAL

    def take_messages(self) -> list[Message]:
        if not self.task or not self.task.done():
            return []
        messages, self.task = self.task.result(), None
        if messages:
            self._next_at = self._clock.now() + self._pause
        return messages
