"""Alarms, and the topic that they notify. docs/runbook.md has a section for each."""

from aws_cdk import Aws
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sns_subscriptions as subscriptions
from constructs import Construct

from duetime.cdk.metrics import Metrics, total
from duetime.cdk.settings import CloudSettings


class Alarms(Construct):
    def __init__(self, scope: Construct, settings: CloudSettings, metrics: Metrics) -> None:
        super().__init__(scope, "Alarms")
        self._prefix = settings.name
        self.topic = self._topic(settings.alarm_email)
        self.all: list[cloudwatch.Alarm] = []
        self._add(
            "dispatcher-silent",
            "The dispatcher has stopped ticking, so schedules and retries are waiting.",
            metrics.custom("Ticks"),
            periods=2,
            when_absent=True,
        )
        self._add(
            "backlog-old",
            "Something has been due for five minutes or more.",
            metrics.custom("BacklogAgeSeconds", "Maximum"),
            threshold=300,
            periods=2,
        )
        self._add("dead-letters", "The worker gave up on a wake-up.", metrics.dead_letters())
        self._add("function-errors", "A function failed.", metrics.of_all_functions("Errors"))
        self._add(
            "function-throttles",
            "The account keeps running out of Lambda concurrency.",
            metrics.of_all_functions("Throttles"),
            periods=3,
        )
        self._add(
            "table-throttles",
            "DynamoDB is refusing reads or writes, so jobs may be late.",
            total("Throttled requests", metrics.table_throttles()),
        )
        self._add(
            "actions-failing",
            "An action's target keeps failing.",
            metrics.custom("ActionsFailing"),
        )
        self._add(
            "occurrences-missed",
            "A schedule's occurrence was too late to run.",
            metrics.custom("OccurrencesMissed"),
        )
        self._add("api-5xx", "The API answered with a server error.", metrics.api("5xx"))
        self._add(
            "unreadable-records", "A record was set aside.", metrics.custom("UnreadableRecords")
        )

    def _topic(self, email: str | None) -> sns.Topic:
        topic = sns.Topic(self, "Topic", topic_name=f"{self._prefix}-alarms", enforce_ssl=True)
        # Enforcing TLS replaces the default policy, which is what lets CloudWatch publish.
        topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Aws.ACCOUNT_ID}},
            )
        )
        if email:
            topic.add_subscription(subscriptions.EmailSubscription(email))
        return topic

    def _add(
        self,
        name: str,
        description: str,
        metric: cloudwatch.IMetric,
        threshold: int = 1,
        periods: int = 1,
        when_absent: bool = False,
    ) -> None:
        compare, missing = cloudwatch.ComparisonOperator, cloudwatch.TreatMissingData
        alarm = cloudwatch.Alarm(
            self,
            name,
            alarm_name=f"{self._prefix}-{name}",
            alarm_description=f"{description} See {name} in Duetime's docs/runbook.md.",
            metric=metric,
            threshold=threshold,
            evaluation_periods=periods,
            comparison_operator=compare.LESS_THAN_THRESHOLD if when_absent else None,
            treat_missing_data=missing.BREACHING if when_absent else missing.NOT_BREACHING,
        )
        alarm.add_alarm_action(actions.SnsAction(self.topic))
        self.all.append(alarm)
