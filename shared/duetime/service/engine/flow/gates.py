"""Changing an action's gate: reserving starts, recording outcomes, and finding who waits."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from msgspec.structs import replace

from duetime.core.choices import NotificationKind
from duetime.core.ids import random_id
from duetime.core.limits import INDEX_LAG, SECOND
from duetime.core.records import lanes
from duetime.core.records.actions import Action
from duetime.core.records.base import split_key
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.rules import admission, attempts, health
from duetime.core.rules.attempts import Outcome
from duetime.service.change import Change
from duetime.service.engine.notifications import notify
from duetime.service.ports import IndexEntry, Store
from duetime.service.runtime import Runtime

_LANES_AT_ONCE = 64
# For the entries of jobs that have started, which a lagging index still shows.
_SPARE_ENTRIES = 32


def find_gate(change: Change, tenant: str, action: str) -> Gate | None:
    gate = change.get(Gate, tenant, action)
    return gate and admission.without_wrong_times(gate, change.now)


def gate_of(change: Change, tenant: str, action: str) -> Gate:
    return find_gate(change, tenant, action) or Gate(tenant=tenant, id=action)


def save(change: Change, gate: Gate) -> None:
    """Writes nothing unless the gate has changed."""
    if gate != gate_of(change, gate.tenant, gate.id):
        change.put(replace(gate, claim=None))


def with_leases_checked(change: Change, runtime: Runtime, action: Action, gate: Gate) -> Gate:
    """A place whose lease has run out is kept only if its job is still running.

    When `concurrency` is first set, the attempts that are under way by then are given places.
    """
    doubtful = [key for key, until in gate.places.items() if until <= change.now]
    if action.spec.concurrency and not gate.counts_places:
        doubtful += chain.from_iterable(runtime.due_keys(lanes.RUNNING))
    places = {key: until for key, until in gate.places.items() if until > change.now}
    change.snapshot.fetch(doubtful)
    for job in map(change.read_if_sound, doubtful):
        if isinstance(job, Job) and job.deadline and _is_of(job, action):
            places[job.key] = max(job.deadline, change.now + SECOND)
    # With many workers, the last attempts that began before an edit take a moment to show.
    all_found = not runtime.trust_period or change.now - action.updated_at > INDEX_LAG
    return replace(gate, places=places, counts_places=bool(action.spec.concurrency) and all_found)


def follow_long_work(change: Change, job: Job) -> Job:
    """For a callback job that is about to be written: it has a place for as long as it runs."""
    was_running = change.require(Job, job.tenant, job.id).status == "running"
    attempt, runs = job.attempts[-1], job.status == "running"
    if runs == was_running or (runs and not attempt.accepted):
        return job
    gate = gate_of(change, job.action_owner, job.action)
    action = change.get(Action, gate.tenant, gate.id) if runs else None
    if action and action.spec.concurrency:
        # It was taken for lost, but its target is working on it.
        save(change, replace(gate, places=gate.places | {job.key: job.deadline or 0}))
    elif attempt.outcome == "interrupted" and gate.has_waiting and job.key in gate.places:
        # Its target may be working on it, so its repeat goes ahead of the jobs that wait.
        save(change, admission.save_place_for_repeat(gate, job.key, change.now))
        return replace(job, parked=True)
    elif not runs:
        release_place(change, job)
    return job


def release_place(change: Change, job: Job) -> None:
    """For an attempt that ends in another way than by its delivery's answer."""
    gate = change.get(Gate, job.action_owner, job.action)
    if gate and job.key in gate.places:
        save(change, admission.release(gate, [job.key], change.now))


def record_outcomes(change: Change, ended: Sequence[tuple[Job, Outcome]]) -> None:
    """For attempts of one action, in the order in which they ended."""
    now, (first, _) = change.now, ended[0]
    gate = before = gate_of(change, first.action_owner, first.action)
    for job, outcome in ended:
        if not outcome.error:
            if health.was_notified(gate):
                _notify(change, gate, random_id(), "action_recovered", "works again")
            gate = health.succeeded(gate, job.retry_at is not None, now)
            continue
        if outcome.kind == "throttled":
            gate = admission.throttled(gate, job.attempts[-1].started_at, outcome.retry_after, now)
        if outcome.is_targets_fault and not attempts.is_free_throttle(job, outcome, now):
            gate = health.failed(gate, outcome, now)
    if gate is not before:
        save(change, gate)


def notify_if_still_failing(change: Change, gate: Gate) -> Gate:
    if not gate.notify_at or gate.notify_at > change.now:
        return gate
    if action := change.get(Action, gate.tenant, gate.id):
        # A shared action's error can be about another tenant's job, and is for the operator alone.
        cause = "" if action.spec.shared else f": {gate.last_error}"
        id = health.notification_id(gate.id, gate.last_error, gate.status_since or 0)
        _notify(change, gate, id, "action_failing", f"has been failing for a minute{cause}")
    return replace(gate, notify_at=None)


def first_waiting(change: Change, store: Store, gate: Gate, count: int) -> tuple[list[Job], bool]:
    """Up to `count` parked jobs, each tenant's oldest first, and whether there may be more."""
    prefix = lanes.waiting_for(gate.tenant, gate.id)
    names = sorted(store.lanes(prefix), key=lambda name: name <= prefix + gate.last_tenant)
    wanted = count // min(len(names) or 1, _LANES_AT_ONCE) * 2 + _SPARE_ENTRIES
    found = [store.due(name, change.now, None, wanted) for name in names[:_LANES_AT_ONCE]]
    more = len(names) > _LANES_AT_ONCE or any(len(entries) == wanted for entries in found)

    keys, jobs = _in_turns(list(chain(*found)), gate.last_tenant), list[Job]()
    while keys and len(jobs) < count:
        some, keys = keys[: count - len(jobs)], keys[count - len(jobs) :]
        change.snapshot.fetch(some)
        # The index can still show jobs that have started.
        records = map(change.read_if_sound, some)
        jobs += (job for job in records if isinstance(job, Job) and job.parked and job.due)
    return jobs, more or bool(keys)


def _in_turns(entries: list[IndexEntry], last_tenant: str) -> list[str]:
    by_tenant = defaultdict[str, list[str]](list)
    for entry in sorted(entries, key=lambda entry: entry.sort):
        by_tenant[split_key(entry.key).tenant].append(entry.key)
    tenants = sorted(by_tenant, key=lambda tenant: (tenant <= last_tenant, tenant))
    turns = zip_longest(*(by_tenant[tenant] for tenant in tenants))
    return [key for turn in turns for key in turn if key]


def _is_of(job: Job, action: Action) -> bool:
    return (job.action_owner, job.action) == (action.tenant, action.id)


def _notify(change: Change, gate: Gate, id: str, kind: NotificationKind, news: str) -> None:
    notify(change, gate.tenant, id, kind, f"Action {gate.id} {news}", action=gate.id)
