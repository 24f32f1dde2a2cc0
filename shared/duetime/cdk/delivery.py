"""The queue of wake-ups, and the worker's rights to read it."""

from aws_cdk import Duration
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from duetime.cdk.function import Function
from duetime.cdk.settings import CloudSettings

WORKER_SECONDS = 900


class Delivery(Construct):
    def __init__(self, scope: Construct, settings: CloudSettings, worker: Function) -> None:
        super().__init__(scope, "Delivery")
        self.dead_letters = sqs.Queue(
            self,
            "DeadLetters",
            queue_name=f"{settings.name}-dead-letters",
            retention_period=Duration.days(14),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
        )
        self.queue = sqs.Queue(
            self,
            "Queue",
            queue_name=f"{settings.name}-wakeups",
            # As AWS advises. No job waits this long, as the dispatcher resends a lost wake-up.
            visibility_timeout=Duration.seconds(6 * WORKER_SECONDS),
            dead_letter_queue=sqs.DeadLetterQueue(queue=self.dead_letters, max_receive_count=5),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
        )
        worker.grant(
            ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"],
            [self.queue.queue_arn],
        )
        worker.function.add_event_source_mapping(
            "Wakeups",
            event_source_arn=self.queue.queue_arn,
            batch_size=10,
            report_batch_item_failures=True,
            # Reserved concurrency would fail the deploy in a new account, which has none to spare.
            max_concurrency=settings.max_workers,
        )

    def grant_send(self, function: Function) -> None:
        function.add_environment(DUETIME_QUEUE_URL=self.queue.queue_url)
        function.grant(["sqs:SendMessage"], [self.queue.queue_arn])
