import json

import cfnlint.api
import pytest
from aws_cdk import App
from cdk_nag import AwsSolutionsChecks

from infra.app import unbundled
from tests.infra.stacks import EVERY_OPTION

ENTRIES = "arn:<AWS::Partition>:scheduler:<AWS::Region>:<AWS::AccountId>:schedule/duetime-blue-2/*"
CFN_LINT_SUPPRESSED = {
    "W3005": "CDK makes each function depend on its role, which it also refers to.",
}
NAG_SUPPRESSED = {
    "AwsSolutions-APIG4": "The functions check each request's key, role and tenant themselves.",
    "AwsSolutions-L1": "The runtime is pinned to the Python that the bundle is built for.",
    "AwsSolutions-SMG4": "People and their programs hold the key, so the operator rotates it.",
    f"AwsSolutions-IAM5[Resource::{ENTRIES}]": "Each entry in the group is named after its job.",
}


@pytest.mark.parametrize("stack", ["plain", "full"])
def test_cfn_lint_finds_nothing(stack, request):
    text = json.dumps(request.getfixturevalue(stack).body)
    config = cfnlint.api.ManualArgs(ignore_checks=list(CFN_LINT_SUPPRESSED))
    assert cfnlint.api.lint(text, config=config) == []


def test_cdk_nag_finds_only_what_is_suppressed_for_a_reason(tmp_path):
    app = App(outdir=str(tmp_path))
    stack = unbundled(app, **EVERY_OPTION | {"DUETIME_TABLE": None})
    found = AwsSolutionsChecks(app).validate_scope(stack).violations
    assert {violation.rule_name for violation in found} == NAG_SUPPRESSED.keys()
