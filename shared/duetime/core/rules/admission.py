"""The gate before every attempt: an action's pause, a throttle's hold, and its limits."""

from collections.abc import Iterable, Sequence
from math import ceil

from msgspec.structs import replace

from duetime.core.choices import WaitingFor
from duetime.core.limits import CLOCK_TOLERANCE, FOREVER, HOUR, INDEX_LAG, MINUTE, SECOND
from duetime.core.rates import parse_rate
from duetime.core.records.actions import Action
from duetime.core.records.gates import Gate
from duetime.core.rules.attempts import longest_attempt

# Start times are given out this far ahead, so that one write reserves many.
HORIZON = 250
# A rate's period is lengthened by this, so that uneven transit doesn't crowd a receiver's window.
_RATE_MARGIN = 30
_LONGEST_HOLD = MINUTE


def is_open(action: Action, gate: Gate | None, now: int) -> bool:
    """Whether attempts may start without asking, which costs no write."""
    if action.paused_at or action.spec.concurrency or action.spec.rate:
        return False
    return not gate or not (gate.has_waiting or gate.held_until > now)


def without_wrong_times(gate: Gate, now: int) -> Gate:
    """Times this far ahead came from a clock that was wrong, and must not keep the gate shut."""
    if max(gate.last_start, gate.held_until, gate.released_at) < now + MINUTE + CLOCK_TOLERANCE:
        return gate
    return replace(gate, last_start=0, held_until=0, released_at=0)


def room(action: Action, gate: Gate, now: int) -> int:
    """How many attempts `admit` would let start."""
    if action.paused_at or gate.held_until > now:
        return 0
    most = (action.spec.concurrency or FOREVER) - len(gate.places)
    if action.spec.rate:
        spacing = _spacing(action.spec.rate)
        most = min(most, int((now + HORIZON - _next_start(gate, spacing, now)) // spacing) + 1)
    return max(most, 0)


def admit(
    action: Action, gate: Gate, job_keys: Sequence[str], now: int, lead: int = 0
) -> tuple[Gate, dict[str, int]]:
    """Gives start times, and places, to as many of the jobs as the limits allow, in order.

    Under a rate, no start is sooner than `lead` from now, which leaves time to store the attempt.
    """
    admitted = [key for key in job_keys if key not in gate.places][: room(action, gate, now)]
    starts = dict.fromkeys(admitted, now)
    if admitted and action.spec.rate:
        spacing = _spacing(action.spec.rate)
        first = _next_start(gate, spacing, now + lead)
        starts = {key: ceil(first + n * spacing) for n, key in enumerate(admitted)}
        gate = replace(gate, last_start=first + (len(admitted) - 1) * spacing)
    if admitted and action.spec.concurrency:
        lease = longest_attempt(action.spec)
        gate = replace(gate, places=gate.places | {key: at + lease for key, at in starts.items()})
    return gate, starts


def may_start(action: Action, gate: Gate | None, job_key: str) -> bool:
    """The last look at a job that has been admitted."""
    has_place = gate is not None and job_key in gate.places
    return not action.paused_at and (has_place or not action.spec.concurrency)


def with_waiting(action: Action, gate: Gate, now: int) -> Gate:
    """Jobs are left waiting, so the gate is due when it may next have room.

    A freed place or an edit makes it due sooner. It never depends on that.
    """
    times = [now, gate.held_until]
    if action.paused_at:
        times.append(now + MINUTE)
    if action.spec.rate:
        times.append(ceil(_next_start(gate, _spacing(action.spec.rate), now)) - HORIZON // 2)
    if len(gate.places) >= (action.spec.concurrency or FOREVER):
        times.append(min(gate.places.values()))
    return replace(gate, has_waiting=True, admit_at=max(times))


def with_none_waiting(gate: Gate, now: int) -> Gate:
    """An index can lag, so it looks again after a doubling time, for an hour after the last job."""
    since = abs(now - gate.parked_at)
    again = now + max(since, HORIZON) if since < HOUR else None
    return replace(gate, has_waiting=False, admit_at=again)


def release(gate: Gate, job_keys: Iterable[str], now: int) -> Gate:
    """These jobs' attempts are over."""
    if freed := gate.places.keys() & job_keys:
        gate = replace(gate, places={k: at for k, at in gate.places.items() if k not in freed})
    return reconsider(gate, now)


def save_place_for_repeat(gate: Gate, job_key: str, now: int) -> Gate:
    """The place stays taken until the index shows its job again, at the front of the queue."""
    until = now + INDEX_LAG
    admit_at = min(gate.admit_at or until, until)
    return replace(gate, places=gate.places | {job_key: until}, admit_at=admit_at)


def reconsider(gate: Gate, now: int) -> Gate:
    """Something has changed that may let waiting jobs start."""
    at = max(now, gate.held_until)
    return replace(gate, admit_at=at) if gate.has_waiting and at < (gate.admit_at or 0) else gate


def throttled(gate: Gate, started_at: int, retry_after: int, now: int) -> Gate:
    """Holds the action for the target's `Retry-After`, or else for a second and doubling."""
    # Attempts that were under way together are one refusal, and don't double the hold each.
    hold = gate.hold if started_at < gate.held_until else min(2 * gate.hold, _LONGEST_HOLD)
    hold = max(hold, SECOND)
    until = now + (min(retry_after, _LONGEST_HOLD) if retry_after > 0 else hold)
    return replace(gate, hold=hold, held_until=max(gate.held_until, until))


def waiting_for(action: Action, gate: Gate | None, now: int) -> WaitingFor:
    """Why a job that is due hasn't started."""
    if action.paused_at:
        return "resume"
    if gate and gate.held_until > now:
        return "throttle"
    if gate and len(gate.places) >= (action.spec.concurrency or FOREVER):
        return "concurrency"
    return "rate" if action.spec.rate else "capacity"


def paced(rate: str, last_send: float, start: int) -> float:
    """Storing an attempt can make its start late. The next must then not follow too closely."""
    count, period = parse_rate(rate)
    return max(start, last_send + (period + _RATE_MARGIN * 2 / 3) / count)


def _spacing(rate: str) -> float:
    count, period = parse_rate(rate)
    return (period + _RATE_MARGIN) / count


def _next_start(gate: Gate, spacing: float, now: int) -> float:
    """Idle time saves up no burst."""
    return max(gate.last_start + spacing, now)
