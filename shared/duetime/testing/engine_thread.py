"""Runs the engine on a thread of its own, and the app's functions on the test's thread.

So a function sees the test's database transaction and context variables, no time-out ends it at a
breakpoint, and a test that has an event loop running can still step the engine.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar, cast

T = TypeVar("T")


class EngineThread:
    def __init__(self) -> None:
        # Whoever uses the store holds this. The engine lets go of it while a function runs.
        self.store_lock = threading.Lock()
        self._calls = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]()
        self._running = False

    def run(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs `work` on the engine's thread, and meanwhile makes the calls that it hands back."""
        if self._running:
            raise RuntimeError("the sandbox is advancing already, or was interrupted while it was")
        self._running, finished = True, Future[None]()
        threading.Thread(target=self._work, args=[work, finished], daemon=True).start()
        while call := self._calls.get():
            function, result = call
            result.set_result(function())
        self._running = False
        finished.result()

    def call_back(self, function: Callable[[], T]) -> T:
        """Called on the engine's thread, which waits while the test's thread calls the function."""
        self._calls.put((function, result := Future[Any]()))
        self.store_lock.release()
        try:
            return cast("T", result.result())
        finally:
            self.store_lock.acquire()

    def _work(self, work: Callable[[], Coroutine[Any, Any, None]], finished: Future[None]) -> None:
        try:
            with self.store_lock:
                finished.set_result(asyncio.run(work()))
        except BaseException as error:
            finished.set_exception(error)
        self._calls.put(None)
