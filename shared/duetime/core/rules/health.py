"""Whether an action is failing, and when the jobs that an outage holds are tried again."""

from msgspec.structs import replace

from duetime.core.ids import derived_id
from duetime.core.limits import INDEX_LAG, MAX_ERROR_BYTES, MINUTE, SECOND
from duetime.core.payloads import clip
from duetime.core.records.gates import Gate
from duetime.core.rules.attempts import Outcome

FAILURES_TO_BE_FAILING = 3
NOTIFY_AFTER = MINUTE
PROBE_INTERVAL = MINUTE
RELEASE_INTERVAL = MINUTE


def failed(gate: Gate, outcome: Outcome, now: int) -> Gate:
    failures = min(gate.failures_in_a_row + 1, FAILURES_TO_BE_FAILING)
    error = clip(outcome.error or "", MAX_ERROR_BYTES)
    gate = replace(gate, failures_in_a_row=failures, last_error=error)
    if outcome.kind == "outage" and failures > 1:
        gate = replace(gate, probe_at=now + PROBE_INTERVAL)
    if failures == FAILURES_TO_BE_FAILING and not gate.failing:
        gate = replace(gate, failing=True, status_since=now, notify_at=now + NOTIFY_AFTER)
    return gate


def succeeded(gate: Gate, was_probe: bool, now: int) -> Gate:
    if not gate.failures_in_a_row and not gate.hold:
        return gate
    if (gate.failing or (was_probe and gate.probe_at)) and not gate.release_at:
        gate = _with_release(gate, now)
    if gate.failing:
        gate = replace(gate, failing=False, status_since=now, notify_at=None)
    return replace(gate, failures_in_a_row=0, hold=0, probe_at=None)


def released(gate: Gate, more: bool, now: int) -> Gate:
    """Part of a backlog has been released. If that was the last, another may have formed since."""
    if more:
        return replace(gate, release_at=now + SECOND)
    if not gate.failing and gate.released_at < (gate.status_since or 0) <= now:
        return _with_release(gate, now)
    return replace(gate, release_at=None)


def notification_id(action: str, error: str | None, failing_since: int) -> str:
    """Derived from the error that it quotes, so that erasing a job with that error can find it."""
    return derived_id(action, error, failing_since // NOTIFY_AFTER)


def was_notified(gate: Gate) -> bool:
    return gate.failing and gate.notify_at is None


def _with_release(gate: Gate, now: int) -> Gate:
    """It waits a moment, so that it finds the jobs that failed just as the outage ended."""
    at = max(now + INDEX_LAG, gate.released_at + RELEASE_INTERVAL)
    return replace(gate, release_at=at, released_at=at)
