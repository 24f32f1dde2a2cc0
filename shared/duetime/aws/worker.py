"""The worker function: for its wake-ups, it begins, delivers and finishes attempts.

Only a few workers may run at once, and none can return while a delivery is under way. So a worker
that is kept waiting polls its queue itself. What it has no time or room for goes back on the main
queue, and to the overflow queue, whose workers are usually free and have all their time left.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from duetime.aws.agenda import Agenda, Outbox
from duetime.aws.installation import Installation
from duetime.aws.queue import Message, parse_message
from duetime.core.limits import FOREVER, MINUTE, SECOND
from duetime.core.rules.attempts import RESULT_MARGIN
from duetime.service.delivery import Delivery
from duetime.service.engine.engine import Engine, Result
from duetime.service.engine.flow.capacity import Capacity
from duetime.service.ports import Sender, Wakeup

log = logging.getLogger("duetime")

_MOST_DELIVERIES = 512
# A long poll can outlast the last delivery, and that time is billed. So polls are short at first.
_POLL_INTERVAL = 500
_LONG_POLLS_AFTER = 5 * SECOND
# On the main queue, only a new worker begins a delivery whose time-out is over a minute. If it
# began one later, it could be left waiting for that with too little time for any other job.
_NEW_FOR = 5 * SECOND
_SHORT_ATTEMPT = MINUTE + RESULT_MARGIN
# An overflow worker takes work on only while the longest time-out still fits.
_OVERFLOW_OPEN_FOR = 29 * SECOND
_LAST_SAVE = 10 * SECOND


class Worker:
    def __init__(self, installation: Installation, targets: Mapping[str, Sender]) -> None:
        self.queue = installation.queue
        self.overflow = installation.overflow_queue()
        # The wake-ups of the worker's own writes come here, as it may well deal with them itself.
        self.woken: list[Wakeup] = []
        # It removes the Scheduler entries of a deleted tenant's jobs.
        runtime = installation.runtime(self.woken.extend, installation.scheduler())
        # A whole batch may start at once, as each job that has to wait costs further writes.
        self.engine = Engine(runtime, targets, Capacity(_MOST_DELIVERIES, _MOST_DELIVERIES // 2))
        # One loop for all invocations, so that connections to targets are kept.
        self.loop = asyncio.new_event_loop()
        # Host names are looked up in these threads too. With the default six, a few slow names
        # would hold up the store and every other delivery.
        self.loop.set_default_executor(ThreadPoolExecutor(_MOST_DELIVERIES + 2))

    def __call__(self, event: Mapping[str, Any], context: LambdaContext) -> dict[str, Any]:
        """Only a malformed message fails, as one that fails is hidden for a long time."""
        records = event["Records"]
        parsed = {r["messageId"]: parse_message(r["messageId"], r["body"]) for r in records}
        is_overflow = any(self.overflow.has_arn(record["eventSourceARN"]) for record in records)
        invocation = Invocation(self, context, is_overflow)
        self.loop.run_until_complete(invocation.work([*filter(None, parsed.values())]))
        failed = [id for id, message in parsed.items() if not message]
        return {"batchItemFailures": [{"itemIdentifier": id} for id in failed]}


class Invocation:
    """One invocation. AWS is called from threads, so that it stalls no delivery."""

    def __init__(self, worker: Worker, context: LambdaContext, is_overflow: bool) -> None:
        self._worker = worker
        self._engine = worker.engine
        self._clock = worker.engine.runtime.clock
        self._time_left = context.get_remaining_time_in_millis
        self._is_overflow = is_overflow
        self._started = self._clock.now()
        # From then on it begins nothing.
        open_for = _OVERFLOW_OPEN_FOR if is_overflow else self._time_left() - RESULT_MARGIN
        self._closes_at = self._started + open_for
        self._agenda = Agenda(worker.engine.capacity)
        self._in_flight: list[asyncio.Task[Result]] = []
        self._unsaved: list[Result] = []
        self._poll: asyncio.Task[list[Message]] | None = None
        self._poll_at = self._started + _POLL_INTERVAL

    async def work(self, messages: Sequence[Message]) -> None:
        self._agenda.add_messages(messages, self._clock.now())
        await self._begin()
        while self._has_work or self._poll:
            await self._send_outbox()
            self._start_poll()
            await self._pause()
            await self._finish()
            self._end_poll()
            await self._begin()
        self._agenda.release_all()
        await self._send_outbox()

    @property
    def _has_work(self) -> bool:
        return bool(self._in_flight or self._unsaved or self._agenda.is_worth_staying_for)

    @property
    def _age(self) -> int:
        return self._clock.now() - self._started

    async def _begin(self) -> None:
        agenda, now = self._agenda, self._clock.now()
        if now >= self._closes_at:
            agenda.release_all()
            agenda.put_back(agenda.take_due(now), overflow=True)
        elif keys := agenda.take_due(now):
            begun = await asyncio.to_thread(self._engine.begin, keys, self._longest_attempt())
            self._in_flight += (asyncio.create_task(self._deliver(d)) for d in begun.deliveries)
            refused, too_long = begun.admitter.refused, begun.admitter.too_long
            agenda.note_looked_at({*keys}.difference(begun.unseen, too_long, refused))
            agenda.put_back(begun.unseen)
            agenda.pass_on(too_long)
            agenda.hold(refused)
            self._note_own_wakeups()
        else:
            agenda.hold({})

    def _longest_attempt(self) -> int:
        takes_any = self._is_overflow or self._age <= _NEW_FOR
        return self._time_left() if takes_any else min(self._time_left(), _SHORT_ATTEMPT)

    async def _deliver(self, delivery: Delivery) -> Result:
        return delivery, await self._engine.deliver(delivery)

    async def _pause(self) -> None:
        """Until a delivery or a poll ends, or it is time to begin, to poll or to save again."""
        now = self._clock.now()
        until = min(
            self._agenda.next_at,
            self._poll_at if not self._poll and now < self._closes_at else FOREVER,
            self._closes_at if now < self._closes_at else FOREVER,
            now + SECOND if self._unsaved else FOREVER,
        )
        if tasks := [*self._in_flight, *filter(None, [self._poll])]:
            timeout = None if until == FOREVER else max(until - now, 0) / SECOND
            await asyncio.wait(tasks, timeout=timeout, return_when="FIRST_COMPLETED")
        else:
            await self._clock.sleep_until(until)

    async def _finish(self) -> None:
        outcomes = self._unsaved + [task.result() for task in self._in_flight if task.done()]
        self._in_flight = [task for task in self._in_flight if not task.done()]
        if outcomes:
            self._unsaved = await asyncio.to_thread(self._engine.finish, outcomes)
            self._note_own_wakeups()
        if self._unsaved and self._time_left() < _LAST_SAVE:
            log.error("%d outcomes were not stored; those attempts will repeat", len(self._unsaved))
            self._unsaved = []

    def _start_poll(self) -> None:
        now = self._clock.now()
        if not self._poll and self._poll_at <= now < self._closes_at:
            queue = self._worker.overflow if self._is_overflow else self._worker.queue
            wait_seconds = int(self._age >= _LONG_POLLS_AFTER)
            self._poll = asyncio.create_task(asyncio.to_thread(queue.receive, wait_seconds))
            self._poll_at = now + _POLL_INTERVAL

    def _end_poll(self) -> None:
        if self._poll and self._poll.done():
            messages, self._poll = self._poll.result(), None
            self._agenda.add_messages(messages, now := self._clock.now())
            if messages:
                self._poll_at = now

    def _note_own_wakeups(self) -> None:
        self._agenda.add_own(self._worker.woken, self._clock.now())
        self._worker.woken.clear()

    async def _send_outbox(self) -> None:
        if outbox := self._agenda.take_outbox():
            await asyncio.to_thread(self._send, outbox)

    def _send(self, outbox: Outbox) -> None:
        now = self._clock.now()
        self._worker.overflow.send([Wakeup(key, now) for key in outbox.overflow], returns=1)
        self._worker.queue.send(dict.fromkeys(outbox.later))
        self._worker.queue.put_back(outbox.put_back)
