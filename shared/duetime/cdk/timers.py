"""What invokes the dispatcher: a rule on each tick, and a Scheduler entry for each distant job."""

from aws_cdk import Aws, Duration
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_iam as iam
from aws_cdk import aws_scheduler as scheduler
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from duetime.cdk.function import Function
from duetime.cdk.nag import acknowledge
from duetime.cdk.settings import CloudSettings

_SCHEDULER = "scheduler.amazonaws.com"


class Timers(Construct):
    def __init__(
        self, scope: Construct, settings: CloudSettings, dispatch: Function, entry_queue: sqs.IQueue
    ) -> None:
        super().__init__(scope, "Timers")
        self._entry_queue = entry_queue
        self._group_name = settings.name
        self._entries = self._entries_arn(Aws.PARTITION, Aws.REGION, Aws.ACCOUNT_ID)
        tick = Duration.minutes(settings.tick_minutes)
        events.Rule(
            self,
            "Tick",
            rule_name=f"{settings.name}-tick",
            description="Runs Duetime's dispatcher",
            schedule=events.Schedule.rate(tick),
            targets=[targets.LambdaFunction(dispatch.function, max_event_age=tick)],
        )
        # Old ticks are dropped after an outage, since the next one does all of their work.
        dispatch.function.configure_async_invoke(max_event_age=tick, retry_attempts=1)
        self._group = scheduler.CfnScheduleGroup(self, "Entries", name=self._group_name)
        own_entries = {"aws:SourceAccount": Aws.ACCOUNT_ID, "aws:SourceArn": self._group.attr_arn}
        self._role = iam.Role(
            self,
            "EntryRole",
            assumed_by=iam.ServicePrincipal(_SCHEDULER, conditions={"StringEquals": own_entries}),
        )
        self._role.add_to_policy(
            iam.PolicyStatement(actions=["sqs:SendMessage"], resources=[entry_queue.queue_arn])
        )
        # For the entries that release 0.1.0 made, which invoke the dispatcher themselves.
        self._role.add_to_policy(
            iam.PolicyStatement(
                actions=["lambda:InvokeFunction"], resources=[dispatch.function.function_arn]
            )
        )

    def grant_schedule(self, function: Function) -> None:
        self.grant_unschedule(function)
        function.grant(["scheduler:CreateSchedule"], [self._entries])
        function.grant(
            ["iam:PassRole"],
            [self._role.role_arn],
            {"StringEquals": {"iam:PassedToService": _SCHEDULER}},
        )

    def grant_unschedule(self, function: Function) -> None:
        function.add_environment(
            DUETIME_SCHEDULE_GROUP=self._group_name,
            DUETIME_SCHEDULER_ROLE_ARN=self._role.role_arn,
            DUETIME_ENTRY_QUEUE_ARN=self._entry_queue.queue_arn,
        )
        function.grant(["scheduler:DeleteSchedule"], [self._entries])
        as_reported = self._entries_arn("<AWS::Partition>", "<AWS::Region>", "<AWS::AccountId>")
        acknowledge(
            function.role,
            f"AwsSolutions-IAM5[Resource::{as_reported}]",
            "Each entry in the group is named after its job.",
        )

    def _entries_arn(self, partition: str, region: str, account: str) -> str:
        return f"arn:{partition}:scheduler:{region}:{account}:schedule/{self._group_name}/*"
