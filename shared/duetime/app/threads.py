"""Running a blocking function from async code, and an async function from blocking code."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

# asyncio's own pool has a few threads, so a few slow functions would hold up all the others.
# Threads start only as they are needed, and Duetime sends an action 1,024 jobs at once at most.
_POOL = ThreadPoolExecutor(max_workers=4096, thread_name_prefix="duetime")
_STARTING = threading.Lock()


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_POOL, copy_context().run, function, *arguments)


def on_shared_loop(awaitable: Awaitable[T]) -> T:
    """Every call uses one loop, so that functions can share async clients and locks."""

    async def wait() -> T:
        try:
            return await awaitable
        except SystemExit as exit:  # It would stop the loop, and every later call would hang.
            raise RuntimeError(f"the function called sys.exit({exit.code!r})") from exit

    with _STARTING:
        loop = _shared_loop()
    return asyncio.run_coroutine_threadsafe(wait(), loop).result()


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="duetime-app", daemon=True).start()
    return loop
