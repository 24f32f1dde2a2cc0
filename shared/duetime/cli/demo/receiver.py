"""The endpoints behind the demo's actions. Each has a weakness, so that there is trouble to see."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web


@asynccontextmanager
async def listening() -> AsyncIterator[str]:
    """Gives its URL."""
    runner = web.ServerRunner(web.Server(_receive, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def _receive(request: web.BaseRequest) -> web.Response:
    await asyncio.sleep(random.uniform(0.02, 0.25))
    luck = random.random()
    match request.path:
        case "/crm/export":
            return _refusal(401, "the access token has expired")
        case "/stock/sync" if luck < 0.4:
            return _refusal(503, "the warehouse is busy")
        case "/stock/sync":
            return web.json_response({"updated": random.randint(3, 40)})
        case "/mail/send" if request.headers.get("duetime-attempt") in ("1", "2"):
            return _refusal(429, "too many messages; slow down")
        case "/search/reindex":
            # Now and then it outlasts its interval, and the next run is skipped.
            await asyncio.sleep(7 if luck < 0.3 else 1)
            return web.json_response({"documents": random.randint(1800, 1900)})
    return web.json_response({"ok": True})


def _refusal(status: int, error: str) -> web.Response:
    return web.json_response({"error": error}, status=status)
