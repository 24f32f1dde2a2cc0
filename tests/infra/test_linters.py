import json

import cfnlint.api
import pytest
from aws_cdk import Environment, Fn, Stack
from aws_cdk import aws_apigatewayv2 as apigateway
from aws_cdk import aws_certificatemanager as acm
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_sqs as sqs
from cdk_nag import AwsSolutionsChecks

from duetime.cdk import Duetime
from infra.context import Deployment
from infra.stack import DuetimeStack
from tests.infra.stacks import EVERY_OPTION, synthesize

CFN_LINT_SUPPRESSED = {
    "W3005": "CDK makes each function depend on its role, which it also refers to.",
}


def lint(template):
    config = cfnlint.api.ManualArgs(ignore_checks=list(CFN_LINT_SUPPRESSED))
    return cfnlint.api.lint(json.dumps(template.body), config=config)


def nag(stack):
    """Each rule that is broken and not acknowledged, with the construct that breaks it."""
    return {
        (violation.rule_name, resource.construct_path)
        for violation in AwsSolutionsChecks(stack.node.root).validate_scope(stack).violations
        for resource in violation.violating_resources
    }


@pytest.mark.parametrize("stack", ["plain", "full"])
def test_cfn_lint_passes_the_projects_stack(stack, request):
    assert lint(request.getfixturevalue(stack)) == []


def test_cdk_nag_passes_the_projects_stack(shop):
    deployment = Deployment.model_validate(EVERY_OPTION | {"DUETIME_TABLE": None})
    assert nag(DuetimeStack(shop.node.root, deployment)) == set()


@pytest.mark.parametrize("env", [None, Environment(account="123456789012", region="eu-west-1")])
def test_both_pass_a_users_stack_with_two_installations(shop, env):
    stack = Stack(shop.node.root, "Two", env=env)
    certificate = acm.Certificate(stack, "Certificate", domain_name="jobs.example.com")
    domain = apigateway.DomainName(
        stack, "Domain", domain_name="jobs.example.com", certificate=certificate
    )
    queue = sqs.Queue(stack, "Orders", enforce_ssl=True)
    Duetime(stack, "Public")
    vpc = ec2.Vpc(stack, "Vpc", availability_zones=[Fn.select(0, Fn.get_azs())])
    Duetime(stack, "Private", vpc=vpc, domain=domain, targets=[queue], warm_writes=5000)
    # These are the user's own. They show that the rules did run.
    assert {path.split("/")[1] for _, path in nag(stack)} == {"Orders", "Vpc"}
    assert lint(synthesize(stack)) == []
