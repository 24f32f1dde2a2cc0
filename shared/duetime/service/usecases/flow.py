"""What the use cases of actions and jobs need from an action's gate."""

from typing import Any

from msgspec.structs import replace

from duetime.core.choices import WaitingFor
from duetime.core.limits import SECOND
from duetime.core.records.actions import Action
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.rules import admission
from duetime.core.times import optional_datetime
from duetime.service.change import Change
from duetime.service.engine.flow import gates
from duetime.service.lookups import find_action


def action_changed(change: Change, tenant: str, name: str) -> None:
    """For the commit that edits, resumes or deletes an action: its waiting jobs may now start."""
    if not change.exists(key := Gate.key_of(tenant, name)):
        return
    gate, now = change.read_if_sound(key), change.now
    if isinstance(gate, Gate) and change.exists(Action.key_of(tenant, name)):
        gates.save(change, replace(admission.reconsider(gate, now), counts_places=False))
        return
    # A damaged gate, or a deleted action's, gives way to one that only looks for parked jobs.
    change.delete(key)
    if not isinstance(gate, Gate) or gate.admit_at:
        change.put(Gate(tenant=tenant, id=name, parked_at=now, admit_at=now))


def action_resumed(change: Change, action: Action) -> None:
    gates.save(
        change, replace(gates.gate_of(change, action.tenant, action.id), resumed_at=change.now)
    )


def status_of(change: Change, action: Action, with_error: bool) -> dict[str, Any]:
    """The fields of an action's reply that tell how it is doing."""
    gate = gates.gate_of(change, action.tenant, action.id)
    since = max(gate.status_since or 0, gate.resumed_at)
    return {
        "status": "paused" if action.paused_at else "failing" if gate.failing else "ok",
        "status_since": optional_datetime(action.paused_at or since or None),
        "last_error": gate.last_error if with_error else None,
    }


def waiting_for(change: Change, job: Job) -> WaitingFor | None:
    if job.status != "pending" or job.hold:
        return None
    if job.run_at > change.now:
        return "throttle" if job.attempts and job.attempts[-1].throttled else None
    if not (action := find_action(change, job.tenant, job.action, job.uses_shared_action)):
        return None
    gate = gates.find_gate(change, action.tenant, action.id)
    reason = admission.waiting_for(action, gate, change.now)
    about_to_start = not job.parked and change.now - max(job.run_at, job.created_at) < SECOND
    return None if about_to_start and reason in ("rate", "capacity") else reason
