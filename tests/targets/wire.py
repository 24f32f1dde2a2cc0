"""Deliveries made by hand, and a loopback receiver that answers with whatever bytes it is told."""

import asyncio
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from duetime.core.records.actions import Action, ActionSpec, Target
from duetime.core.records.jobs import Attempt, Job
from duetime.service.delivery import Delivery
from duetime.service.ports import Clock
from duetime.targets.http import HttpSender

SECRET = "whsec_" + "a" * 32
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


def delivery_to(target, payload=b"{}", job=(), callback=None, timeout=None, **action):
    spec = ActionSpec(target=target, timeout_seconds=timeout)
    action = {"signing_secret": SECRET, "updated_at": 0, "trusted": True, **action}
    job = {"tenant": "default", "id": "job_1", "attempts": (Attempt(1, 0, 0),), **dict(job)}
    return Delivery(
        Job(action="chat/send", serial=0, scheduled_for=0, run_at=0, **job),
        Action(tenant="default", id="chat/send", spec=spec, **action),
        payload,
        callback,
        {},
    )


class Seen(NamedTuple):
    line: str
    headers: dict
    body: bytes
    connection: asyncio.StreamWriter


class Wire:
    """`answer` is bytes, or an async function of the writer. It hangs up by returning True."""

    def __init__(self, answer):
        self.answer, self.seen, self.open = answer, [], set()
        self.sender = HttpSender(Clock())

    async def send(self, url="http://127.0.0.1:{port}/", method="POST", headers=(), **more):
        url = url.format(port=self.port)
        target = Target(type="http", url=url, method=method, headers=dict(headers))
        return await self.sender(delivery_to(target, **more))

    async def serve(self, reader, writer):
        self.open.add(writer)
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                line, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {n.lower(): v for n, _, v in (each.partition(": ") for each in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                self.seen.append(Seen(line, headers, body, writer))
                if isinstance(self.answer, bytes):
                    writer.write(self.answer)
                elif await self.answer(writer):
                    break
        self.open.discard(writer)
        writer.close()


@asynccontextmanager
async def wire(answer=OK):
    made = Wire(answer)
    async with await asyncio.start_server(made.serve, "127.0.0.1", 0) as server:
        made.port = server.sockets[0].getsockname()[1]
        try:
            yield made
        finally:
            await made.sender.close()


def exchange(answer=OK, **delivery):
    """One delivery's outcome, and the requests that the receiver saw."""

    async def story():
        async with wire(answer) as receiver, asyncio.timeout(20):
            return await receiver.send(**delivery), receiver.seen

    return asyncio.run(story())


def then_hang_up(data):
    async def answer(writer):
        writer.write(data)
        return True

    return answer
