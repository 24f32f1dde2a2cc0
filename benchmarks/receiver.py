"""The endpoint that every job calls: its own process, noting how late each job arrives."""

import asyncio
import json
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from typing import NamedTuple

import urllib3
import uvloop
from aiohttp import web

SECONDS_TO_ANSWER = {"/slow": 0.1, "/slower": 1}


class Arrival(NamedTuple):
    at: float
    body: str
    job_id: str


@contextmanager
def receiving() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = get_context("spawn").Process(target=_run, args=(listener,), daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()


def arrivals(url: str, least: int = 0) -> list[Arrival]:
    """Waits for so many requests, and takes all that have come."""
    reply = urllib3.request("GET", f"{url}/?least={least}", timeout=300, retries=False)
    return [Arrival(*each) for each in reply.json()]


def lateness(url: str, jobs: int) -> list[float]:
    """The seconds by which each job was late, in order."""
    return sorted(each.at - json.loads(each.body)["due"] for each in arrivals(url, jobs))


def _run(listener: socket.socket) -> None:
    uvloop.run(_serve(listener))


async def _serve(listener: socket.socket) -> None:
    seen: list[tuple[float, str, str]] = []

    async def handle(request: web.BaseRequest) -> web.Response:
        if request.path == "/hang":
            await asyncio.sleep(3600)
        if request.method == "POST":
            body = await request.read()
            seen.append((time.time(), body.decode(), request.headers.get("webhook-id", "")))
            if seconds := SECONDS_TO_ANSWER.get(request.path):
                await asyncio.sleep(seconds)
            return web.Response()
        while len(seen) < int(request.query["least"]):
            await asyncio.sleep(0.2)
        reply = web.json_response(seen)
        seen.clear()
        return reply

    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    await web.SockSite(runner, listener, backlog=1024).start()
    await asyncio.Event().wait()
