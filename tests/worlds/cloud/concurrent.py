"""The simulated cloud under a new account's limits, with all that can overlap running at once."""

import asyncio
import json
import sys
from collections import Counter
from functools import partial

from duetime.core.limits import MINUTE, SECOND
from tests.worlds.cloud.limits import LimitedAccount, Limits, Meter
from tests.worlds.cloud.timeline import Loop, Threads, Timeline
from tests.worlds.cloud.world import CloudWorld

_INVOCATIONS_FOR_EACH_PLACE = 10


class ConcurrentCloud(CloudWorld):
    """Requests take time here, so the clock moves during a test's own calls too.

    `target` is the far end of HTTP deliveries: a coroutine function from a Call to its answer.
    """

    def __init__(self, stack, faults, limits=None, **settings):
        self.limits = limits or Limits()
        self.running, self.most_running = Counter(), Counter()
        self.target = answering_after(100)
        self._timeline = Timeline()
        self._starts = Meter(self._timeline)
        super().__init__(stack, faults, clock=self._timeline, **settings)
        self.clock.spawn(self._run_rule)
        self.clock.spawn(self._run_scheduler)
        for queue in self.account.sqs.queues:
            for _ in range(queue.mapping["ScalingConfig"]["MaximumConcurrency"]):
                self.clock.spawn(self._run_consumer, queue)

    def run_until(self, instant):
        self.clock.wait(until=instant)

    def close(self):
        self.clock.close()
        super().close()

    def handle(self, event):
        if not self._has_room():
            return {"statusCode": 503, "headers": {}, "body": json.dumps({"message": "throttled"})}
        return super().handle(event)

    def _new_account(self, stack, faults):
        account = LimitedAccount(stack, self.clock, faults, self.limits)
        own = [(account, name) for name in ("caller", "chain", "instance")]
        self.clock.process_locals = [*own, (sys, "stdout")]
        return account

    def _stand_ins(self, threads):
        stand_ins = super()._stand_ins(threads)
        return stand_ins | {
            "duetime.aws.calls.uniform": self.faults.random.uniform,
            "duetime.service.runtime.uniform": self.faults.random.uniform,
            "duetime.aws.calls._pool": Threads(self.clock, 64),
            "duetime.aws.tick.ThreadPoolExecutor": partial(Threads, self.clock),
            "asyncio.to_thread": self.clock.to_thread,
            "asyncio.new_event_loop": partial(Loop, self.clock),
        }

    def _prepare(self, name, instance):
        handler, delay = instance.handler, self.limits.cold_start

        def after_starting(event, context):
            nonlocal delay
            self._starts.add()
            self.running[name] += 1
            self.most_running |= self.running
            try:
                self.clock.sleep(delay + self.limits.invocation)
                delay = 0
                reply = handler(event, context)
            finally:
                self.running[name] -= 1
            assert context.get_remaining_time_in_millis(), f"{name} ran past its time-out"
            return reply

        instance.handler = after_starting
        if name == "worker":
            instance.worker.engine.targets["http"] = self._send

    async def _send(self, delivery):
        with self.account.socket():
            call = self.receiver.record(delivery)
            return self.receiver.outcome(delivery, await self.target(call))

    def _has_room(self):
        most = self.limits.concurrency
        if self.running.total() < most and self._starts.total < most * _INVOCATIONS_FOR_EACH_PLACE:
            return True
        self.account.throttled["lambda"] += 1
        return False

    def _invoke_async(self, function, event):
        """Lambda tries a throttled event again, until it is older than the stack allows."""

        def keep_trying(pause=SECOND):
            while not self._has_room():
                if (pause := pause * 2) > MINUTE:
                    return
                self.clock.sleep(pause / 2)
            self.invoke(function, event)

        self.clock.spawn(keep_trying)

    def _run_rule(self):
        while True:
            self.clock.wait(until=self.rule.next_at(0, self.clock.ms))
            self.rule.fire(self._invoke_async)

    def _run_scheduler(self):
        scheduler = self.account.scheduler
        while True:
            self.clock.wait(until=min(scheduler.next_at, self.clock.ms + MINUTE))
            while scheduler.next_at <= self.clock.ms:
                scheduler.fire(self._invoke_async)

    def _run_consumer(self, queue):
        """One of an event source's pollers. It is slower to a message than a worker's own poll."""
        while True:
            while queue.next_at > self.clock.ms:
                self.clock.wait(self.account.arrivals[queue], queue.next_at)
            self.clock.sleep(self.limits.event_source)
            if queue.next_at > self.clock.ms:
                continue
            if self._has_room():
                self._consume(queue)
            else:
                self.clock.sleep(SECOND + self.faults.up_to(SECOND))


def answering_after(ms, answer=200):
    async def target(call):
        await asyncio.sleep(ms / SECOND)
        return answer

    return target
