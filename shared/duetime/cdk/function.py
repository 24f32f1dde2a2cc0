"""One Lambda function, with a role and a log group of its own."""

from typing import Any

from aws_cdk import ArnFormat, Duration, RemovalPolicy, Stack
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from duetime.cdk.nag import acknowledge
from duetime.cdk.network import Network
from duetime.cdk.settings import CloudSettings

_NETWORK_INTERFACE_ACTIONS = [
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
]


class Function(Construct):
    def __init__(
        self,
        scope: Construct,
        settings: CloudSettings,
        code: lambda_.Code,
        network: Network | None,
        module: str,
        description: str,
        timeout_seconds: int,
        *,
        recursive: bool = False,
    ) -> None:
        super().__init__(scope, module.title().replace("_", ""))
        self.name = module.replace("_", "-")
        full_name = f"{settings.name}-{self.name}"
        self.logs = log_group(self, f"/aws/lambda/{full_name}")
        self.role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        self.logs.grant_write(self.role)
        self.function = lambda_.Function(
            self,
            "Function",
            function_name=full_name,
            description=description,
            code=code,
            handler=f"functions.{module}.handler",
            runtime=lambda_.Runtime.PYTHON_3_13,
            architecture=lambda_.Architecture.ARM_64,
            memory_size=1024,
            timeout=Duration.seconds(timeout_seconds),
            environment=settings.environment(),
            role=self.role,
            log_group=self.logs,
            recursive_loop=lambda_.RecursiveLoop.ALLOW if recursive else None,
            vpc=network.vpc if network else None,
            vpc_subnets=ec2.SubnetSelection(subnets=network.subnets) if network else None,
            security_groups=[network.security_group] if network else None,
        )
        acknowledge(
            self.function,
            "AwsSolutions-L1",
            "The runtime is the Python that the bundle is built for.",
        )
        if network:
            self.add_environment(DUETIME_PRIVATE_TARGETS="true")
            self._grant_network_interfaces(full_name)

    def add_environment(self, **variables: str) -> None:
        for name, value in variables.items():
            self.function.add_environment(name, value)

    def grant(
        self, actions: list[str], resources: list[str], conditions: dict[str, Any] | None = None
    ) -> None:
        """Used in place of CDK's own grants, which add actions such as Scan and PurgeQueue."""
        self.role.add_to_policy(
            iam.PolicyStatement(actions=actions, resources=resources, conditions=conditions)
        )

    def _grant_network_interfaces(self, function_name: str) -> None:
        """Lambda joins the VPC under this role. The function's own code is denied those rights."""
        self.grant(_NETWORK_INTERFACE_ACTIONS, ["*"])
        # Built from the name, since the function already depends on its role's policy.
        arn = Stack.of(self).format_arn(
            service="lambda",
            resource="function",
            resource_name=function_name,
            arn_format=ArnFormat.COLON_RESOURCE_NAME,
        )
        self.role.add_to_policy(
            iam.PolicyStatement(
                effect=iam.Effect.DENY,
                actions=_NETWORK_INTERFACE_ACTIONS,
                resources=["*"],
                conditions={"ArnEquals": {"lambda:SourceFunctionArn": arn}},
            )
        )
        acknowledge(
            self.role,
            "AwsSolutions-IAM5[Resource::*]",
            "Lambda requires it for network interfaces, and the code is denied it.",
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
