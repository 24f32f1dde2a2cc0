"""What invokes the dispatcher: a rule on each tick, and a Scheduler entry for each distant job."""

from aws_cdk import Aws, Duration, Stack
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_iam as iam
from aws_cdk import aws_scheduler as scheduler
from constructs import Construct

from infra.context import Deployment
from infra.function import Function

_SCHEDULER = "scheduler.amazonaws.com"


class Timers(Construct):
    def __init__(self, scope: Construct, deployment: Deployment, dispatch: Function) -> None:
        super().__init__(scope, "Timers")
        self._dispatch = dispatch.function
        self._group_name = deployment.name
        tick = Duration.minutes(deployment.tick_minutes)
        events.Rule(
            self,
            "Tick",
            rule_name=f"{deployment.name}-tick",
            description="Runs Duetime's dispatcher",
            schedule=events.Schedule.rate(tick),
            targets=[targets.LambdaFunction(self._dispatch, max_event_age=tick)],
        )
        # The next tick does all that a stale one would, so none should pile up in an outage.
        self._dispatch.configure_async_invoke(max_event_age=tick, retry_attempts=1)
        self._group = scheduler.CfnScheduleGroup(self, "Entries", name=self._group_name)
        own_entries = {"aws:SourceAccount": Aws.ACCOUNT_ID, "aws:SourceArn": self._group.attr_arn}
        self._role = iam.Role(
            self,
            "EntryRole",
            assumed_by=iam.ServicePrincipal(_SCHEDULER, conditions={"StringEquals": own_entries}),
        )
        self._role.add_to_policy(
            iam.PolicyStatement(
                actions=["lambda:InvokeFunction"], resources=[self._dispatch.function_arn]
            )
        )

    def let_schedule(self, function: Function) -> None:
        function.tell(
            DUETIME_SCHEDULE_GROUP=self._group_name,
            DUETIME_SCHEDULER_ROLE_ARN=self._role.role_arn,
            DUETIME_DISPATCH_ARN=self._dispatch.function_arn,
        )
        entries = Stack.of(self).format_arn(
            service="scheduler", resource="schedule", resource_name=f"{self._group_name}/*"
        )
        function.allow(["scheduler:CreateSchedule", "scheduler:DeleteSchedule"], [entries])
        function.allow(
            ["iam:PassRole"],
            [self._role.role_arn],
            {"StringEquals": {"iam:PassedToService": _SCHEDULER}},
        )
