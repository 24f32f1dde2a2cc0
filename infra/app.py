"""Where the CDK command starts."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aws_cdk import App
from aws_cdk import aws_lambda as lambda_

from duetime.core.errors import Invalid, Unavailable
from infra import bundle
from infra.context import DEFAULT_STAGE, Deployment
from infra.stack import DuetimeStack


def main() -> None:
    app = App()
    with TemporaryDirectory() as folder:
        try:
            deployment = Deployment.of(app.node.get_all_context())
            bundle.build(Path(folder))
        except (Invalid, Unavailable) as error:
            sys.exit(f"error: {error}")
        DuetimeStack(app, deployment, lambda_.Code.from_asset(folder))
        app.synth()


def unbundled(app: App, **context: object) -> DuetimeStack:
    """A stage with these settings and no code, for those who only inspect it."""
    stage = str(context.get("DUETIME_STAGE", DEFAULT_STAGE))
    deployment = Deployment.of({"DUETIME_STAGE": stage, "stages": {stage: context}})
    return DuetimeStack(app, deployment, lambda_.Code.from_inline("# Not bundled."))


def template(**context: object) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        app = App(outdir=folder)
        stack = unbundled(app, **context)
        return dict(app.synth().get_stack_by_name(stack.stack_name).template)


if __name__ == "__main__":
    main()
