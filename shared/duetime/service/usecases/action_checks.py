"""Who may give an action which target, share it, or take it away."""

from urllib.parse import urlsplit

from duetime.core import addresses
from duetime.core.errors import Conflict, Invalid, shown
from duetime.core.records.actions import (
    ECHO,
    Action,
    ActionSpec,
    Target,
    users_of,
)
from duetime.core.records.base import DEFAULT_TENANT, Index, Record
from duetime.service.access import Caller
from duetime.service.paging import everything
from duetime.service.ports import Listing


def is_trusted(caller: Caller) -> bool:
    return caller.runtime.private_targets and caller.can("operator")


def changeable(name: str) -> str:
    if name == ECHO.id:
        raise Conflict(f"{name} is built in and can't be changed; choose another name")
    return name


def check_sharing(caller: Caller, owner: str, spec: ActionSpec) -> None:
    if spec.shared:
        caller.require("operator", "sharing an action")
        if owner != DEFAULT_TENANT:
            raise Invalid("shared: only an action of the default tenant can be", field="shared")


def check_target(caller: Caller, target: Target) -> None:
    granted = caller.runtime.target_arns
    if target.arn:
        caller.require("operator", f"a {target.type} target")
        if granted is not None and target.arn not in granted:
            raise Invalid(
                f"target.arn: the stack has no grant for {target.arn}; add it to "
                "DUETIME_TARGET_ARNS in the CDK context, and deploy again",
                field="target.arn",
                code="TARGET_NOT_GRANTED",
            )
    host = urlsplit(target.url).hostname
    if host and not is_trusted(caller) and addresses.is_plainly_private(host):
        raise Invalid(
            f"target.url: {shown(host)} is a loopback, private or link-local address; "
            "use a public one",
            field="target.url",
            code="ADDRESS_NOT_ALLOWED",
        )


def guard_sharing(caller: Caller, action: Action, stays_shared: bool) -> None:
    if action.spec.shared:
        caller.require("operator", "changing a shared action")
        if not stays_shared:
            refuse_if_used(caller, action.id, shared=True)


def refuse_if_used(caller: Caller, name: str, shared: bool) -> None:
    listing = Listing(Index.BY_PARENT, [users_of(caller.tenant, name, shared).name])
    if user := next(everything(caller.runtime, Record, listing), None):
        remedy = 'keep "shared": true' if shared else "change or delete that first"
        raise Conflict(
            f"the {user.kind} {user.id} of {user.tenant} uses {name}; {remedy}",
            code="ACTION_IN_USE",
        )
