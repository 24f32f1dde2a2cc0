"""The server's side: starting the sending process, and handing deliveries to it."""

import asyncio
import logging
import socket
import sys
from contextlib import suppress
from itertools import count
from time import monotonic

from duetime.core.rules.attempts import Outcome
from duetime.local.sending.channel import Cancel, Channel, Reply, Send
from duetime.service.delivery import Delivery

log = logging.getLogger("duetime")

# With -P, a module in the working directory can't take the place of a library.
_COMMAND = (sys.executable, "-P", "-m", "duetime.local.sending.child")
_RESTART_SECONDS = 1
# The child sends a frame at least once a second, from when it is ready.
_MOST_SILENT_SECONDS = 30


class _Answer(asyncio.Event):
    outcome: Outcome | None = None


class SendingProcess:
    def __init__(self) -> None:
        # Set once the first process is ready, or has failed to start.
        self.started = asyncio.Event()
        self._channel: Channel[Send | Cancel, Reply] | None = None
        self._numbers = count()
        self._awaited: dict[int, _Answer] = {}
        self._silent_seconds = 0

    def is_down(self) -> bool:
        return self.started.is_set() and not self._channel

    async def __call__(self, delivery: Delivery) -> Outcome:
        if not (channel := self._channel):
            return Outcome("the sending process was not running", kind="unsent")
        number, job, sent_at = next(self._numbers), delivery.job, monotonic()
        answer = self._awaited[number] = _Answer()
        channel.send(Send(number, job, delivery.action, delivery.payload, delivery.callback))
        try:
            await answer.wait()
        except asyncio.CancelledError:
            # The time-out. Only the child knows whether a status line has come by now.
            channel.send(Cancel(number, min(monotonic() - sent_at, delivery.timeout_seconds)))
            await answer.wait()
        if not answer.outcome:
            raise TimeoutError
        return answer.outcome

    async def run(self) -> None:
        """Keeps a process running, until this is cancelled."""
        while True:
            try:
                log.error("the sending process ended with status %s", await self._run_one())
            except Exception as error:
                log.error("the sending process failed: %s", error)
            self.started.set()
            await asyncio.sleep(_RESTART_SECONDS)

    async def _run_one(self) -> int:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            # In a session of its own, so that Ctrl-C reaches only the server.
            process = await asyncio.create_subprocess_exec(
                *_COMMAND,
                stdin=theirs.fileno(),
                stdout=asyncio.subprocess.DEVNULL,
                start_new_session=True,
            )
            watching = asyncio.create_task(self._kill_if_silent(process))
            try:
                theirs.close()
                await self._converse(*await asyncio.open_connection(sock=ours))
            finally:
                watching.cancel()
                with suppress(ProcessLookupError):
                    process.kill()
                status = await process.wait()
        return status

    async def _kill_if_silent(self, process: asyncio.subprocess.Process) -> None:
        """It counts its own sleeps, so the time for which the server was suspended is left out."""
        self._silent_seconds = 0
        while self._silent_seconds < _MOST_SILENT_SECONDS:
            await asyncio.sleep(1)
            self._silent_seconds += 1
        log.error("the sending process has been silent for %s s", _MOST_SILENT_SECONDS)
        with suppress(ProcessLookupError):
            process.kill()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        channel = Channel[Send | Cancel, Reply](reader, writer, list[Reply])
        try:
            async for frame in channel.frames():
                self._channel, self._silent_seconds = channel, 0
                self.started.set()
                for reply in frame:
                    self._answer(reply.number, reply.outcome)
        finally:
            self._channel = None
            channel.close()
            for number in list(self._awaited):
                self._answer(number, Outcome("the sending process ended", kind="crashed"))

    def _answer(self, number: int, outcome: Outcome | None) -> None:
        answer = self._awaited.pop(number)
        answer.outcome = outcome
        answer.set()
