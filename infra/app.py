"""Where the CDK command starts."""

from tempfile import TemporaryDirectory
from typing import Any

from aws_cdk import App
from aws_cdk import aws_lambda as lambda_

from infra.context import DEFAULT_STAGE, Deployment
from infra.stack import DuetimeStack


def template(**context: object) -> dict[str, Any]:
    """The template for a stage with these settings, without the wait for a bundle."""
    stage = context.get("DUETIME_STAGE", DEFAULT_STAGE)
    deployment = Deployment.of({"DUETIME_STAGE": stage, "stages": {stage: context}})
    with TemporaryDirectory() as folder:
        app = App(outdir=folder)
        stack = DuetimeStack(app, deployment, lambda_.Code.from_inline("# Not bundled."))
        return dict(app.synth().get_stack_by_name(stack.stack_name).template)
