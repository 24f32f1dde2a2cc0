"""The metrics that alarms and the dashboard read."""

from collections.abc import Sequence
from dataclasses import dataclass

from aws_cdk import Duration
from aws_cdk import aws_cloudwatch as cloudwatch

from duetime.cdk.delivery import Delivery
from duetime.cdk.function import Function
from duetime.cdk.gateway import Gateway
from duetime.cdk.settings import CloudSettings
from duetime.cdk.store import INDEXES, Store


@dataclass(frozen=True)
class Metrics:
    settings: CloudSettings
    functions: Sequence[Function]
    gateway: Gateway
    delivery: Delivery
    store: Store

    def custom(self, name: str, statistic: str = "Sum") -> cloudwatch.Metric:
        """A metric that Duetime's functions publish. Each period holds at least one tick."""
        return cloudwatch.Metric(
            namespace="Duetime",
            metric_name=name,
            dimensions_map={"stage": self.settings.stage},
            statistic=statistic,
            period=Duration.minutes(max(5, self.settings.tick_minutes)),
        )

    def by_function(self, name: str, statistic: str = "Sum") -> list[cloudwatch.Metric]:
        return [
            each.function.metric(name, statistic=statistic, label=each.name)
            for each in self.functions
        ]

    def of_all_functions(self, name: str) -> cloudwatch.MathExpression:
        return total(name, self.by_function(name))

    def table_throttles(self) -> list[cloudwatch.Metric]:
        """The table's metrics leave out its indexes, any of which can hold up its writes."""
        table = {"TableName": self.store.table.table_name}
        places = {"table": table} | {n: table | {"GlobalSecondaryIndexName": n} for n in INDEXES}
        # Throttled reads of the listing indexes delay no job, and an alarm takes only ten metrics.
        watched = [("Read", "table"), ("Read", "due"), *(("Write", place) for place in places)]
        return [
            cloudwatch.Metric(
                namespace="AWS/DynamoDB",
                metric_name=f"{kind}ThrottleEvents",
                dimensions_map=places[place],
                statistic="Sum",
                label=f"{place} {kind.lower()}s",
            )
            for kind, place in watched
        ]

    def api(self, name: str, statistic: str = "Sum") -> cloudwatch.Metric:
        return self.gateway.api.metric(name, statistic=statistic)

    def dead_letters(self) -> cloudwatch.Metric:
        queue = self.delivery.dead_letters
        return queue.metric_approximate_number_of_messages_visible(label="dead letters")


def total(label: str, metrics: Sequence[cloudwatch.Metric]) -> cloudwatch.MathExpression:
    parts = {f"m{i}": metric for i, metric in enumerate(metrics)}
    return cloudwatch.MathExpression(
        expression=f"SUM([{', '.join(parts)}])", using_metrics=parts, label=label
    )
