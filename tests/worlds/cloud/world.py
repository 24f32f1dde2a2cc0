"""The simulated cloud as a World: API events, ticks, entries and messages, on one stepped clock."""

import json
import logging
from collections import deque
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache, partial
from random import Random
from unittest.mock import patch

from moto.core.model_instances import reset_model_data

from duetime.api.requests import body_of
from duetime.aws.dynamodb import POOLS, DynamoStore
from duetime.aws.items import DUE
from duetime.core.errors import Unavailable
from duetime.core.limits import FOREVER
from duetime.service.engine.due_index import is_open
from tests.worlds.cloud.account import Account
from tests.worlds.cloud.lambdas import Lambdas
from tests.worlds.cloud.rule import Rule
from tests.worlds.receiver import Crash
from tests.worlds.world import OPERATOR_KEY, World

_INTERVAL = "SCHEDULED_UPDATES_DISPATCH_INTERVAL_MINUTES"


class CloudWorld(World):
    """Unless `threads` is set, what would run in parallel runs in turn, so that runs repeat."""

    def __init__(self, stack, faults, threads=False, clock=None, **settings):
        super().__init__()
        self.clock = self.receiver.clock = clock or self.clock
        self.account = account = self._new_account(stack, faults)
        self.faults, self.table, self.queue = faults, account.table, account.sqs.queue("wakeups")
        account.secrets.value = OPERATOR_KEY
        self.lambdas = Lambdas(account, self._prepare)
        self._exits = ExitStack()
        for target, stand_in in self._stand_ins(threads).items():
            self._exits.enter_context(patch(target, stand_in))
        log = logging.getLogger("duetime")
        self._exits.enter_context(patch.multiple(log, handlers=[], propagate=True))
        self._exits.callback(log.setLevel, log.level)
        self.restart(**settings)
        self.invoke("dispatch", {})

    def _new_account(self, stack, faults):
        return Account(stack, self.clock, faults)

    def _stand_ins(self, threads):
        @cache
        def one_store(*arguments):
            """Shared by the functions, so that what a test does to `store` holds for them all."""
            store = DynamoStore(*arguments)
            store.commit = self.contested(store.commit)
            return store

        stand_ins = {
            "os.urandom": Random(self.faults.seed).randbytes,
            "duetime.aws.installation.Clock": lambda: self.clock,
            "duetime.aws.installation.DynamoStore": one_store,
            "duetime.aws.telemetry._samples": deque(),
            # A retry's pause would move the clock off its whole second.
            "duetime.aws.calls.uniform": min,
        }
        in_turn = {
            "duetime.aws.calls._pool": _InTurn(),
            "duetime.aws.tick.ThreadPoolExecutor": _InTurn,
            "asyncio.to_thread": _in_this_thread,
        }
        return stand_ins if threads else stand_ins | in_turn

    def _prepare(self, name, instance):
        if name == "worker":
            instance.worker.engine.targets["http"] = self.receiver

    @property
    def store(self):
        self.let_indexes_catch_up()
        return self.lambdas.warm("dispatch").installation.store

    @property
    def printed(self):
        """The log lines and metrics of every function."""
        return [json.loads(line) for line in self.lambdas.output.getvalue().splitlines()]

    def let_indexes_catch_up(self):
        self.table.catch_up()

    def restart(self, **settings):
        self.lambdas.stop()
        self.lambdas.settings |= settings
        self._runtime = self.lambdas.warm("dispatch").installation.runtime()
        if _INTERVAL in settings or not hasattr(self, "rule"):
            self.rule = Rule(self.account, settings.get(_INTERVAL))

    def close(self):
        self.lambdas.stop()
        self._exits.close()
        reset_model_data()
        assert not self.account.mistakes, self.account.mistakes

    def handle(self, event):
        http = event["requestContext"]["http"]
        route_key, function = self.account.stack.route(http["method"], event["rawPath"])
        with suppress(UnicodeDecodeError):
            event = event | {"body": body_of(event).decode(), "isBase64Encoded": False}
        event = {name: value for name, value in event.items() if value or name not in _OPTIONAL}
        self.account.bill["API requests"] += 1
        return self.lambdas.invoke(function, event | {"routeKey": route_key})

    def invoke(self, function, event, **options):
        """As AWS invokes a function: its reply, or None if it crashed or the store failed it."""
        with suppress(Crash, Unavailable):
            return self.lambdas.invoke(function, event, **options)

    def work(self):
        """One worker takes one batch. It has its own thread, as another may be in mid-flight."""
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self._consume, self.queue).result()

    def run_until(self, instant):
        scheduler = self.account.scheduler
        while True:
            limit = max(instant, self.clock.ms)
            at, happen = min(
                (self.rule.next_at(self._ticks_needed_from(), limit), self._tick),
                (scheduler.next_at, lambda: scheduler.fire(self.invoke)),
                *((q.next_at, partial(self._consume, q)) for q in self.account.sqs.queues),
                key=lambda event: event[0],
            )
            if (now := min(at, limit)) > self.clock.ms:
                self.clock.ms = now
                self.rule.skip_to(now)
            if at > limit:
                return
            happen()

    def _tick(self):
        self.table.expire()
        self.rule.fire(self.invoke)

    def _consume(self, queue):
        function = queue.function
        time_left = self.faults.worker_time if function == "worker" else None
        queue.poll(lambda e, chain: self.invoke(function, e, chain=chain, time_left=time_left))

    def _is_open(self, lane):
        ticked = is_open(self._runtime.settings, lane)
        assert lane.partition("#")[0] in POOLS or not ticked, f"no tick looks at the lane {lane}"
        return ticked

    def _ticks_needed_from(self):
        first = self.table.first_due(self._is_open)
        try:
            at = DUE.read(first.partition(" ")[0]) if first else FOREVER
        except ValueError:
            at = 0
        return max(0, at - self._runtime.wakeups.lookahead)


_OPTIONAL = ("body", "cookies")


class _InTurn(Executor):
    def __init__(self, threads=None):
        pass

    def map(self, call, arguments):
        return map(call, arguments)

    def submit(self, call, *arguments):
        future = Future()
        try:
            future.set_result(call(*arguments))
        except Unavailable as error:
            future.set_exception(error)
        return future


async def _in_this_thread(call, *arguments):
    return call(*arguments)
