"""The engine's three steps, each over a batch: begin, deliver, finish."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from duetime.core.errors import Contended, Unavailable
from duetime.core.limits import FOREVER, MINUTE
from duetime.core.records import lanes
from duetime.core.records.base import Known
from duetime.core.records.documents import BlobTombstone
from duetime.core.records.jobs import Job
from duetime.core.records.schedules import Schedule
from duetime.core.rules.attempts import Outcome
from duetime.core.settings import Settings
from duetime.service import documents
from duetime.service.change import Change
from duetime.service.delivery import Delivery
from duetime.service.engine import outcomes, starting
from duetime.service.ports import Sender
from duetime.service.runtime import Runtime

log = logging.getLogger("duetime")
Result = tuple[Delivery, Outcome]

SET_ASIDE = MINUTE


class Begun(NamedTuple):
    deliveries: list[Delivery]
    # The keys that the store was unavailable for.
    unseen: list[str]


class Engine:
    def __init__(self, runtime: Runtime, targets: Mapping[str, Sender]) -> None:
        """`targets` are by type. One under an action's key stands in for that action's own."""
        self.runtime = runtime
        self.targets = targets

    def begin(self, keys: Sequence[str]) -> Begun:
        """Looks at each record, and does what is due. A key with nothing due is harmless."""
        begun = Begun([], [])
        looks = self.runtime.changes([partial(_begin, key) for key in keys], keys)
        for key, result in zip(keys, looks, strict=True):
            if isinstance(result, Unavailable):
                begun.unseen.append(key)
            elif isinstance(result, Exception):
                set_aside(self.runtime, key, result)
            elif result:
                begun.deliveries.append(result)
        return begun

    async def deliver(self, delivery: Delivery) -> Outcome:
        try:
            async with asyncio.timeout(delivery.timeout_seconds):
                action, targets = delivery.action, self.targets
                target = targets.get(action.key) or targets[action.spec.target.type]
                return await target(delivery)
        except TimeoutError:
            return Outcome(f"no answer within {delivery.timeout_seconds:g} s", kind="timeout")
        except Exception as error:
            # Its text can hold a URL or a payload, so only its type is told.
            log.error("%s in the delivery of %s", type(error).__name__, delivery.job.id)
            return Outcome(f"the delivery raised {type(error).__name__}")

    def finish(self, results: Sequence[Result]) -> list[Result]:
        """Stores outcomes. Gives back those that the store was unavailable for."""
        known: Known = {}
        for delivery, _ in results:
            known |= delivery.known
        deciders = [partial(_record_answer, result) for result in results]
        unsaved = []
        for result, error in zip(results, self.runtime.changes(deciders, known=known), strict=True):
            if isinstance(error, Unavailable | Contended):
                unsaved.append(result)
            elif error:
                log.error("could not finish %s", result[0].job.key, exc_info=error)
        return unsaved

    def recover(self) -> None:
        """For a sole dispatcher at its start: whatever was being delivered has been cut short."""
        store = self.runtime.store
        for lane in store.lanes(lanes.RUNNING):
            entries = store.due(lane, FOREVER, None, 1000)
            while entries:
                keys = [entry.key for entry in entries]
                entries = store.due(lane, FOREVER, entries[-1], 1000)
                self.runtime.changes([partial(outcomes.recover, key) for key in keys], keys)


def is_open(settings: Settings, lane: str) -> bool:
    return settings.schedules_enabled or not lane.startswith(lanes.SCHEDULES)


def set_aside(runtime: Runtime, key: str, error: Exception) -> None:
    """Moves a record that can't be dealt with out of the way, to be tried again later."""
    log.error("set %s aside for a minute", key, exc_info=error)
    try:
        runtime.store.postpone(key, runtime.clock.now() + SET_ASIDE)
    except Unavailable:
        log.warning("could not set %s aside", key)


def process_due(key: str, change: Change) -> Delivery | None:
    record = change.read(key)
    if not record or not (due := record.due) or due.at > change.now:
        return None
    if not is_open(change.settings, due.lane):
        return None
    match record:
        case Job(status="pending"):
            return starting.start(change, record)
        case Job():
            outcomes.deadline_passed(change, record)
        case Schedule() if job := starting.fire(change, record):
            return starting.start(change, job)
        case BlobTombstone():
            documents.remove(change, record)
    return None


def _begin(key: str, change: Change) -> Delivery | None:
    if delivery := process_due(key, change):
        change.remember_in(delivery.known, delivery.changed_by_its_end)
    return delivery


def _record_answer(result: Result, change: Change) -> None:
    outcomes.record_answer(change, *result)
