"""What the two processes tell each other, and the socket that carries it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from duetime.core.records.actions import Action
from duetime.core.records.jobs import Job
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Callback

Outgoing = TypeVar("Outgoing")
Incoming = TypeVar("Incoming")

_MESSAGES_IN_A_FRAME = 32
_LENGTH_BYTES = 4


class Send(Struct, array_like=True, tag=True, gc=False):
    number: int
    job: Job
    action: Action
    payload: bytes
    callback: Callback | None


class Cancel(Struct, array_like=True, tag=True, gc=False):
    """The child cancels the delivery once it too has had it for this many seconds."""

    number: int
    waited: float


class Reply(Struct, array_like=True, gc=False):
    """Each `Send` gets one. It has no outcome if it was cancelled before the target answered."""

    number: int
    outcome: Outcome | None


class Channel(Generic[Outgoing, Incoming]):
    """Messages go in frames: a length, and then a JSON list."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        frame: type[list[Incoming]],
    ) -> None:
        self._reader, self._writer = reader, writer
        self._decode = msgspec.json.Decoder(frame).decode
        self._unsent = deque[Outgoing]()
        self._has_unsent = asyncio.Event()
        self._writing = asyncio.create_task(self._write())
        self._writing.add_done_callback(lambda _: writer.transport.abort())

    def send(self, message: Outgoing) -> None:
        self._unsent.append(message)
        self._has_unsent.set()

    def send_heartbeat(self) -> None:
        """A frame goes out even if it is empty."""
        self._has_unsent.set()

    async def frames(self) -> AsyncIterator[list[Incoming]]:
        """Until either end closes."""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
                yield self._decode(await self._reader.readexactly(length))

    def close(self) -> None:
        self._writing.cancel()
        self._writer.transport.abort()

    async def _write(self) -> None:
        with suppress(ConnectionError):
            while await self._has_unsent.wait():
                count = min(len(self._unsent), _MESSAGES_IN_A_FRAME)
                frame = msgspec.json.encode([self._unsent.popleft() for _ in range(count)])
                if not self._unsent:
                    self._has_unsent.clear()
                self._writer.write(len(frame).to_bytes(_LENGTH_BYTES) + frame)
                await self._writer.drain()
