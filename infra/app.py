"""Where the CDK command starts."""

import sys
from tempfile import TemporaryDirectory
from typing import Any

from aws_cdk import App

from duetime.cdk.settings import DEFAULT_STAGE
from duetime.core.errors import Invalid, Unavailable
from infra.context import Deployment
from infra.stack import DuetimeStack

# CDK's own way to synthesize without building any code.
NO_BUNDLING: dict[str, Any] = {"aws:cdk:bundling-stacks": []}


def main() -> None:
    app = App()
    try:
        DuetimeStack(app, Deployment.from_context(app.node.get_all_context()))
    except (Invalid, Unavailable) as error:
        sys.exit(f"error: {error}")
    app.synth()


def template(**settings: object) -> dict[str, Any]:
    """The template of a stage with these settings and no code, for tests and benchmarks."""
    stage = str(settings.get("DUETIME_STAGE", DEFAULT_STAGE))
    deployment = Deployment.from_context({"DUETIME_STAGE": stage, "stages": {stage: settings}})
    with TemporaryDirectory() as folder:
        app = App(outdir=folder, context=NO_BUNDLING)
        stack = DuetimeStack(app, deployment)
        return dict(app.synth().get_stack_by_name(stack.stack_name).template)


if __name__ == "__main__":
    main()
