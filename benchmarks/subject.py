"""Duetime as users get it: `duetime serve` with default settings, called over HTTP."""

import asyncio
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from timeit import repeat
from typing import Any

import aiohttp
import urllib3
import uvloop

KEY = "a-key-for-the-benchmarks"
COMMAND = str(Path(sys.executable).with_name("duetime"))
ACTION = "bench/hook"
Call = tuple[str, str, Any]


class Duetime:
    seconds_per_job = 0.0002

    def __init__(
        self, folder: Path, url: str, concurrency: int | None = None, tenant: str | None = None
    ) -> None:
        self.tenant = tenant
        self.process = subprocess.Popen(
            [COMMAND, "serve", "--path", str(folder), "--port", "0"],
            env=os.environ | {"DUETIME_API_KEY": KEY},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout
        self.url = re.findall(r"http://[\d.:]+", self.process.stdout.readline())[0]
        self.http = urllib3.PoolManager(retries=False)
        limits = {"limits": {"concurrency": concurrency}} if concurrency else {}
        self.call("PUT", f"/actions/{ACTION}", {"target": {"type": "http", "url": url}, **limits})

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {KEY}", "Duetime-Tenant": self.tenant or "default"}

    def call(self, method: str, path: str, body: Any = None, headers: Any = ()) -> Any:
        return json.loads(self._request(method, path, body, headers))["data"]

    def items(self, path: str) -> Iterator[Any]:
        cursor = ""
        while cursor is not None:
            page = self.call("GET", f"{path}?limit=1000&cursor={cursor}")
            cursor = page["nextCursor"]
            yield from page["items"]

    def time(
        self, method: str, path: str, body: Any = None, headers: Any = (), calls: int = 11
    ) -> float:
        """The median call, in milliseconds."""
        times = repeat(lambda: self._request(method, path, body, headers), number=1, repeat=calls)
        return median(times) * 1000

    def add(self, dues: list[float]) -> None:
        batches = (dues[start : start + 1000] for start in range(0, len(dues), 1000))
        self.send(("POST", "/jobs/batch", {"jobs": list(map(job, batch))}) for batch in batches)

    def add_singly(self, dues: list[float]) -> None:
        self.send((("POST", "/jobs", job(due)) for due in dues), connections=32)

    def add_crons(self, number: int, due: int) -> None:
        cron = f"{datetime.fromtimestamp(due, UTC):%S %M %H} * * *"
        body = {"action": ACTION, "cron": cron, "payload": {"due": due}}
        self.send((("PUT", f"/schedules/at-{due}-{n}", body) for n in range(number)), 32)

    def add_tenants(self, number: int, due: int, url: str) -> None:
        """Each with an action of its own, and one job."""
        for n in range(number):
            self.tenant = None
            self.call("PUT", f"/tenants/t{n}")
            self.tenant = f"t{n}"
            self.call("PUT", f"/actions/{ACTION}", {"target": {"type": "http", "url": url}})
            self.call("POST", "/jobs", job(due))

    def send(self, calls: Iterable[Call], connections: int = 1) -> None:
        uvloop.run(self._send(iter(calls), connections))

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate()

    def _request(self, method: str, path: str, body: Any, headers: Any) -> bytes:
        headers = self.headers | dict(headers)
        reply = self.http.request(method, self.url + path, json=body, headers=headers)
        assert reply.status == 200, (path, reply.status, reply.data[:300])
        return reply.data

    async def _send(self, calls: Iterable[Call], connections: int) -> None:
        async def in_turn(session: aiohttp.ClientSession) -> None:
            for method, path, body in calls:
                async with session.request(method, path, data=json.dumps(body)) as response:
                    text = await response.read()
                    assert response.status == 200, text

        async with aiohttp.ClientSession(self.url, headers=self.headers) as session:
            await asyncio.gather(*(in_turn(session) for _ in range(connections)))


def job(due: float) -> dict[str, Any]:
    return {"action": ACTION, "time": round(due * 1000), "payload": {"due": due}}
