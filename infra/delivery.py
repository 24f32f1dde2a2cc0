"""The queue of wake-ups, and the worker's rights to read it and to call the targets."""

from aws_cdk import Duration
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from duetime.core.models.targets import AwsTarget
from infra.context import Deployment
from infra.function import Function

WORKER_SECONDS = 900
_TARGET_ACTIONS = {
    "lambda": ["lambda:InvokeFunction"],
    "sqs": ["sqs:SendMessage"],
    "stepfunctions": ["states:StartExecution"],
    "eventbridge": ["events:DescribeEventBus", "events:PutEvents"],
}


class Delivery(Construct):
    def __init__(self, scope: Construct, deployment: Deployment, worker: Function) -> None:
        super().__init__(scope, "Delivery")
        self.dead_letters = sqs.Queue(
            self,
            "DeadLetters",
            queue_name=f"{deployment.name}-dead-letters",
            retention_period=Duration.days(14),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
        )
        self.queue = sqs.Queue(
            self,
            "Queue",
            queue_name=f"{deployment.name}-wakeups",
            # AWS's advice. No job waits this long: the dispatcher sends a lost wake-up again.
            visibility_timeout=Duration.seconds(6 * WORKER_SECONDS),
            dead_letter_queue=sqs.DeadLetterQueue(queue=self.dead_letters, max_receive_count=5),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
        )
        worker.allow(
            ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"],
            [self.queue.queue_arn],
        )
        worker.function.add_event_source_mapping(
            "Wakeups",
            event_source_arn=self.queue.queue_arn,
            batch_size=10,
            report_batch_item_failures=True,
            # Not reserved concurrency, which a new account has none to spare for.
            max_concurrency=deployment.workers,
        )
        for target in deployment.targets:
            _let_call(worker, target)

    def let_send(self, function: Function) -> None:
        function.tell(DUETIME_QUEUE_URL=self.queue.queue_url)
        function.allow(["sqs:SendMessage"], [self.queue.queue_arn])


def _let_call(worker: Function, target: AwsTarget) -> None:
    actions, parts = _TARGET_ACTIONS[target.type], target.arn.split(":")
    if target.type == "stepfunctions" and parts[7:]:
        # IAM knows only the state machine, and its version or alias as a condition.
        qualifier = {"ForAnyValue:StringEquals": {"states:StateMachineQualifier": parts[7]}}
        worker.allow(actions, [":".join(parts[:7])], qualifier)
    else:
        worker.allow(actions, [target.arn])
