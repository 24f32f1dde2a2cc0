"""The jobs that an outage has left waiting for a retry: probing with one, and releasing all."""

from functools import partial

from msgspec.structs import replace

from duetime.core.limits import FOREVER, SECOND
from duetime.core.records.actions import Action
from duetime.core.records.base import Index
from duetime.core.records.gates import Gate, OutageMark
from duetime.core.records.jobs import Job
from duetime.core.rules import attempts, health
from duetime.service.change import Change
from duetime.service.engine.flow import gates
from duetime.service.engine.transitions import update_job
from duetime.service.ports import Listing
from duetime.service.runtime import Runtime

_RELEASED_AT_ONCE = 1000
_CANDIDATES = 20


def mark(change: Change, job: Job) -> None:
    change.overwrite(
        OutageMark(
            tenant=job.action_owner,
            id=f"{job.tenant}.{job.id}",
            action=job.action,
            job_key=job.key,
            attempt=job.attempts[-1].number,
            failed_at=change.now,
            expires_at=job.run_at,
        )
    )


def probe(runtime: Runtime, change: Change, gate: Gate) -> Gate:
    """While several jobs are held, the one that has waited longest is tried ahead of its time."""
    action = change.get(Action, gate.tenant, gate.id)
    if action and action.paused_at:
        return replace(gate, probe_at=change.now + health.PROBE_INTERVAL)
    keys = _marks(runtime, gate, FOREVER, _CANDIDATES)
    change.snapshot.fetch(keys)
    held = [key for key in keys if _held_job(change, key)]
    for key in keys:
        if key not in held and change.exists(key):
            change.delete(key)
    if len(held) > 1:
        _bring_forward(held[0], change)
        return replace(gate, probe_at=change.now + health.PROBE_INTERVAL)
    return replace(gate, probe_at=change.now + SECOND if len(keys) == _CANDIDATES else None)


def release(runtime: Runtime, gate: Gate) -> None:
    """The outage is over: its jobs stop waiting for their retries, a thousand each second."""
    keys = _marks(runtime, gate, gate.released_at - 1, _RELEASED_AT_ONCE)
    # The index can still show the earlier mark of a job that has been released and failed again.
    jobs = {
        mark.key: mark.job_key
        for mark in map(runtime.read(keys).read_if_sound, keys)
        if isinstance(mark, OutageMark) and mark.failed_at < gate.released_at
    }
    deciders = [partial(_bring_forward, key) for key in jobs]
    results = runtime.changes(deciders, [*jobs, *jobs.values()])
    more = len(keys) == _RELEASED_AT_ONCE or any(results)

    def note_progress(change: Change) -> None:
        current = gates.gate_of(change, gate.tenant, gate.id)
        gates.save(change, health.released(current, more, change.now))

    runtime.change(note_progress)


def _marks(runtime: Runtime, gate: Gate, failed_by: int, count: int) -> list[str]:
    listing = Listing(Index.BY_OWNER, [OutageMark.listing(gate.tenant, gate.id)], most=failed_by)
    return [entry.key for entry in runtime.store.list(listing, None, count)]


def _held_job(change: Change, mark_key: str) -> Job | None:
    if not isinstance(mark := change.read_if_sound(mark_key), OutageMark):
        return None
    job = change.read_if_sound(mark.job_key)
    if not isinstance(job, Job) or not job.awaits_retry or job.hold or job.run_at <= change.now:
        return None
    moved_by_user = job.scheduled_for > mark.failed_at
    return job if job.attempts[-1].number == mark.attempt and not moved_by_user else None


def _bring_forward(mark_key: str, change: Change) -> None:
    if job := _held_job(change, mark_key):
        update_job(change, attempts.bring_forward(job, change.now))
    if change.exists(mark_key):
        change.delete(mark_key)
