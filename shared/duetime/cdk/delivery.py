"""The queues, and the functions' rights to them."""

from aws_cdk import Duration
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from duetime.cdk.function import Function
from duetime.cdk.settings import CloudSettings

WORKER_SECONDS = 900
DISPATCH_SECONDS = 120
# The lowest maximum that an event source accepts.
_FEWEST_CONSUMERS = 2


class Delivery(Construct):
    """Each event source has a maximum. Reserved concurrency would fail a new account's deploy."""

    def __init__(
        self, scope: Construct, settings: CloudSettings, worker: Function, dispatch: Function
    ) -> None:
        super().__init__(scope, "Delivery")
        self._prefix = settings.name
        self.dead_letters = sqs.Queue(
            self,
            "DeadLetters",
            queue_name=f"{settings.name}-dead-letters",
            retention_period=Duration.days(14),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
        )
        self.queue = self._queue("Queue", "wakeups", worker, WORKER_SECONDS)
        self.overflow = self._queue("Overflow", "overflow", worker, WORKER_SECONDS)
        for id, queue, most in (
            ("Wakeups", self.queue, settings.max_workers),
            ("Overflow", self.overflow, max(_FEWEST_CONSUMERS, settings.max_workers // 4)),
        ):
            worker.function.add_event_source_mapping(
                id,
                event_source_arn=queue.queue_arn,
                batch_size=10,
                report_batch_item_failures=True,
                max_concurrency=most,
            )
        worker.add_environment(
            DUETIME_OVERFLOW_QUEUE_URL=self.overflow.queue_url,
            DUETIME_MAX_WORKERS=str(settings.max_workers),
        )
        worker.grant(["sqs:SendMessage"], [self.overflow.queue_arn])

        self.entries = self._queue("Entries", "entries", dispatch, DISPATCH_SECONDS)
        dispatch.function.add_event_source_mapping(
            "Entries",
            event_source_arn=self.entries.queue_arn,
            batch_size=1000,
            # An entry fires a minute or more before its job is due, so it can wait for others.
            max_batching_window=Duration.seconds(20),
            max_concurrency=_FEWEST_CONSUMERS,
        )

    def grant_send(self, function: Function) -> None:
        function.add_environment(DUETIME_QUEUE_URL=self.queue.queue_url)
        function.grant(["sqs:SendMessage"], [self.queue.queue_arn])

    def _queue(self, id: str, name: str, reader: Function, reader_seconds: int) -> sqs.Queue:
        queue = sqs.Queue(
            self,
            id,
            queue_name=f"{self._prefix}-{name}",
            # As AWS advises. No job waits this long, as the dispatcher resends a lost wake-up.
            visibility_timeout=Duration.seconds(6 * reader_seconds),
            dead_letter_queue=sqs.DeadLetterQueue(queue=self.dead_letters, max_receive_count=5),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
        )
        reader.grant(
            ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"], [queue.queue_arn]
        )
        return queue
