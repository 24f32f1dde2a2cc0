"""Duetime as a CDK construct. It needs the extra `cdk`, and nothing else in Duetime imports it."""

from importlib.util import find_spec

if not find_spec("aws_cdk"):
    raise ModuleNotFoundError(
        "duetime.cdk needs the AWS CDK; install Duetime with its extra, as duetime[cdk]",
        name="aws_cdk",
    )

from duetime.cdk.construct import Duetime

__all__ = ["Duetime"]
