"""One Lambda function, with a role and a log group of its own."""

from typing import Any

from aws_cdk import Duration, RemovalPolicy
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from infra.context import Deployment


class Function(Construct):
    def __init__(
        self,
        scope: Construct,
        name: str,
        deployment: Deployment,
        code: lambda_.Code,
        *,
        seconds: int,
        description: str,
    ) -> None:
        super().__init__(scope, name.title().replace("_", ""))
        self.name = name.replace("_", "-")
        full_name = f"{deployment.name}-{self.name}"
        self.logs = log_group(self, f"/aws/lambda/{full_name}")
        self.role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        self.logs.grant_write(self.role)
        self.function = lambda_.Function(
            self,
            "Function",
            function_name=full_name,
            description=description,
            code=code,
            handler=f"functions.{name}.handler",
            runtime=lambda_.Runtime.PYTHON_3_13,
            architecture=lambda_.Architecture.ARM_64,
            memory_size=1024,
            timeout=Duration.seconds(seconds),
            environment=deployment.environment(),
            role=self.role,
            log_group=self.logs,
        )

    def tell(self, **environment: str) -> None:
        for name, value in environment.items():
            self.function.add_environment(name, value)

    def allow(
        self, actions: list[str], resources: list[str], conditions: dict[str, Any] | None = None
    ) -> None:
        """CDK's own grants give more than the code uses, such as Scan and PurgeQueue."""
        self.role.add_to_policy(
            iam.PolicyStatement(actions=actions, resources=resources, conditions=conditions)
        )


def log_group(scope: Construct, name: str) -> logs.LogGroup:
    # A retained group would keep its name taken, and fail the next deploy of the stage.
    return logs.LogGroup(
        scope,
        "Logs",
        log_group_name=name,
        retention=logs.RetentionDays.ONE_MONTH,
        removal_policy=RemovalPolicy.DESTROY,
    )
