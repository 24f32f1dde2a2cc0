"""How many deliveries one process may have under way: in all, and for each action.

Nothing here is stored. The limits that all processes share are the gate's.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from duetime.core.limits import (
    CRASHES_BEFORE_SUSPICION,
    MAX_CONCURRENCY,
    MAX_CRASHES,
    MINUTE,
    SECOND,
)
from duetime.core.records.actions import Action
from duetime.core.records.jobs import Job
from duetime.core.rules.attempts import Outcome

# What an action with no `concurrency` starts with.
FIRST_LIMIT = 64
_MOST_BYTES = 128 * 1024 * 1024
_FORGOTTEN_AFTER = MINUTE
# How long one action's suspect jobs run before another's join them.
_QUARANTINE = 5 * SECOND


@dataclass(slots=True)
class Load:
    """One action's deliveries, and how many at once its target has shown that it can take."""

    action: Action
    first_limit: int
    limit: float
    # Above this limit the target has throttled before, so the limit grows slowly.
    threshold: float = MAX_CONCURRENCY
    under_way: int = 0
    # The most that were under way since there were none.
    peak: int = 0
    answers_well: bool = False
    used_at: int = 0
    last_send: float = 0
    may_be_edited: bool = False
    # The end of the last hold that this process has seen at the action's gate.
    hold_seen: int = 0

    def learn(self, outcome: Outcome) -> None:
        """Each good answer adds one to the limit, and each sign of overload takes one away."""
        if not outcome.error:
            self.answers_well = True
            # A limit that is far from being used has not been tested, so it doesn't grow.
            if self.limit < max(2 * self.peak, self.first_limit):
                self.limit += 1 if self.limit < self.threshold else 1 / self.limit
                self.limit = min(self.limit, self.action.spec.concurrency or MAX_CONCURRENCY)
        elif outcome.kind == "throttled":
            self.limit = self.threshold = max(min(self.limit, self.peak) - 1, 1)
        elif outcome.kind == "timeout" or outcome.http_status == 503:
            self.answers_well = False
            self.limit = max(self.limit - 1, 1)


class _Slot(NamedTuple):
    tenant: str
    load: Load
    size: int


class Capacity:
    """Targets that hang can't take it all.

    Half is open to any action, and a further quarter to those that answer well or have nothing
    under way. The last quarter is kept for tenants that have nothing under way.
    """

    def __init__(self, most: int = 512, first_limit: int = FIRST_LIMIT) -> None:
        self.in_flight: dict[str, _Slot] = {}
        self.loads: dict[str, Load] = {}
        self._most = most
        self._first_limit = first_limit
        self._bytes = 0
        self._by_tenant = Counter[str]()
        self._suspects: dict[str, Job] = {}
        self._quarantine = "", 0
        self._tidied_at = 0

    def room(self, tenant: str, action_key: str, planned: int = 0) -> int:
        """How many more may start, once `planned` others have."""
        load, most = self.loads.get(action_key), self._most
        own = (
            max(int(load.limit) - load.under_way, load.may_be_edited) if load else self._first_limit
        )
        if own < 1:
            return 0
        used = len(self.in_flight) + planned
        free = most - max(used, self._bytes * most // _MOST_BYTES)
        if (open_to_it := free - most // (4 if load and load.answers_well else 2)) > 0:
            return min(own, open_to_it)
        if not self._by_tenant[tenant]:
            return int(used < most)
        return int(free > most // 4 and not (load and load.under_way))

    def take(self, job: Job, action: Action, now: int) -> bool:
        """Takes a slot for the job if there is room. Asking again for the same job is harmless."""
        if (key := job.key) in self.in_flight:
            self.release(key)
        load = self._load_of(action, now)
        if not self.room(job.tenant, action.key):
            return False
        if job.crashes >= CRASHES_BEFORE_SUSPICION and not self._isolate(job, action, now):
            return False
        self.in_flight[key] = _Slot(job.tenant, load, 0)
        self._by_tenant[job.tenant] += 1
        load.under_way += 1
        load.peak, load.used_at = max(load.peak, load.under_way), now
        return True

    def note_hold(self, action: Action, held_until: int, now: int) -> None:
        """If only other processes have been throttled, this one grows again from what it uses."""
        if held_until < now - _FORGOTTEN_AFTER or action.spec.concurrency:
            return
        load = self._load_of(action, now)
        if load.hold_seen != held_until and load.threshold == MAX_CONCURRENCY:
            load.limit = min(load.limit, max(load.peak, 1))
        load.hold_seen, load.used_at = held_until, now

    def weigh(self, job_key: str, size: int) -> None:
        """Counts a large payload against the bytes that may be in flight."""
        self.in_flight[job_key] = self.in_flight[job_key]._replace(size=size)
        self._bytes += size

    def release(self, job_key: str, outcome: Outcome | None = None) -> None:
        if not (slot := self.in_flight.pop(job_key, None)):
            return
        tenant, load, size = slot
        if outcome:
            load.learn(outcome)
        self._bytes -= size
        self._by_tenant[tenant] -= 1
        self._suspects.pop(job_key, None)
        load.under_way -= 1
        if not load.under_way:
            load.peak = 0

    def look_for_edits(self) -> None:
        """A full action gets room for one job, so that a higher `concurrency` is noticed."""
        for slot in self.in_flight.values():
            slot.load.may_be_edited = True

    def _load_of(self, action: Action, now: int) -> Load:
        if abs(now - self._tidied_at) > _FORGOTTEN_AFTER:
            self._forget_idle(now)
        limit = action.spec.concurrency or self._first_limit
        if not (load := self.loads.get(action.key)):
            load = self.loads[action.key] = Load(action, self._first_limit, limit)
        elif load.action is not action:
            if load.action.spec != action.spec:
                load.limit, load.threshold = limit, MAX_CONCURRENCY
            load.action = action
        load.may_be_edited = False
        return load

    def _forget_idle(self, now: int) -> None:
        self._tidied_at, self._by_tenant = now, +self._by_tenant
        self.loads = {
            key: load
            for key, load in self.loads.items()
            if load.under_way or now - load.used_at < _FORGOTTEN_AFTER
        }

    def _isolate(self, job: Job, action: Action, now: int) -> bool:
        """Jobs that were under way in repeated crashes start an action at a time.

        A job that one more crash would fail runs with no other such job, so only a culprit fails.
        """
        others = self._suspects.values()
        if job.crashes >= MAX_CRASHES - 1:
            if any(other.crashes >= MAX_CRASHES - 1 for other in others):
                return False
        elif self._quarantine[0] != action.key:
            if others and 0 <= now - self._quarantine[1] < _QUARANTINE:
                return False
            self._quarantine = action.key, now
        self._suspects[job.key] = job
        return True
