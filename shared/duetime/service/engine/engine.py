"""The engine's three steps, each over a batch: begin, deliver, finish."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import ceil

from msgspec.structs import replace

from duetime.core.errors import TRANSIENT, Unavailable
from duetime.core.limits import MINUTE
from duetime.core.records import lanes
from duetime.core.records.accounts import Erasure, Plan, Tenant
from duetime.core.records.actions import Action
from duetime.core.records.base import Known
from duetime.core.records.documents import BlobTombstone
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import ExpiryTimer, Job
from duetime.core.records.ledger import RollUp
from duetime.core.records.schedules import Schedule
from duetime.core.rules import admission
from duetime.core.rules.attempts import Outcome
from duetime.service import documents, totals
from duetime.service.change import Change, Snapshot
from duetime.service.delivery import Delivery, raised
from duetime.service.engine import outcomes, starting
from duetime.service.engine.due_index import set_aside
from duetime.service.engine.flow.admitting import Admitter, HasTime, always
from duetime.service.engine.flow.capacity import Capacity
from duetime.service.engine.maintenance import tenant_erasure
from duetime.service.engine.prefetch import prefetch
from duetime.service.lookups import is_deleted
from duetime.service.ports import Sender
from duetime.service.runtime import Decider, Runtime

log = logging.getLogger("duetime")
Result = tuple[Delivery, Outcome]

# A time-out that is noticed later than this shows that the process was suspended or stalled.
_HELD_UP_SECONDS = 0.25
# What an attempt depends on, though its commit doesn't write it.
_READ_ONLY = tuple(f"{each.kind}/" for each in (Action, Plan, Tenant))
# Background work, by the kind of record that stands for it.
_CHORES = {Erasure.kind: tenant_erasure.take_step, RollUp.kind: totals.roll_up}


@dataclass
class Begun:
    admitter: Admitter
    deliveries: list[Delivery] = field(default_factory=list)
    # The keys that the store was unavailable for.
    unseen: list[str] = field(default_factory=list)
    # What the deliveries were decided from.
    snapshots: set[Snapshot] = field(default_factory=set)


class Engine:
    def __init__(
        self, runtime: Runtime, targets: Mapping[str, Sender], capacity: Capacity | None = None
    ) -> None:
        """`targets` has a sender for each type. One under an action's key overrides its type's."""
        self.runtime = runtime
        self.targets = targets
        self.capacity = capacity or Capacity()

    def begin(self, keys: Sequence[str], has_time: HasTime = always) -> Begun:
        """Looks at each record, and does what is due. A key with nothing due is harmless."""
        started = self.runtime.clock.monotonic()
        begun = Begun(Admitter(self.runtime, self.capacity, has_time))
        ordinary = []
        for key in keys:
            if (kind := key.partition("/")[0]) == Gate.kind or kind in _CHORES:
                self._process(self._tend(kind, key, begun), begun)
            else:
                ordinary.append(key)
        self._process(ordinary, begun)
        answered, unanswered = begun.admitter.reserve()
        self._process(answered, begun)
        begun.unseen += unanswered
        begun.admitter.give_back({delivery.job.key for delivery in begun.deliveries})
        if 0 < self.runtime.trust_period <= self.runtime.clock.monotonic() - started:
            self._withdraw_if_outdated(begun)
        begun.snapshots.clear()  # They hold every record that was read, payloads too.
        return begun

    async def deliver(self, delivery: Delivery) -> Outcome:
        action, targets, loop = delivery.action, self.targets, asyncio.get_running_loop()
        if action.spec.rate:
            await self._wait_for_start(delivery, action.spec.rate)
        seconds = delivery.timeout_seconds
        limit = asyncio.timeout(None)
        timer = loop.call_later(seconds, _time_out, limit, loop.time() + seconds, seconds)
        try:
            async with limit:
                return await (targets.get(action.key) or targets[action.spec.target.type])(delivery)
        except TimeoutError:
            return Outcome(f"no answer within {seconds:g} s", kind="timeout")
        except Exception as error:
            return raised(error, delivery)
        finally:
            timer.cancel()

    def finish(self, results: Sequence[Result]) -> list[Result]:
        """Stores outcomes. Gives back those that could not be stored yet."""
        known: Known = {}
        by_action = defaultdict[str, list[Result]](list)
        for result in results:
            delivery, outcome = result
            self.capacity.release(delivery.job.key, outcome)
            known |= delivery.known
            by_action[delivery.action.gate_key].append(result)
        # The gates come first, so that a throttle holds the action before its jobs are due again.
        at_gates = [partial(outcomes.record_at_gate, each) for each in by_action.values()]
        errors = self.runtime.changes(at_gates, by_action)
        # An outcome waits for its gate, where its place would otherwise stay taken.
        unsaved, ready = list[Result](), list[Result]()
        for each, error in zip(by_action.values(), errors, strict=True):
            (unsaved if isinstance(error, TRANSIENT) else ready).extend(each)

        deciders = [partial(outcomes.record_answer, *result) for result in ready]
        for result, error in zip(ready, self.runtime.changes(deciders, known=known), strict=True):
            if isinstance(error, TRANSIENT):
                unsaved.append(result)
            elif error:
                log.error("could not finish %s", result[0].job.key, exc_info=error)
        return unsaved

    def recover(self) -> None:
        """For a sole dispatcher at its start: whatever was being delivered has been cut short."""
        for keys in self.runtime.due_keys(lanes.RUNNING):
            self.runtime.changes([partial(outcomes.recover, key) for key in keys], keys)

    def _process(self, keys: Sequence[str], begun: Begun) -> None:
        first = [partial(prefetch, keys)] if self.runtime.trust_period else []
        deciders: list[Decider[Delivery | None]] = [*first]
        deciders += (partial(_begin, key, begun) for key in keys)
        results = self.runtime.changes(deciders, keys)[len(first) :]
        for key, result in zip(keys, results, strict=True):
            if isinstance(result, Exception):
                self._note_failure(key, result, begun)
            elif result:
                begun.deliveries.append(result)

    def _tend(self, kind: str, key: str, begun: Begun) -> list[str]:
        """Gates and chores make commits of their own. Returns the jobs that a gate has admitted."""
        try:
            if kind == Gate.kind:
                return begun.admitter.tend(key)
            _CHORES[kind](self.runtime, key)
        except Exception as error:
            self._note_failure(key, error, begun)
        return []

    def _note_failure(self, key: str, error: Exception, begun: Begun) -> None:
        if isinstance(error, TRANSIENT):
            begun.unseen.append(key)
        else:
            set_aside(self.runtime, key, error)

    def _withdraw_if_outdated(self, begun: Begun) -> None:
        """Beginning took so long that an edit may have been acknowledged since it was read."""
        read = {
            (key, version)
            for snapshot in begun.snapshots
            for key, (version, _) in snapshot.known.items()
            if key.startswith(_READ_ONLY)
        }
        try:
            stored = self.runtime.read(key for key, _ in read).snapshot
            outdated = any(stored.version(key) != version for key, version in read)
        except Unavailable:
            outdated = True
        if outdated:
            unsent = Outcome("its action or plan was edited", retry_after=1, kind="unsent")
            self.finish([(delivery, unsent) for delivery in begun.deliveries])
            begun.deliveries = []

    async def _wait_for_start(self, delivery: Delivery, rate: str) -> None:
        clock, load = self.runtime.clock, self.capacity.loads[delivery.action.key]
        await clock.sleep_until(started_at := delivery.job.attempts[-1].started_at)
        start = max(started_at, clock.now())
        load.last_send = admission.paced(rate, min(load.last_send, start + MINUTE), start)
        await clock.sleep_until(min(ceil(load.last_send), start + admission.HORIZON * 4))


def process_due(key: str, change: Change, admitter: Admitter) -> Delivery | None:
    record = change.read(key)
    if not record or not (due := record.due) or due.at > change.now:
        return None
    match record:
        case Job() | Schedule() if is_deleted(change, record.tenant):
            tenant_erasure.erase(key, change)
        case Job(status="pending") if not record.incarnation or change.settings.schedules_enabled:
            return starting.start(change, record, admitter)
        case Job(status="pending", parked=True):
            # Schedules are turned off, so it must not stay in the way of the gate's other jobs.
            change.put(replace(record, parked=False))
        case Job(status="running"):
            outcomes.deadline_passed(change, record, key in admitter.capacity.in_flight)
        case Schedule() if change.settings.schedules_enabled:
            job = starting.fire(change, record)
            return starting.start(change, job, admitter) if job else None
        case ExpiryTimer():
            # A timer is never called off, so its job may have started, moved or gone since.
            change.delete(key)
            if (job := change.get(Job, record.tenant, record.id)) and job.status == "pending":
                starting.skip_if_expired(change, job)
        case BlobTombstone():
            documents.remove(change, record)
    return None


def _begin(key: str, begun: Begun, change: Change) -> Delivery | None:
    if delivery := process_due(key, change, begun.admitter):
        change.remember_in(delivery.known, delivery.changed_by_its_end)
        begun.snapshots.add(change.snapshot)
    return delivery


def _time_out(limit: asyncio.Timeout, due: float, seconds: float) -> None:
    """If the process was suspended, the answer may be there unread, so it gets more time."""
    now = asyncio.get_running_loop().time()
    limit.reschedule(now + (min(seconds, 10) if now - due > _HELD_UP_SECONDS else 0.01))
