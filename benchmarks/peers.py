"""APScheduler, huey and DBOS, each on SQLite in WAL mode with synchronous=FULL.

Each sends with urllib3's keep-alive pool from eight threads, and is set to drop no late job.
APScheduler also runs on asyncio, with aiohttp.
"""

import asyncio
import json
import sqlite3
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import aiohttp
import urllib3
import uvloop
from sqlalchemy import Engine, event

THREADS = 8
_pool = urllib3.PoolManager(maxsize=64)
_sessions: list[aiohttp.ClientSession] = []


def post(url: str, due: float) -> None:
    headers = {"Content-Type": "application/json"}
    _pool.request("POST", url, body=json.dumps({"due": due}), headers=headers)


async def post_async(url: str, due: float) -> None:
    async with _sessions[0].post(url, json={"due": due}) as response:
        await response.read()


@event.listens_for(Engine, "connect")
def _durable(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


class APScheduler:
    seconds_per_job = 0.0007
    function: Any = staticmethod(post)

    def __init__(self, folder: Path, url: str, _: int | None) -> None:
        self.url = url
        self._start(folder)

    def _start(self, folder: Path) -> None:
        from apscheduler.executors.pool import ThreadPoolExecutor
        from apscheduler.schedulers.background import BackgroundScheduler

        executors = {"default": ThreadPoolExecutor(THREADS)}
        self.scheduler = BackgroundScheduler(executors=executors, **self._options(folder))
        self.scheduler.start()

    def _options(self, folder: Path) -> dict[str, Any]:
        from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore

        return {
            "jobstores": {"default": SQLAlchemyJobStore(f"sqlite:///{folder}/jobs.sqlite")},
            "job_defaults": {"misfire_grace_time": None},
            "timezone": UTC,
        }

    def add(self, dues: list[float]) -> None:
        self.scheduler.pause()  # Or each new job wakes its thread, which slows the adding.
        for due in dues:
            at = datetime.fromtimestamp(due, UTC)
            self.scheduler.add_job(self.function, "date", args=(self.url, due), run_date=at)
        self.scheduler.resume()

    def add_crons(self, number: int, due: int) -> None:
        at = datetime.fromtimestamp(due, UTC)
        fields = {"hour": at.hour, "minute": at.minute, "second": at.second}
        self.scheduler.pause()
        for _ in range(number):
            self.scheduler.add_job(self.function, "cron", args=(self.url, due), **fields)
        self.scheduler.resume()

    def close(self) -> None:
        self.scheduler.shutdown()


class AsyncAPScheduler(APScheduler):
    function = staticmethod(post_async)

    def _start(self, folder: Path) -> None:
        from apscheduler.schedulers.asyncio import AsyncIOScheduler

        async def start() -> None:
            _sessions.append(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=128)))
            self.scheduler = AsyncIOScheduler(**self._options(folder))
            self.scheduler.start()

        self.loop = uvloop.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(start(), self.loop).result()

    def close(self) -> None:
        super().close()
        asyncio.run_coroutine_threadsafe(_sessions.pop().close(), self.loop).result()


class Huey:
    seconds_per_job = 0.0007

    def __init__(self, folder: Path, url: str, _: int | None) -> None:
        from huey import SqliteHuey

        self.url = url
        huey = SqliteHuey(filename=str(folder / "jobs.sqlite"), fsync=True, timeout=60)
        self.task = huey.task()(post)
        self.consumer = huey.create_consumer(workers=THREADS, periodic=False, max_delay=0.1)
        self.consumer.start()

    def add(self, dues: list[float]) -> None:
        for due in dues:
            self.task.schedule((self.url, due), eta=datetime.fromtimestamp(due, UTC))

    def close(self) -> None:
        self.consumer.stop(graceful=True)


class Dbos:
    seconds_per_job = 0.002

    def __init__(self, folder: Path, url: str, _: int | None) -> None:
        from dbos import DBOS

        self.url = url
        database = f"sqlite:///{folder}/jobs.sqlite"
        DBOS(config={"name": "bench", "system_database_url": database, "log_level": "ERROR"})
        self.workflow = DBOS.workflow()(post)
        DBOS.launch()
        self.queue = DBOS.register_queue("jobs", polling_interval_sec=0.1)

    def add(self, dues: list[float]) -> None:
        from dbos import SetEnqueueOptions

        for due in dues:
            with SetEnqueueOptions(delay_seconds=due - time.time()):
                self.queue.enqueue(self.workflow, self.url, due)

    def close(self) -> None:
        from dbos import DBOS

        DBOS.destroy(workflow_completion_timeout_sec=30)
