"""What every function is made of, from the environment that the stack gives it."""

import os
from collections.abc import Callable, Sequence

from duetime.aws import telemetry
from duetime.aws.dynamodb import DynamoStore
from duetime.aws.queue import Queue
from duetime.aws.scheduler import Scheduler
from duetime.aws.wakeups import CloudWakeups
from duetime.core.limits import MINUTE, SECOND
from duetime.core.settings import Settings
from duetime.service.ports import Clock, Wakeup
from duetime.service.runtime import Runtime


class Installation:
    def __init__(self) -> None:
        self.settings = Settings.read(os.environ)
        self.clock = Clock()
        shards = int(os.environ["DUETIME_SHARDS"])
        self.store = DynamoStore(os.environ["DUETIME_TABLE"], shards, self.clock)
        self.queue = Queue(os.environ["DUETIME_QUEUE_URL"], self.clock)

    def runtime(
        self,
        send: Callable[[Sequence[Wakeup]], None] | None = None,
        scheduler: Scheduler | None = None,
    ) -> Runtime:
        """Wake-ups go to the queue, unless there is another `send`."""
        interval = self.settings.tick_minutes * MINUTE
        wakeups = CloudWakeups(self.store, send or self.queue.send, scheduler, interval, self.clock)
        arns = frozenset(filter(None, os.environ.get("DUETIME_TARGET_ARNS", "").split(",")))
        private = os.environ.get("DUETIME_PRIVATE_TARGETS") == "true"
        return Runtime(
            self.store,
            wakeups,
            self.settings,
            self.clock,
            private,
            arns,
            trust_period=SECOND,
            defers_indexing=True,
            index_lag=5 * MINUTE,
        )

    def scheduler(self) -> Scheduler:
        return Scheduler(
            os.environ["DUETIME_SCHEDULE_GROUP"],
            os.environ["DUETIME_SCHEDULER_ROLE_ARN"],
            os.environ["DUETIME_ENTRY_QUEUE_ARN"],
            self.clock,
        )

    def overflow_queue(self) -> Queue:
        return Queue(os.environ["DUETIME_OVERFLOW_QUEUE_URL"], self.clock)

    def max_workers(self) -> int:
        return int(os.environ["DUETIME_MAX_WORKERS"])

    def observed(self, handler: telemetry.Handler) -> telemetry.Handler:
        return telemetry.observed(handler, os.environ["DUETIME_STAGE"])
