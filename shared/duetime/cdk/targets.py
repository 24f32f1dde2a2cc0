"""The AWS resources that actions may deliver to, and the worker's rights to call them."""

from collections.abc import Sequence

from aws_cdk import Token
from aws_cdk import aws_events as events
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sqs as sqs
from aws_cdk import aws_stepfunctions as stepfunctions

from duetime.cdk.function import Function
from duetime.core.errors import Invalid, shown
from duetime.core.models.base import parse
from duetime.core.models.targets import AwsTarget

Target = lambda_.IFunction | sqs.IQueue | stepfunctions.IStateMachine | events.IEventBus | str

# For each service, as an ARN spells it: the action's target type, the attribute in which a
# construct has its ARN, and what the worker calls.
_SERVICES = {
    "lambda": ("lambda", "function_arn", ["lambda:InvokeFunction"]),
    "sqs": ("sqs", "queue_arn", ["sqs:SendMessage"]),
    "states": ("stepfunctions", "state_machine_arn", ["states:StartExecution"]),
    "events": ("eventbridge", "event_bus_arn", ["events:DescribeEventBus", "events:PutEvents"]),
}
# The list goes in a function's environment, which holds 4 KB in all.
_MAX_LIST_LENGTH = 2500
# An estimate, for an ARN that is known only at the deploy.
_UNRESOLVED_ARN_LENGTH = 99


class Targets:
    def __init__(self, worker: Function, apis: Sequence[Function]) -> None:
        """`apis` register actions, and refuse an ARN that was not added here."""
        self._worker = worker
        self._apis = apis
        self._services: dict[str, str] = {}
        self._publish()

    @property
    def services(self) -> set[str]:
        return set(self._services.values())

    def add(self, target: Target) -> None:
        service, arn = _service_and_arn(target)
        self._services[arn] = service
        check_list_length(list(self._services))
        self._publish()
        _, _, actions = _SERVICES[service]
        parts = arn.split(":")
        if service == "states" and parts[7:]:
            # IAM knows only the state machine, and its version or alias as a condition.
            qualifier = {"ForAnyValue:StringEquals": {"states:StateMachineQualifier": parts[7]}}
            self._worker.grant(actions, [":".join(parts[:7])], qualifier)
        else:
            self._worker.grant(actions, [arn])
        if key := getattr(target, "encryption_master_key", None):
            key.grant(self._worker.role, "kms:Decrypt", "kms:GenerateDataKey")

    def _publish(self) -> None:
        for api in self._apis:
            api.add_environment(DUETIME_TARGET_ARNS=",".join(self._services))


def check_arn(arn: str) -> str:
    """Returns the service of an ARN that an action could use, and refuses any other."""
    service = "".join(arn.split(":")[2:3])
    if service not in _SERVICES:
        raise Invalid(f"{shown(arn)} is not the ARN of a function, queue, state machine or bus")
    try:
        parse(AwsTarget, {"type": _SERVICES[service][0], "arn": arn})
    except Invalid as error:
        raise Invalid(str(error).removeprefix("arn: ")) from None
    return service


def check_list_length(arns: Sequence[str]) -> None:
    sizes = [_UNRESOLVED_ARN_LENGTH if Token.is_unresolved(arn) else len(arn) for arn in arns]
    if (length := sum(sizes) + len(arns) - 1) > _MAX_LIST_LENGTH:
        raise Invalid(
            f"the targets' ARNs take {length:,} characters, over the limit of "
            f"{_MAX_LIST_LENGTH:,}; send several actions to one event bus, and route them there"
        )


def _service_and_arn(target: Target) -> tuple[str, str]:
    if isinstance(target, str):
        if Token.is_unresolved(target):
            raise Invalid("targets: this ARN is a token; give the construct itself, or import it")
        return check_arn(target.strip()), target.strip()
    for service, (_, attribute, _) in _SERVICES.items():
        if hasattr(target, attribute):
            return service, getattr(target, attribute)
    kind = type(target).__name__
    raise Invalid(f"targets: a {kind} is not a function, queue, state machine or bus")
