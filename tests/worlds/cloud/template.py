"""The synthesized template, read as CloudFormation would deploy it."""

import hashlib
import json
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[3]
REGION, ACCOUNT = "us-east-1", "123456789012"
API_URL = "https://duetime.example"

_SOURCES = (
    "constraints.txt",
    "infra/*.py",
    "shared/duetime/cdk/*.py",
    "shared/duetime/api/routes.py",
    "shared/duetime/core/settings.py",
)
_PSEUDO = {"AWS::Partition": "aws", "AWS::Region": REGION, "AWS::AccountId": ACCOUNT}
# For each type: the property that names it, and its ARN.
_NAMING = {
    "AWS::DynamoDB::Table": ("TableName", "dynamodb:{where}:table/{name}"),
    "AWS::SQS::Queue": ("QueueName", "sqs:{where}:{name}"),
    "AWS::Lambda::Function": ("FunctionName", "lambda:{where}:function:{name}"),
    "AWS::Scheduler::ScheduleGroup": ("Name", "scheduler:{where}:schedule-group/{name}"),
    "AWS::SecretsManager::Secret": ("Name", "secretsmanager:{where}:secret:{name}"),
    "AWS::IAM::Role": ("RoleName", f"iam::{ACCOUNT}:role/{{name}}"),
}


def synthesized(cache_folder):
    """The default template. CDK is slow to load, so it runs only when the sources have changed."""
    files = sorted(path for pattern in _SOURCES for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    kept = cache_folder / f"{digest[:16]}.json"
    with FileLock(cache_folder / "lock"):
        if not kept.exists():
            from infra.app import template

            kept.write_text(json.dumps(template()))
        return json.loads(kept.read_text())


class Stack:
    def __init__(self, template):
        self._resources = template["Resources"]
        self.all = cache(self._all)
        self.allows = cache(self._allows)
        self.functions = {
            function["Handler"].split(".")[1]: function for function in self.all("Lambda::Function")
        }

    def one(self, kind):
        (resource,) = self.all(kind)
        return resource

    def function_of(self, reference):
        """The function's module, from its name or ARN."""
        (name,) = (n for n, f in self.functions.items() if reference in (f["Arn"], f["Ref"]))
        return name

    def route(self, method, path):
        """The most specific route that matches, and its function."""

        def matches(route):
            verb, _, pattern = route["RouteKey"].partition(" ")
            exact = path == pattern or fnmatchcase(path, pattern.replace("{proxy+}", "*"))
            return verb == "$default" or (verb in ("ANY", method) and exact)

        routes = filter(matches, self.all("ApiGatewayV2::Route"))
        route = max(routes, key=lambda r: (r["RouteKey"] != "$default", "{" not in r["RouteKey"]))
        integrations = {each["Ref"]: each for each in self.all("ApiGatewayV2::Integration")}
        integration = integrations[route["Target"].removeprefix("integrations/")]
        return route["RouteKey"], self.function_of(integration["IntegrationUri"])

    def route_limits(self):
        """API Gateway throttles each route separately."""
        stage = self.one("ApiGatewayV2::Stage")
        keys = (route["RouteKey"] for route in self.all("ApiGatewayV2::Route"))
        return dict.fromkeys(keys, stage["DefaultRouteSettings"]) | stage.get("RouteSettings", {})

    def _allows(self, role_arn, action, resource):
        """Conditions are not judged."""
        (role,) = (role for role in self.all("IAM::Role") if role["Arn"] == role_arn)
        effects = {
            statement["Effect"]
            for policy in self.all("IAM::Policy")
            if role["Ref"] in policy["Roles"]
            for statement in policy["PolicyDocument"]["Statement"]
            if _covers(statement["Action"], action) and _covers(statement["Resource"], resource)
        }
        return effects == {"Allow"}

    def _all(self, kind):
        """The properties of each resource of this type, with its Ref and Arn."""
        return [
            self._resolved(resource.get("Properties", {})) | self._attributes(logical_id)
            for logical_id, resource in self._resources.items()
            if resource["Type"] == f"AWS::{kind}"
        ]

    def _attributes(self, logical_id):
        resource = self._resources[logical_id]
        kind = resource["Type"]
        naming, pattern = _NAMING.get(kind, (None, "other:{where}:{name}"))
        name = resource.get("Properties", {}).get(naming, logical_id)
        arn = "arn:aws:" + pattern.format(where=f"{REGION}:{ACCOUNT}", name=name)
        refs = {
            "AWS::SQS::Queue": f"https://sqs.{REGION}.amazonaws.com/{ACCOUNT}/{name}",
            "AWS::SecretsManager::Secret": arn,
        }
        return {"Ref": refs.get(kind, name), "Arn": arn, "ApiEndpoint": API_URL}

    def _resolved(self, value):
        match value:
            case {"Ref": name}:
                return _PSEUDO.get(name) or self._attributes(name)["Ref"]
            case {"Fn::GetAtt": [name, attribute]}:
                own = self._resources[name].get("Properties", {})
                return (own | self._attributes(name))[attribute]
            case {"Fn::Join": [separator, parts]}:
                return separator.join(self._resolved(parts))
            case dict():
                return {name: self._resolved(each) for name, each in value.items()}
            case list():
                return [self._resolved(each) for each in value]
        return value


def _covers(patterns, wanted):
    patterns = [patterns] if isinstance(patterns, str) else patterns
    return any(fnmatchcase(wanted, pattern) for pattern in patterns)
