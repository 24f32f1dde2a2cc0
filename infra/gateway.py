"""The HTTP API, and the operator key that its functions check."""

import json
from collections.abc import Iterable

from aws_cdk import Aws, Stack
from aws_cdk import aws_apigatewayv2 as apigateway
from aws_cdk import aws_iam as iam
from aws_cdk import aws_secretsmanager as secretsmanager
from constructs import Construct

from duetime.api.route import Route
from infra.context import Deployment
from infra.function import Function, log_group

# No header, query or body: those can hold keys and payloads.
_ACCESS_LOG = {
    "request_id": "$context.requestId",
    "ip": "$context.identity.sourceIp",
    "method": "$context.httpMethod",
    "path": "$context.path",
    "status": "$context.status",
    "milliseconds": "$context.responseLatency",
    "error": "$context.integrationErrorMessage",
}


class Gateway(Construct):
    def __init__(self, scope: Construct, deployment: Deployment) -> None:
        super().__init__(scope, "Gateway")
        self.api = apigateway.HttpApi(
            self, "Api", api_name=deployment.name, create_default_stage=False
        )
        self.logs = log_group(self, f"/aws/vendedlogs/{deployment.name}-access")
        apigateway.CfnStage(
            self,
            "Stage",
            api_id=self.api.api_id,
            stage_name="$default",
            auto_deploy=True,
            default_route_settings=apigateway.CfnStage.RouteSettingsProperty(
                throttling_rate_limit=deployment.api_rate,
                # In the proportion of an account's own quotas, which it may not exceed.
                throttling_burst_limit=(deployment.api_rate + 1) // 2,
            ),
            access_log_settings=apigateway.CfnStage.AccessLogSettingsProperty(
                destination_arn=self.logs.log_group_arn, format=json.dumps(_ACCESS_LOG)
            ),
        )
        self.key = secretsmanager.Secret(
            self,
            "OperatorKey",
            description=f"The operator key of {deployment.name}",
            generate_secret_string=secretsmanager.SecretStringGenerator(
                password_length=48, exclude_punctuation=True
            ),
        )

    @property
    def key_command(self) -> str:
        return (
            f"aws secretsmanager get-secret-value --region {Aws.REGION} "
            f"--secret-id {self.key.secret_arn} --query SecretString --output text"
        )

    def serve(self, function: Function, routes: Iterable[Route]) -> None:
        """Whole subtrees, so that a wrong method or path gets Duetime's error from its owner."""
        roots = sorted({route.path.split("/")[1] for route in routes})
        keys = [f"ANY /{root}{rest}" for root in roots for rest in ("", "/{proxy+}")]
        self._route(function, keys)

    def serve_the_rest(self, function: Function) -> None:
        self._route(function, ["$default"])

    def _route(self, function: Function, route_keys: list[str]) -> None:
        function.tell(DUETIME_KEY_SECRET_ARN=self.key.secret_arn)
        function.allow(["secretsmanager:GetSecretValue"], [self.key.secret_arn])
        function.function.add_permission(
            "Gateway",
            principal=iam.ServicePrincipal("apigateway.amazonaws.com"),
            source_arn=Stack.of(self).format_arn(
                service="execute-api", resource=self.api.api_id, resource_name="*"
            ),
        )
        integration = apigateway.CfnIntegration(
            self,
            function.name,
            api_id=self.api.api_id,
            integration_type="AWS_PROXY",
            integration_uri=function.function.function_arn,
            payload_format_version="2.0",
        )
        for key in route_keys:
            apigateway.CfnRoute(
                self,
                key,
                api_id=self.api.api_id,
                route_key=key,
                target=f"integrations/{integration.ref}",
            )
