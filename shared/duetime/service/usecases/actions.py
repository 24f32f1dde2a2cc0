"""Registering, reading, editing and deleting actions."""

import dataclasses
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from duetime.core.errors import Conflict
from duetime.core.etags import require_match
from duetime.core.models.actions import ActionPatch, ActionRequest, ActionView, RotateRequest
from duetime.core.models.base import Deleted, Page, PageQuery
from duetime.core.models.conversion import to_reply, to_stored
from duetime.core.models.patching import patched
from duetime.core.models.targets import HttpTarget
from duetime.core.records.actions import (
    SHARED_ACTIONS,
    Action,
    ActionSpec,
    RetryPolicy,
)
from duetime.core.records.base import DEFAULT_TENANT, GLOBAL, Index
from duetime.core.rules import rotation
from duetime.core.signing_secrets import new_secret
from duetime.core.times import optional_datetime
from duetime.core.values import known_fields
from duetime.service.access import Caller, needs
from duetime.service.change import Change
from duetime.service.lookups import find_action, tenant_of
from duetime.service.paging import Source, everything, page
from duetime.service.ports import IndexEntry, Listing
from duetime.service.usecases import action_checks as checks
from duetime.service.usecases import flow


@needs("manager")
def put_action(caller: Caller, service: str, action: str, body: ActionRequest) -> ActionView:
    """Register an action, or replace its spec. Its signing secret stays."""
    return register(caller, f"{service}/{action}", to_stored(ActionSpec, body))


@needs("manager")
def patch_action(caller: Caller, service: str, action: str, body: ActionPatch) -> ActionView:
    """Change only the fields that are given. Null resets one, or removes a header."""

    def edit(before: Action, now: int) -> Action:
        spec, _ = patched(ActionRequest, before.spec, body.root)
        return _with_spec(caller, before, spec, now)

    return _edit(caller, f"{service}/{action}", "changing", edit)


@needs("manager")
def rotate_secret(caller: Caller, service: str, action: str, body: RotateRequest) -> ActionView:
    """Give the action a new signing secret. The old one signs too, until the overlap ends."""

    def edit(before: Action, now: int) -> Action:
        return rotation.rotate(before, body.secret or new_secret(), body.overlap, now)

    return _edit(caller, f"{service}/{action}", "rotating the secret of", edit)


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
    name = checks.changeable(f"{service}/{action}")

    def decide(change: Change) -> None:
        if not change.exists(key := Action.key_of(caller.tenant, name)):
            raise Action.not_found(name)
        if caller.if_match:
            _require_match(caller, name, change.get(Action, caller.tenant, name))
        if isinstance(stored := change.read_if_sound(key), Action):
            _refuse_if_needed(caller, change, stored)
        elif caller.tenant == DEFAULT_TENANT:
            caller.require("operator", "deleting a damaged action, which may be shared,")
        change.delete(key)
        flow.action_changed(change, caller.tenant, name)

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


def register(caller: Caller, name: str, spec: ActionSpec) -> ActionView:
    def decide(change: Change) -> Action:
        before = change.get(Action, caller.tenant, checks.changeable(name))
        _require_match(caller, name, before)
        if before:
            return _with_spec(caller, before, spec, change.now)
        checks.check_target(caller, spec.target)
        checks.check_sharing(caller, caller.tenant, spec)
        return Action(
            tenant=caller.tenant,
            id=name,
            spec=spec,
            signing_secret=new_secret(),
            updated_at=change.now,
            trusted=checks.is_trusted(caller),
        )

    return _save(caller, decide)


def _refuse_if_needed(caller: Caller, change: Change, action: Action) -> None:
    checks.refuse_if_used(caller, action.id, shared=False)
    if tenant_of(change, caller.tenant).notify_action == action.id:
        raise Conflict(
            f"the tenant {caller.tenant} has its notifications sent to {action.id}; "
            "change its notifyAction first",
            code="ACTION_IN_USE",
        )
    checks.guard_sharing(caller, action, stays_shared=False)


def _switch(caller: Caller, name: str, paused: bool) -> ActionView:
    def edit(before: Action, now: int) -> Action:
        return replace(before, paused_at=(before.paused_at or now) if paused else None)

    return _edit(caller, name, "pausing or resuming", edit)


def _edit(
    caller: Caller, name: str, deed: str, edit: Callable[[Action, int], Action]
) -> ActionView:
    """Edits the tenant's own action or, for the operator alone, the one that is shared."""

    def decide(change: Change) -> Action:
        action = find_action(change, caller.tenant, checks.changeable(name))
        if not (action := action or find_action(change, caller.tenant, name, shared=True)):
            raise Action.not_found(name)
        if action.spec.shared:
            caller.require("operator", f"{deed} a shared action")
        _require_match(caller, name, action)
        return edit(action, change.now)

    return _save(caller, decide)


def _save(caller: Caller, decide: Callable[[Change], Action]) -> ActionView:
    """Answers once no worker can still begin an attempt under the action as it was."""

    def save(change: Change) -> tuple[ActionView, bool]:
        action = decide(change)
        before = change.get(Action, action.tenant, action.id)
        edited = before is not None and replace(before, updated_at=action.updated_at) != action
        flow.action_changed(change, action.tenant, action.id)
        if before and before.paused_at and not action.paused_at:
            flow.action_resumed(change, action)
        owner = dataclasses.replace(caller, tenant=action.tenant)
        return _view(owner, change, change.put(action)), edited

    view, edited = caller.runtime.change(save)
    if edited:
        caller.runtime.wait_for_readers()
    return view


def _with_spec(caller: Caller, before: Action, spec: ActionSpec, now: int) -> Action:
    # A target that stays as it is keeps its standing, whoever edits the rest.
    same_target = before.spec.target == spec.target
    if not same_target:
        checks.check_target(caller, spec.target)
    checks.check_sharing(caller, before.tenant, spec)
    checks.guard_sharing(caller, before, spec.shared)
    trusted = checks.is_trusted(caller) or (same_target and before.trusted)
    return replace(before, spec=spec, updated_at=now, trusted=trusted)


def _require_match(caller: Caller, name: str, action: Action | None) -> None:
    require_match(caller.if_match, action.etag if action else None, f"the action {name}")


def _gate_key(action: Action) -> list[str]:
    return [action.gate_key]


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
        etag=action.etag,
        overlap_ends_at=optional_datetime(rotation.overlap_end(action, change.now)),
        completion=spec.completion,
        signing_secret=action.signing_secret or None if privy else None,
        updated_at=optional_datetime(action.updated_at),
        spec={name: value for name, value in known_fields(spec).items() if name != "target"},
    )
    if isinstance(view.target, HttpTarget) and not privy:
        return view.model_copy(update={"target": view.target.redacted()})
    return view
