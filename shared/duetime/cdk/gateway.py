"""The HTTP API, and the operator key that its functions check."""

import json
from collections.abc import Iterable

from aws_cdk import Stack
from aws_cdk import aws_apigatewayv2 as apigateway
from aws_cdk import aws_iam as iam
from aws_cdk import aws_secretsmanager as secretsmanager
from constructs import Construct

from duetime.api.route import Route
from duetime.cdk.function import Function, log_group
from duetime.cdk.nag import acknowledge
from duetime.cdk.settings import CloudSettings
from duetime.core.errors import Invalid

# Headers, queries and bodies are left out, since they can hold keys and payloads.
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
    def __init__(
        self, scope: Construct, settings: CloudSettings, domain: apigateway.IDomainName | None
    ) -> None:
        super().__init__(scope, "Gateway")
        self.api = apigateway.HttpApi(
            self, "Api", api_name=settings.name, create_default_stage=False
        )
        self.logs = log_group(self, f"/aws/vendedlogs/{settings.name}-access")
        stage = apigateway.CfnStage(
            self,
            "Stage",
            api_id=self.api.api_id,
            stage_name="$default",
            auto_deploy=True,
            default_route_settings=apigateway.CfnStage.RouteSettingsProperty(
                throttling_rate_limit=settings.api_rate,
                throttling_burst_limit=settings.burst_limit,
            ),
            access_log_settings=apigateway.CfnStage.AccessLogSettingsProperty(
                destination_arn=self.logs.log_group_arn, format=json.dumps(_ACCESS_LOG)
            ),
        )
        self.key = secretsmanager.Secret(
            self,
            "OperatorKey",
            description=f"The operator key of {settings.name}",
            generate_secret_string=secretsmanager.SecretStringGenerator(
                password_length=48, exclude_punctuation=True
            ),
        )
        acknowledge(
            self.key, "AwsSolutions-SMG4", "Callers hold the key, so the operator rotates it."
        )
        acknowledge(self, "AwsSolutions-APIG4", "The functions check each request's key and role.")
        own_url = self._map_domain(domain, stage) if domain else self.api.api_endpoint
        self.url = settings.public_url or own_url

    def _map_domain(self, domain: apigateway.IDomainName, stage: apigateway.CfnStage) -> str:
        if isinstance(domain, str):
            raise Invalid("domain: give an aws_apigatewayv2.DomainName, which has the certificate")
        apigateway.CfnApiMapping(
            self, "Domain", api_id=self.api.api_id, domain_name=domain.name, stage=stage.ref
        )
        return f"https://{domain.name}"

    def add_routes(self, function: Function, routes: Iterable[Route]) -> None:
        """Routes every method of each top-level path, so that Duetime itself refuses a bad one."""
        roots = sorted({route.path.split("/")[1] for route in routes})
        keys = [f"ANY /{root}{rest}" for root in roots for rest in ("", "/{proxy+}")]
        self._integrate(function, keys)

    def add_default_route(self, function: Function) -> None:
        self._integrate(function, ["$default"])

    def _integrate(self, function: Function, route_keys: list[str]) -> None:
        function.add_environment(DUETIME_KEY_SECRET_ARN=self.key.secret_arn)
        function.grant(["secretsmanager:GetSecretValue"], [self.key.secret_arn])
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
