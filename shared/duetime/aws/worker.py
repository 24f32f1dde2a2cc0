"""The worker function: for a batch of wake-ups, it begins, delivers and finishes attempts."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from duetime.aws.installation import Installation
from duetime.aws.queue import KEYS_A_MESSAGE, Message
from duetime.core.limits import FOREVER, SECOND
from duetime.core.records.gates import Gate
from duetime.core.rules.attempts import RESULT_MARGIN
from duetime.service.delivery import Delivery
from duetime.service.engine.engine import Engine, Result
from duetime.service.ports import Sender, Wakeup

log = logging.getLogger("duetime")

# Lambda stops a chain of about 16 invocations through a queue. From here on, a tick takes over.
MAX_HOPS = 14
_MOST_AT_ONCE = 10 * KEYS_A_MESSAGE
_LEAST_TIME = 2 * RESULT_MARGIN
_GATE_WAIT = 2 * SECOND
_LAST_SAVE = 10 * SECOND


class Worker:
    def __init__(self, installation: Installation, targets: Mapping[str, Sender]) -> None:
        self.queue = installation.queue
        # The wake-ups of the worker's own writes come here, as it may well deal with them itself.
        self.woken: list[Wakeup] = []
        self.engine = Engine(installation.runtime(send=self.woken.extend), targets)
        # One loop for all invocations, so that connections to targets are kept.
        self.loop = asyncio.new_event_loop()
        # Host names are looked up in these threads too. With the default six, a few slow names
        # would hold up the store and every other delivery.
        self.loop.set_default_executor(ThreadPoolExecutor(_MOST_AT_ONCE + 1))

    def __call__(self, event: Mapping[str, Any], context: LambdaContext) -> dict[str, Any]:
        """A message fails if it is malformed, or if one of its records couldn't be looked at."""
        ids = [record["messageId"] for record in event["Records"]]
        read = zip(ids, map(_message, event["Records"]), strict=True)
        messages = {id: message for id, message in read if message}
        hops = 1 + max((message.hops for message in messages.values()), default=0)
        wakeups = [Wakeup(key, message.at) for message in messages.values() for key in message.keys]
        unseen = self.loop.run_until_complete(Invocation(self, context, hops).work(wakeups))
        failed = [id for id in ids if id not in messages or unseen & {*messages[id].keys}]
        return {"batchItemFailures": [{"itemIdentifier": id} for id in failed]}


class Invocation:
    """One invocation. The store is called from a thread, so that it stalls no delivery."""

    def __init__(self, worker: Worker, context: LambdaContext, hops: int) -> None:
        self._worker = worker
        self._engine = worker.engine
        self._clock = worker.engine.runtime.clock
        self._time_left = context.get_remaining_time_in_millis
        self._hops = hops
        self._waiting: list[Wakeup] = []
        self._in_flight: list[asyncio.Task[Result]] = []
        # The jobs that are due and wait for room here, each with the key of its action.
        self._refused: dict[str, str] = {}
        self._unsaved: list[Result] = []
        self._unseen: set[str] = set()

    async def work(self, wakeups: Iterable[Wakeup]) -> set[str]:
        """Gives back the keys that the store was unavailable for."""
        await self._accept(wakeups, within=SECOND)
        while self._waiting or self._refused or self._in_flight or self._unsaved:
            await self._begin()
            await self._accept_own()
            await self._pause()
            await self._finish()
            await self._accept_own()
        return self._unseen

    async def _accept(self, wakeups: Iterable[Wakeup], within: int) -> None:
        """Keeps what is due about now. The rest goes back on the queue."""
        now, rest = self._clock.now(), list[Wakeup]()
        for wakeup in dict.fromkeys(wakeups):
            # A queue's delays are whole seconds, which is too coarse for spacing starts.
            soon = now + (_GATE_WAIT if wakeup.key.startswith(Gate.kind) else within)
            fits = self._time_left() > _LEAST_TIME
            (self._waiting if wakeup.at <= soon and fits else rest).append(wakeup)
        await self._pass_on(rest)

    async def _accept_own(self) -> None:
        woken = self._worker.woken.copy()
        self._worker.woken.clear()
        await self._accept(woken, within=0)

    async def _pass_on(self, wakeups: list[Wakeup]) -> None:
        if wakeups and self._hops < MAX_HOPS:
            await asyncio.to_thread(self._worker.queue.send, wakeups, self._hops)

    async def _begin(self) -> None:
        now = self._clock.now()
        due = [*self._with_room(), *(key for key, at in self._waiting if at <= now)]
        self._waiting = [wakeup for wakeup in self._waiting if wakeup.at > now]
        if due:
            keys = [*dict.fromkeys(due)]
            begun = await asyncio.to_thread(self._engine.begin, keys, self._time_left())
            self._unseen.update(begun.unseen)
            self._refused |= begun.admitter.refused
            self._in_flight += (asyncio.create_task(self._deliver(d)) for d in begun.deliveries)
            await self._pass_on([Wakeup(key, now) for key in begun.admitter.too_long])

    def _with_room(self) -> list[str]:
        """Takes the refused jobs that there is room for by now."""
        taken, keys = Counter[str](), list[str]()
        for key, action in list(self._refused.items()):
            if taken[action] < self._engine.capacity.room(key.split("/")[1], action, len(keys)):
                taken[action] += 1
                keys.append(key)
                del self._refused[key]
        return keys

    async def _deliver(self, delivery: Delivery) -> Result:
        return delivery, await self._engine.deliver(delivery)

    async def _pause(self) -> None:
        """Until a delivery ends, a wake-up is due, or it is time to try the store again."""
        waits = [wakeup.at - self._clock.now() for wakeup in self._waiting]
        wait = max(0, min([*waits, SECOND] if self._unsaved else waits, default=FOREVER))
        if self._in_flight:
            timeout = None if wait == FOREVER else wait / SECOND
            await asyncio.wait(self._in_flight, timeout=timeout, return_when="FIRST_COMPLETED")
        elif 0 < wait < FOREVER:
            self._clock.sleep(wait)

    async def _finish(self) -> None:
        outcomes = self._unsaved + [task.result() for task in self._in_flight if task.done()]
        self._in_flight = [task for task in self._in_flight if not task.done()]
        if outcomes:
            self._unsaved = await asyncio.to_thread(self._engine.finish, outcomes)
        if self._unsaved and self._time_left() < _LAST_SAVE:
            log.error("%d outcomes were not stored; those attempts will repeat", len(self._unsaved))
            self._unsaved = []


def _message(record: Mapping[str, Any]) -> Message | None:
    try:
        return msgspec.json.decode(record["body"], type=Message)
    except msgspec.DecodeError:
        log.error("the message %s is not a wake-up", record["messageId"])
        return None
