"""`duetime serve` against receivers that are limited, slow, hung or down.

`python -m benchmarks.flow [CASE ...]` runs the cases that are named, or else all of them.
"""

import asyncio
import re
import socket
import sys
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import psutil
import uvloop
from aiohttp import web

from benchmarks.subject import ACTION, Duetime
from duetime.core.times import parse_time
from duetime.targets.resources import raise_descriptor_limit

PARTNER_LIMITS = {"rate": "10/s", "concurrency": 3}
OUTAGE_SECONDS = 300


class Receiver:
    """Takes as many seconds as its path says. It answers 429 past its limits, and 503 if down."""

    def __init__(self) -> None:
        self.a_second = self.at_once = sys.maxsize
        self.down = False
        self.refused = self.busy = self.peak = 0
        # When each job was accepted, by its id.
        self.accepted: dict[str, float] = {}
        self._last_second = deque[float]()
        listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        Thread(target=lambda: uvloop.run(self._serve(listener)), daemon=True).start()

    def rate(self, jobs: int) -> float:
        """Waits for so many jobs, and says how many came each second."""
        wait_until(lambda: len(self.accepted) >= jobs)
        times = sorted(self.accepted.values())
        return (jobs - 1) / (times[-1] - times[0])

    async def _serve(self, listener: socket.socket) -> None:
        runner = web.ServerRunner(web.Server(self._answer, access_log=None))
        await runner.setup()
        await web.SockSite(runner, listener, backlog=4096).start()
        await asyncio.Event().wait()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        now = time.time()
        while self._last_second and self._last_second[0] <= now - 1:
            self._last_second.popleft()
        if self.down or self.busy >= self.at_once or len(self._last_second) >= self.a_second:
            self.refused += 1
            return web.Response(status=503 if self.down else 429)
        self._last_second.append(now)
        self.accepted[request.headers["webhook-id"]] = now
        self.busy += 1
        self.peak = max(self.peak, self.busy)
        await request.release()
        await asyncio.sleep(float(request.path[1:]))
        self.busy -= 1
        return web.Response()


def limited(duetime: Duetime, receiver: Receiver, limits: Any = PARTNER_LIMITS) -> str:
    receiver.a_second, receiver.at_once = 10, 3
    register(duetime, f"{receiver.url}/0.1", limits=limits)
    duetime.add([time.time()] * 100)
    rate = receiver.rate(100)
    return f"{rate:.2f} jobs a second, {receiver.refused} answers of 429, {statuses(duetime)}"


def unlimited(duetime: Duetime, receiver: Receiver) -> str:
    return limited(duetime, receiver, limits=None)


def slow(duetime: Duetime, receiver: Receiver) -> str:
    register(duetime, f"{receiver.url}/1")
    duetime.add([time.time() + 3] * 20_000)
    return f"{receiver.rate(20_000):,.0f} jobs a second, {receiver.peak:,} at once"


def hung(duetime: Duetime, receiver: Receiver, seconds_a_call: int = 3600) -> str:
    due = time.time() + 40
    for n in range(1000):
        duetime.tenant = None
        duetime.call("PUT", f"/tenants/t{n}")
        duetime.tenant = f"t{n}"
        register(duetime, f"{receiver.url}/{seconds_a_call}")
        duetime.call("POST", "/jobs/batch", {"jobs": [{"action": ACTION, "time": ms(due)}] * 50})
    duetime.tenant, newcomer = None, Receiver()
    register(duetime, f"{newcomer.url}/0")
    assert time.time() < due, "making the tenants took too long"
    duetime.add(dues := [due + 0.5 + n for n in range(10)])
    newcomer.rate(len(dues))
    began = arrived = 0.0
    for job in duetime.items("/jobs"):
        due = job["runAtMs"] / 1000
        began = max(began, parse_time(job["attempts"][0]["startedAt"]).timestamp() - due)
        arrived = max(arrived, newcomer.accepted[job["jobId"]] - due)
    return f"ten other jobs began within {began:.2f} s, and arrived within {arrived:.2f} s"


def backlogged(duetime: Duetime, receiver: Receiver) -> str:
    return hung(duetime, receiver, seconds_a_call=2)


def memory(duetime: Duetime, receiver: Receiver, jobs: int = 1500) -> str:
    """Fifty hung actions would take all of these jobs at once, but for their size."""
    for n in range(50):
        register(duetime, f"{receiver.url}/3600", f"bench/n{n}")
        duetime.call("POST", f"/actions/bench/n{n}/pause")
    orders = ({"action": f"bench/n{n % 50}", "payload": "x" * 250_000} for n in range(jobs))
    duetime.send(("POST", "/jobs", order) for order in orders)
    duetime.send(("POST", f"/actions/bench/n{n}/resume", {}) for n in range(50))
    time.sleep(10)
    processes = [duetime.process, *psutil.Process(duetime.process.pid).children()]
    statuses = "".join(Path(f"/proc/{each.pid}/status").read_text() for each in processes)
    most = sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) // 1024
    return f"{most} MB at most, with {jobs:,} jobs of 250 KB due and {receiver.peak} in flight"


def more_memory(duetime: Duetime, receiver: Receiver) -> str:
    return memory(duetime, receiver, jobs=4500)


def outage(duetime: Duetime, receiver: Receiver) -> str:
    receiver.down, start = True, time.time()
    register(duetime, f"{receiver.url}/0.1")
    duetime.add([start + n * OUTAGE_SECONDS / 1000 for n in range(1000)])
    time.sleep(start + OUTAGE_SECONDS - time.time())
    receiver.down = False
    receiver.rate(1000)
    cleared = max(receiver.accepted.values()) - start - OUTAGE_SECONDS
    told = parse_time([*duetime.items("/notifications")][-1]["createdAt"]).timestamp() - start
    return f"told after {told:.0f} s, cleared {cleared:.0f} s after its end, {statuses(duetime)}"


def register(duetime: Duetime, url: str, action: str = ACTION, **spec: Any) -> None:
    duetime.call("PUT", f"/actions/{action}", {"target": {"type": "http", "url": url}, **spec})


def statuses(duetime: Duetime) -> str:
    wait_until(lambda: not duetime.call("GET", "/jobs?status=running")["items"])
    counts = Counter(job["status"] for job in duetime.items("/jobs"))
    return ", ".join(f"{count:,} {status}" for status, count in counts.items())


def wait_until(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not done():
        assert time.monotonic() < deadline, "the jobs did not arrive in five minutes"
        time.sleep(0.1)


def ms(seconds: float) -> int:
    return round(seconds * 1000)


def main() -> None:
    cases: list[Callable[[Duetime, Receiver], str]]
    cases = [limited, unlimited, slow, hung, backlogged, memory, more_memory, outage]
    raise_descriptor_limit()
    for case in (each for each in cases if each.__name__ in sys.argv or not sys.argv[1:]):
        receiver = Receiver()
        with TemporaryDirectory() as path, closing(Duetime(Path(path), receiver.url)) as duetime:
            try:
                print(f"{case.__name__}: {case(duetime, receiver)}", flush=True)
            finally:
                duetime.process.kill()  # A stop would wait for the deliveries that hang.


if __name__ == "__main__":
    main()
