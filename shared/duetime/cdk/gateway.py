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
# API Gateway throttles each route separately, and anyone can call them all. So the routes divide
# the API's rate between them, in these proportions.
_SHARES = {
    "ANY /jobs": 16,
    "ANY /jobs/{proxy+}": 8,
    "ANY /service/{proxy+}": 8,
    "ANY /callbacks/{proxy+}": 6,
    "ANY /actions": 1,
    "ANY /actions/{proxy+}": 2,
    "ANY /schedules": 1,
    "ANY /schedules/{proxy+}": 6,
    "ANY /works": 1,
    "ANY /works/{proxy+}": 3,
    "ANY /preview": 1,
    "$default": 7,
}
# A browser asks for a console page's files at once.
_LEAST_BURST = 4


class Gateway(Construct):
    def __init__(
        self, scope: Construct, settings: CloudSettings, domain: apigateway.IDomainName | None
    ) -> None:
        super().__init__(scope, "Gateway")
        self.api = apigateway.HttpApi(
            self, "Api", api_name=settings.name, create_default_stage=False
        )
        self.logs = log_group(self, f"/aws/vendedlogs/{settings.name}-access")
        limits = {key: _limits(settings, share) for key, share in _SHARES.items()}
        default = limits.pop("$default")
        stage = self._stage = apigateway.CfnStage(
            self,
            "Stage",
            api_id=self.api.api_id,
            stage_name="$default",
            auto_deploy=True,
            default_route_settings=apigateway.CfnStage.RouteSettingsProperty(
                throttling_rate_limit=default["ThrottlingRateLimit"],
                throttling_burst_limit=default["ThrottlingBurstLimit"],
            ),
            route_settings=limits,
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
        parts = (route.path[1:].partition("/") for route in routes)
        keys = {f"ANY /{root}/{{proxy+}}" if rest else f"ANY /{root}" for root, _, rest in parts}
        self._integrate(function, sorted(keys))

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
            route = apigateway.CfnRoute(
                self,
                key,
                api_id=self.api.api_id,
                route_key=key,
                target=f"integrations/{integration.ref}",
            )
            # A stage's settings may name only routes that exist.
            self._stage.node.add_dependency(route)


def _limits(settings: CloudSettings, share: int) -> dict[str, float]:
    """A burst's requests all run at once, so by default it is no more than the rate needs."""
    rate = settings.api_rate * share / sum(_SHARES.values())
    burst = settings.api_burst or max(_LEAST_BURST, int(rate // 10))
    return {"ThrottlingRateLimit": round(rate, 3), "ThrottlingBurstLimit": burst}
