"""The worker function: for its wake-ups, it begins, delivers and finishes attempts.

Only a few workers may run at once, and none can return while a delivery is under way. So a worker
that is kept waiting polls its queue itself. What it has no time or room for goes back on the main
queue, and to the overflow queue, whose workers are usually free and have all their time left.
`time_budget` says what it has time for.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from duetime.aws.agenda import Agenda, Outbox
from duetime.aws.installation import Installation
from duetime.aws.lease import Lease
from duetime.aws.poller import Poller
from duetime.aws.queue import Message, parse_message
from duetime.aws.time_budget import TimeBudget
from duetime.core.limits import FOREVER, SECOND
from duetime.core.rules.attempts import Outcome
from duetime.service.delivery import Delivery
from duetime.service.engine.engine import Engine, Result
from duetime.service.engine.flow.capacity import Capacity
from duetime.service.ports import Sender, Wakeup

log = logging.getLogger("duetime")

_MOST_DELIVERIES = 512
# A long poll can outlast the last delivery, which is billed. A short one can miss a message.
_SHORT_POLLS_FOR = 5 * SECOND
# A pause in the polls of the overflow queue, in which its event source takes what it has room for.
_LEFT_TO_OVERFLOW_WORKERS = 250
# This long before its end, an invocation stops waiting for targets, and then for the store.
_LAST_WAIT = 15 * SECOND
_LAST_SAVE = 10 * SECOND


class Worker:
    def __init__(self, installation: Installation, targets: Mapping[str, Sender]) -> None:
        self.queue = installation.queue
        self.overflow = installation.overflow_queue()
        self.max_workers = installation.max_workers()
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
        self._clock = clock = worker.engine.runtime.clock
        time_left = context.get_remaining_time_in_millis()
        self._lease = Lease(worker.engine.runtime.store, clock, time_left // worker.max_workers)
        self._budget = TimeBudget(worker.engine, time_left, None if is_overflow else self._lease)
        self._agenda = Agenda(worker.engine.capacity)
        self._in_flight: list[asyncio.Task[Result]] = []
        self._unsaved: list[Result] = []
        self._pollers = [
            Poller(worker.overflow if is_overflow else worker.queue, clock),
            Poller(worker.overflow, clock, pause=_LEFT_TO_OVERFLOW_WORKERS),
        ]

    async def work(self, messages: Sequence[Message]) -> None:
        self._agenda.add_messages(messages, self._clock.now())
        await self._begin_due()
        while self._has_work or self._polls:
            await self._send_outbox()
            self._start_polls()
            await self._pause()
            await self._finish()
            for poller in self._pollers:
                self._agenda.add_messages(poller.take_messages(), self._clock.now())
            await self._begin_due()
        self._agenda.release_all()
        self._lease.release()
        await self._send_outbox()

    @property
    def _has_work(self) -> bool:
        return bool(self._in_flight or self._unsaved or self._agenda.is_worth_staying_for)

    @property
    def _is_polling(self) -> bool:
        return self._has_work and self._clock.now() < self._budget.polls_until

    @property
    def _time_left(self) -> int:
        return self._budget.ends_at - self._clock.now()

    @property
    def _active_pollers(self) -> list[Poller]:
        """The lease's holder also takes what the overflow workers leave."""
        if not self._is_polling:
            return []
        return self._pollers if self._budget.holds_lease else self._pollers[:1]

    @property
    def _polls(self) -> list[asyncio.Task[list[Message]]]:
        return [poller.task for poller in self._pollers if poller.task]

    def _start_polls(self) -> None:
        """The lease's holder may be the only one to poll, so it must miss nothing."""
        is_new = self._clock.now() < self._budget.started_at + _SHORT_POLLS_FOR
        for poller in self._active_pollers:
            poller.start_if_due(wait_seconds=int(self._budget.holds_lease or not is_new))

    async def _begin_due(self) -> None:
        agenda, now = self._agenda, self._clock.now()
        if now >= self._budget.closes_at:
            agenda.release_all()
            agenda.put_back(agenda.take_due(now), overflow=True)
        elif keys := agenda.take_due(now):
            await self._begin(keys)
        else:
            agenda.hold({})

    async def _begin(self, keys: list[str]) -> None:
        agenda, budget = self._agenda, self._budget
        budget.is_last_resort |= any(map(agenda.found_no_worker, keys))
        begun = await asyncio.to_thread(self._engine.begin, keys, budget.has_time)
        budget.note_begun(begun.deliveries)
        self._in_flight += (asyncio.create_task(self._deliver(d)) for d in begun.deliveries)
        refused, too_long = begun.admitter.refused, begun.admitter.too_long
        agenda.note_looked_at({*keys}.difference(begun.unseen, too_long, refused))
        agenda.put_back(begun.unseen)
        agenda.put_back(too_long, overflow=True)
        agenda.hold(refused)
        self._note_own_wakeups()

    async def _deliver(self, delivery: Delivery) -> Result:
        try:
            async with asyncio.timeout((self._time_left - _LAST_WAIT) / SECOND):
                outcome = await self._engine.deliver(delivery)
        except TimeoutError:
            log.warning("no time is left to wait for %s; its attempt will repeat", delivery.job.id)
            return delivery, Outcome("its worker ran out of time", kind="interrupted")
        if outcome.kind != "timeout":
            self._budget.note_answer(delivery)
        return delivery, outcome

    async def _pause(self) -> None:
        """Until a delivery or a poll ends, or it is time to begin, to poll or to save again."""
        now = self._clock.now()
        until = min(
            self._agenda.next_at,
            *(poller.next_at for poller in self._active_pollers),
            self._budget.closes_at if now < self._budget.closes_at else FOREVER,
            now + SECOND if self._unsaved else FOREVER,
        )
        if tasks := [*self._in_flight, *self._polls]:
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
        if self._unsaved and self._time_left < _LAST_SAVE:
            log.error("%d outcomes were not stored; those attempts will repeat", len(self._unsaved))
            self._unsaved = []

    def _note_own_wakeups(self) -> None:
        self._agenda.add_own(self._worker.woken, self._clock.now())
        self._worker.woken.clear()

    async def _send_outbox(self) -> None:
        if outbox := self._agenda.take_outbox():
            await asyncio.to_thread(self._send, outbox)

    def _send(self, outbox: Outbox) -> None:
        now = self._clock.now()
        for offers, keys in outbox.overflow.items():
            self._worker.overflow.send([Wakeup(key, now) for key in keys], 1, offers)
        self._worker.queue.send(dict.fromkeys(outbox.later))
        self._worker.queue.put_back(outbox.put_back)
