"""Registering, reading and deleting actions."""

import os
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from msgspec.structs import replace

from duetime.core import addresses
from duetime.core.errors import Conflict, Invalid, Unreadable, shown
from duetime.core.models.actions import ActionRequest, ActionView
from duetime.core.models.base import Deleted, Page, PageQuery
from duetime.core.models.conversion import to_reply, to_stored
from duetime.core.models.targets import HttpTarget
from duetime.core.records.actions import (
    ECHO,
    SHARED_ACTIONS,
    Action,
    ActionSpec,
    RetryPolicy,
    Target,
    users_of,
)
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL, Index, Record
from duetime.core.records.gates import Gate
from duetime.core.times import optional_datetime
from duetime.core.values import known_fields
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.lookups import find_action, tenant_of
from duetime.service.paging import Source, everything, page
from duetime.service.ports import IndexEntry, Listing
from duetime.service.usecases import flow


@needs("manager")
def put_action(caller: Caller, service: str, action: str, body: ActionRequest) -> ActionView:
    """Register an action, or replace its spec. Its signing secret stays."""
    return register(caller, f"{service}/{action}", to_stored(ActionSpec, body))


@needs("viewer")
def get_action(caller: Caller, service: str, action: str) -> ActionView:
    """Read an action."""
    change, name = caller.runtime.read(), f"{service}/{action}"
    for shared in (False, True):
        if found := find_action(change, caller.tenant, name, shared):
            return _view(caller, change, found)
    raise Action.not_found(name)


@needs("viewer")
def list_actions(caller: Caller, query: PageQuery) -> Page[ActionView]:
    """List the tenant's actions, and those that the operator shares."""
    shared = everything(caller.runtime, Action, Listing(Index.BY_PARENT, [SHARED_ACTIONS]))
    source = Source(
        Listing(Index.BY_OWNER, [Action.listing(caller.tenant)]),
        [IndexEntry(0, a.key) for a in shared],
    )
    return page(caller.runtime, Action, source, query, partial(_view, caller), _gate_key)


@needs("manager")
def delete_action(caller: Caller, service: str, action: str) -> Deleted:
    """Delete an action that no schedule or work uses."""
    name = _changeable(f"{service}/{action}")

    def decide(change: Change) -> None:
        if not change.exists(key := Action.key_of(caller.tenant, name)):
            raise Action.not_found(name)
        _refuse_if_used(caller, name, shared=False)
        if tenant_of(change, caller.tenant).notify_action == name:
            raise Conflict(
                f"the tenant {caller.tenant} has its notifications sent to {name}; "
                "change its notifyAction first",
                code="ACTION_IN_USE",
            )
        try:
            _guard_sharing(caller, change.require(Action, caller.tenant, name), stays_shared=False)
        except Unreadable:
            if caller.tenant == DEFAULT_TENANT:
                caller.require("operator", "deleting a damaged action, which may be shared,")
        flow.action_changed(change, caller.tenant, name)
        change.delete(key)

    caller.runtime.change(decide)
    caller.runtime.wait_for_readers()
    return Deleted()


@needs("manager")
def pause_action(caller: Caller, service: str, action: str) -> ActionView:
    """Start no more attempts. Jobs are still accepted, and wait."""
    return _switch(caller, f"{service}/{action}", paused=True)


@needs("manager")
def resume_action(caller: Caller, service: str, action: str) -> ActionView:
    """Let the jobs that have waited start, within the action's limits."""
    return _switch(caller, f"{service}/{action}", paused=False)


def _switch(caller: Caller, name: str, paused: bool) -> ActionView:
    def decide(change: Change) -> Action:
        shared = find_action(change, caller.tenant, _changeable(name), shared=True)
        action = change.get(Action, caller.tenant, name)
        if shared and (action is None or action.spec.shared):
            caller.require("operator", "pausing or resuming a shared action")
        if not (action := action or shared):
            raise Action.not_found(name)
        paused_at = (action.paused_at or change.now) if paused else None
        return _save(change, replace(action, paused_at=paused_at))

    return _change(caller, decide)


def _save(change: Change, action: Action) -> Action:
    flow.action_changed(change, action.tenant, action.id)
    return change.put(action)


def _change(caller: Caller, decide: Callable[[Change], Action]) -> ActionView:
    """Answers once no worker can still begin an attempt under the action as it was."""

    def decide_and_compare(change: Change) -> tuple[ActionView, bool]:
        action = decide(change)
        before = change.snapshot.read(action.key)
        same = (
            isinstance(before, Action) and replace(before, updated_at=action.updated_at) == action
        )
        return _view(caller, change, action), before is not None and not same

    view, edited = caller.runtime.change(decide_and_compare)
    if edited:
        caller.runtime.wait_for_readers()
    return view


def register(caller: Caller, name: str, spec: ActionSpec) -> ActionView:
    _changeable(name)

    def decide(change: Change) -> Action:
        before = change.get(Action, caller.tenant, name)
        trusted = caller.runtime.private_targets and caller.can("operator")
        # A target that stays as it is keeps its standing, whoever edits the rest.
        if before and before.spec.target == spec.target:
            trusted = trusted or before.trusted
        else:
            _check_target(caller, spec.target, trusted)
        _check_sharing(caller, spec)
        if before:
            _guard_sharing(caller, before, spec.shared)
        action = before or Action(
            tenant=caller.tenant, id=name, spec=spec, signing_secret=new_secret(), updated_at=0
        )
        return _save(change, replace(action, spec=spec, updated_at=change.now, trusted=trusted))

    return _change(caller, decide)


def new_secret() -> str:
    return f"whsec_{b64encode(os.urandom(32)).decode()}"


def _changeable(name: str) -> str:
    if name == ECHO.id:
        raise Conflict(f"{name} is built in and can't be changed; choose another name")
    return name


def _check_sharing(caller: Caller, spec: ActionSpec) -> None:
    if spec.shared:
        caller.require("operator", "sharing an action")
        if caller.tenant != DEFAULT_TENANT:
            raise Invalid("shared: only an action of the default tenant can be", field="shared")


def _check_target(caller: Caller, target: Target, trusted: bool) -> None:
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
    if host and not trusted and addresses.is_plainly_private(host):
        raise Invalid(
            f"target.url: {shown(host)} is a loopback, private or link-local address; "
            "use a public one",
            field="target.url",
            code="ADDRESS_NOT_ALLOWED",
        )


def _guard_sharing(caller: Caller, action: Action, stays_shared: bool) -> None:
    if action.spec.shared:
        caller.require("operator", "changing a shared action")
        if not stays_shared:
            _refuse_if_used(caller, action.id, shared=True)


def _refuse_if_used(caller: Caller, name: str, shared: bool) -> None:
    listing = Listing(Index.BY_PARENT, [users_of(caller.tenant, name, shared).name])
    if user := next(everything(caller.runtime, Record, listing), None):
        remedy = 'keep "shared": true' if shared else "change or delete that first"
        raise Conflict(
            f"the {user.kind} {user.id} of {user.tenant} uses {name}; {remedy}",
            code="ACTION_IN_USE",
        )


def _gate_key(action: Action) -> list[str]:
    return [Gate.key_of(action.tenant, action.id)]


def _view(caller: Caller, change: Change, action: Action) -> ActionView:
    spec = action.spec
    if action.tenant not in (caller.tenant, GLOBAL):
        return ActionView(name=action.id, shared=True, **flow.status_of(change, action, False))
    # A shared action's secret would let a manager of `default` forge every tenant's runs.
    privy = caller.can("operator" if spec.shared else "manager")
    view = to_reply(
        ActionView,
        replace(spec, retry=spec.retry or RetryPolicy(), timeout_seconds=spec.timeout),
        name=action.id,
        **flow.status_of(change, action, with_error=privy or not spec.shared),
        completion=spec.completion,
        signing_secret=action.signing_secret or None if privy else None,
        updated_at=optional_datetime(action.updated_at),
        spec={name: value for name, value in known_fields(spec).items() if name != "target"},
    )
    if isinstance(view.target, HttpTarget) and not privy:
        return view.model_copy(update={"target": view.target.redacted()})
    return view
