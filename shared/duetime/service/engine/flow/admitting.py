"""Admitting a batch of due jobs: past this process's capacity, and past their actions' gates.

Most gates are open, and their jobs start at once. Where one is not, the jobs first only ask. One
commit then reserves starts for all of an action's, and they are looked at again: to start, or to
be parked until the gate is due.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from duetime.core.records.actions import ECHO, Action, Limits
from duetime.core.records.base import split_key
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.rules import admission
from duetime.service.change import Change
from duetime.service.engine.apply import set_expiry_timer
from duetime.service.engine.flow import gates, outages
from duetime.service.engine.flow.capacity import Capacity
from duetime.service.runtime import Runtime

# The most that one look at a gate admits.
_MOST_ADMITTED = 256
# It reads a few more jobs than this process has room for, since other tenants' may still fit.
_SPARE_JOBS = 8
# Time for an attempt to be stored between the reservation of its start and the start.
_LEAD = 50

# Whether this process will run for long enough to begin an attempt at the job.
HasTime = Callable[[Job, Action], bool]


def always(job: Job, action: Action) -> bool:
    return True


class Admitter:
    def __init__(self, runtime: Runtime, capacity: Capacity, has_time: HasTime = always) -> None:
        self.capacity = capacity
        # The jobs that this process has no room for just now, each with its action's key.
        self.refused: dict[str, str] = {}
        # Likewise, the jobs and gates that this process has no time for.
        self.too_long: dict[str, str] = {}
        self.parked_actions: set[str] = set()
        self._runtime = runtime
        self._has_time = has_time
        # By gate: the jobs that ask it, each with whether it has a slot.
        self._asking = defaultdict[str, dict[str, bool]](dict)
        # The gates' answers: a start time, or None to wait.
        self._answers: dict[str, int | None] = {}
        self._slots: set[str] = set()
        # By gate: the jobs that it has admitted, and the limits under which it did.
        self._reserved = defaultdict[str, set[str]](set)
        self._limits: dict[str, Limits | None] = {}

    def start_time(self, change: Change, job: Job, action: Action) -> int | None:
        """When the job's attempt may be sent. None if it may not begin now."""
        key, now = job.key, change.now
        gate = gates.find_gate(change, action.tenant, action.id)
        if gate:
            self.capacity.note_hold(action, gate.held_until, now)
        if key in self._answers:
            return self._answered(change, job, action, gate)
        if not admission.is_open(action, gate, now):
            self._ask(job, action, gate or Gate(tenant=action.tenant, id=action.id), now)
            return None
        return now if self._take_slot(job, action, now) else None

    def tend(self, gate_key: str) -> list[str]:
        """Does what is due at a gate. Returns the parked jobs that it has admitted."""
        runtime = self._runtime
        gate, starts = runtime.change(partial(self._tend, gate_key))
        if gate and gate.release_at and gate.release_at <= runtime.clock.now():
            outages.release(runtime, gate)
        self._note_answers(gate_key, starts)
        return list(starts)

    def reserve(self) -> tuple[list[str], list[str]]:
        """Has each gate answer the jobs that asked. Returns those answered, and those not."""
        asking, self._asking = self._asking, defaultdict(dict)
        deciders = [partial(self._reserve, *each) for each in asking.items()]
        answered, unanswered = list[str](), list[str]()
        for gate_key, starts in zip(asking, self._runtime.changes(deciders, asking), strict=True):
            if isinstance(starts, Exception):
                unanswered += asking[gate_key]
            else:
                self._answers |= dict.fromkeys(asking[gate_key])
                self._note_answers(gate_key, starts)
                answered += asking[gate_key]
        return answered, unanswered

    def give_back(self, begun: set[str]) -> None:
        """Frees the slots and places of the jobs that didn't begin after all."""
        for key in self._slots - begun:
            self.capacity.release(key)
        unused = {gate: keys - begun for gate, keys in self._reserved.items()}
        if deciders := [partial(_release, gate, keys) for gate, keys in unused.items() if keys]:
            self._runtime.changes(deciders)

    def _take_slot(self, job: Job, action: Action, now: int) -> bool:
        fits = self._has_time(job, action)
        if not fits and self.capacity.room(job.tenant, action.key):
            self.too_long[job.key] = action.key
            return False
        if not fits or not self.capacity.take(job, action, now):
            self.refused[job.key] = action.key
            return False
        self._slots.add(job.key)
        return True

    def _ask(self, job: Job, action: Action, gate: Gate, now: int) -> None:
        """A job that is bound to be parked needs no slot."""
        if job.parked:
            return  # It waits for its gate to be due.
        asking = self._asking[gate.key]
        asking.pop(job.key, None)
        hopeful = not gate.has_waiting and len(asking) < admission.room(action, gate, now)
        if not hopeful or self._take_slot(job, action, now):
            asking[job.key] = hopeful

    def _answered(self, change: Change, job: Job, action: Action, gate: Gate | None) -> int | None:
        start = self._answers[job.key]
        if start is None:
            self.parked_actions.add(action.key)
            if gate and gate.admit_at:
                set_expiry_timer(change, change.put(replace(job, parked=True, claim=None)))
            else:
                self.refused[job.key] = action.key  # Its action is not the one that it asked for.
            return None
        # Since the reservation, the job may have been given another action, or that other limits.
        reserved = job.key in self._reserved[action.gate_key]
        same_limits = reserved and self._limits[action.gate_key] == action.spec.limits
        may_start = same_limits and admission.may_start(action, gate, job.key)
        if may_start and self._take_slot(job, action, change.now):
            return max(start, change.now)
        if not job.parked:
            self.refused[job.key] = action.key
        elif not reserved:
            change.put(replace(job, parked=False))  # It has to ask its new action's gate.
        return None

    def _note_answers(self, gate_key: str, starts: dict[str, int]) -> None:
        self._answers |= starts
        self._reserved[gate_key].update(starts)

    def _reserve(self, gate_key: str, asking: dict[str, bool], change: Change) -> dict[str, int]:
        _, tenant, name = split_key(gate_key)
        gate, starts = gates.gate_of(change, tenant, name), dict[str, int]()
        action = change.get(Action, tenant, name)
        if action and not gate.has_waiting:
            gate = gates.with_leases_checked(change, self._runtime, action, gate)
            hopeful = [key for key, has_slot in asking.items() if has_slot]
            gate, starts = self._admit(action, gate, hopeful, change.now)
        if len(starts) < len(asking):
            gate = replace(gate, parked_at=change.now, has_waiting=True, admit_at=change.now)
            gate = admission.with_waiting(action, gate, change.now) if action else gate
        gates.save(change, gate)
        return starts

    def _tend(self, gate_key: str, change: Change) -> tuple[Gate | None, dict[str, int]]:
        gate, now = change.read(gate_key), change.now
        if not isinstance(gate, Gate) or not gate.due or gate.due.at > now:
            return None, {}
        gate, starts = gates.notify_if_still_failing(change, gate), dict[str, int]()
        if gate.probe_at and gate.probe_at <= now:
            gate = outages.probe(self._runtime, change, gate)
        if gate.admit_at and gate.admit_at <= now:
            gate, starts = self._admit_waiting(change, gate)
        if gate.due or change.exists(Action.key_of(gate.tenant, gate.id)):
            gates.save(change, gate)
        else:
            change.delete(gate.key)
        return gate, starts

    def _admit_waiting(self, change: Change, gate: Gate) -> tuple[Gate, dict[str, int]]:
        now = change.now
        # With the action gone, its jobs are let through to fail.
        action = change.get(Action, gate.tenant, gate.id) or _deleted_action(gate)
        gate = gates.with_leases_checked(change, self._runtime, action, gate)
        room = min(admission.room(action, gate, now), _MOST_ADMITTED)
        if not room and gate.has_waiting:
            return admission.with_waiting(action, gate, now), {}
        self.capacity.note_hold(action, gate.held_until, now)
        count = min(room, self.capacity.room(gate.tenant, action.key) + _SPARE_JOBS)
        jobs, more = gates.first_waiting(change, self._runtime.store, gate, max(count, 1))
        if not jobs and not more:
            return admission.with_none_waiting(gate, now), {}
        if room and jobs and not any(self._has_time(job, action) for job in jobs[:room]):
            self.too_long[gate.key] = action.key  # It stays due, for a process that has more time.
            return gate, {}
        able = [job for job in jobs[:room] if self._take_slot(job, action, now)]
        gate, starts = self._admit(action, gate, [job.key for job in able], now)
        if starts:
            gate = replace(gate, last_tenant=able[-1].tenant, parked_at=now)
        gate = admission.with_waiting(action, gate, now)
        if room and (not jobs or len(starts) < len(jobs)):
            # This process is full, or the index lags. The end of a delivery makes it due sooner.
            gate = replace(gate, admit_at=max(gate.admit_at or 0, now + admission.HORIZON))
        for job in jobs:
            self.refused.pop(job.key, None)
        return gate, starts

    def _admit(
        self, action: Action, gate: Gate, job_keys: list[str], now: int
    ) -> tuple[Gate, dict[str, int]]:
        if job_keys:
            self._limits[gate.key] = action.spec.limits
        lead = _LEAD if self._runtime.trust_period else 0
        return admission.admit(action, gate, job_keys, now, lead)


def _release(gate_key: str, job_keys: set[str], change: Change) -> None:
    """A rival may have begun one of the jobs, and then the place is that attempt's."""
    if isinstance(gate := change.read(gate_key), Gate):
        change.snapshot.fetch(placed := job_keys & gate.places.keys())
        jobs = map(change.read_if_sound, placed)
        running = {job.key for job in jobs if isinstance(job, Job) and job.deadline}
        gates.save(change, admission.release(gate, placed - running, change.now))


def _deleted_action(gate: Gate) -> Action:
    return replace(ECHO, tenant=gate.tenant, id=gate.id)
