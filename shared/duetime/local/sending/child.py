"""The sending process. Its standard input is a socket to the server."""

import asyncio
import gc
import logging
import os
import signal
import socket
from functools import partial

import uvloop

from duetime.local import LOG_FORMAT
from duetime.local.sending.channel import Cancel, Channel, Reply, Send
from duetime.local.sending.pacing import Pacer
from duetime.service.delivery import Delivery, raised
from duetime.service.ports import Clock
from duetime.targets.http import HttpSender


async def main() -> None:
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=0))
    channel = Channel[Reply, Send | Cancel](reader, writer, list[Send | Cancel])
    sender, pacer = HttpSender(Clock()), Pacer()
    # By number: each delivery's task, and when it was made.
    tasks: dict[int, tuple[asyncio.Task[None], float]] = {}

    async def deliver(number: int, delivery: Delivery) -> None:
        outcome = None
        try:
            outcome = await sender(delivery)
        except Exception as error:
            outcome = raised(error, delivery)
        finally:
            del tasks[number]
            pacer.answered(number)
            channel.send(Reply(number, outcome))

    def beat() -> None:
        channel.send_heartbeat()
        loop.call_later(1, beat)

    loop = asyncio.get_running_loop()
    beat()
    async for frame in channel.frames():
        for each in frame:
            if isinstance(each, Send):
                await pacer.wait_to_start(each.number)
                delivery = Delivery(each.job, each.action, each.payload, each.callback, {})
                tasks[each.number] = loop.create_task(deliver(each.number, delivery)), loop.time()
            elif each.number in tasks:
                # If this process took the delivery up late, the target still gets its full time.
                task, taken_at = tasks[each.number]
                # Not at once: a task that is cancelled before its first step would send no reply.
                loop.call_soon(partial(loop.call_at, taken_at + each.waited, task.cancel))
    os._exit(0)  # The server has gone, so nothing more may be sent.


if __name__ == "__main__":
    # A service manager signals every process, but the server has deliveries to finish first.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format=LOG_FORMAT)
    gc.freeze()
    gc.set_threshold(50_000)
    uvloop.run(main())
