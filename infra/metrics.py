"""The metrics that alarms and the dashboard read."""

from collections.abc import Sequence
from dataclasses import dataclass

from aws_cdk import Duration
from aws_cdk import aws_cloudwatch as cloudwatch

from infra.context import Deployment
from infra.delivery import Delivery
from infra.function import Function
from infra.gateway import Gateway


@dataclass(frozen=True)
class Metrics:
    deployment: Deployment
    functions: Sequence[Function]
    gateway: Gateway
    delivery: Delivery

    def own(self, name: str, statistic: str = "Sum") -> cloudwatch.Metric:
        """One that the functions write. A period is long enough to hold a tick."""
        return cloudwatch.Metric(
            namespace="Duetime",
            metric_name=name,
            dimensions_map={"stage": self.deployment.stage},
            statistic=statistic,
            period=Duration.minutes(max(5, self.deployment.tick_minutes)),
        )

    def by_function(self, name: str, statistic: str = "Sum") -> list[cloudwatch.Metric]:
        return [
            each.function.metric(name, statistic=statistic, label=each.name)
            for each in self.functions
        ]

    def of_all_functions(self, name: str) -> cloudwatch.MathExpression:
        parts = {f"m{i}": metric for i, metric in enumerate(self.by_function(name))}
        return cloudwatch.MathExpression(
            expression=f"SUM([{', '.join(parts)}])", using_metrics=parts, label=name
        )

    def api(self, name: str, statistic: str = "Sum") -> cloudwatch.Metric:
        return self.gateway.api.metric(name, statistic=statistic)

    def dead_letters(self) -> cloudwatch.Metric:
        queue = self.delivery.dead_letters
        return queue.metric_approximate_number_of_messages_visible(label="dead letters")
