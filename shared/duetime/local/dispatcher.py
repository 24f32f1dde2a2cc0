"""The loop that drives the engine: store what has finished, begin what is due, sleep."""

import asyncio
import logging
from contextlib import suppress

from duetime.core.errors import Unavailable
from duetime.core.limits import FOREVER
from duetime.core.records import lanes
from duetime.core.rules.attempts import Outcome
from duetime.local.clock_watch import ClockWatch
from duetime.local.housekeeping import Housekeeping
from duetime.local.sqlite import SqliteStore
from duetime.local.timer import Timer
from duetime.service.delivery import Delivery
from duetime.service.engine.due_index import is_open
from duetime.service.engine.engine import Engine, Result

log = logging.getLogger("duetime")

# The most records that one cycle looks at, and the least that a tenant gets of them.
_BATCH = 256
_LEAST_SHARE = 4
_AFTER_FAILURE_SECONDS = 0.5
_GATHER_SECONDS = 0.005
# The passes of the event loop that it takes for deliveries to leave, and for answers to be read.
_PASSES_BETWEEN_CYCLES = 4


class Dispatcher:
    def __init__(self, engine: Engine, store: SqliteStore, timer: Timer, watch: ClockWatch) -> None:
        self.in_flight: dict[asyncio.Task[None], Delivery] = {}
        self._engine = engine
        self._store = store
        self._timer = timer
        self._watch = watch
        self._housekeeping = Housekeeping(engine.runtime, store, watch)
        self._clock = engine.runtime.clock
        self._finished: list[Result] = []
        # The actions whose jobs were parked in the last cycle. Parking needs no capacity.
        self._parking: set[str] = set()
        self._has_more = False

    async def run(self) -> None:
        """Until `stop`, and then until all that is in flight has been stored."""
        complaint = None
        try:
            while not self._timer.stopping or self.in_flight or self._finished:
                try:
                    self.cycle()
                    complaint = None
                except Exception as error:
                    if complaint != (complaint := str(error)):
                        cause = None if isinstance(error, Unavailable) else error
                        log.error("the dispatcher is waiting: %s", error, exc_info=cause)
                    if self._timer.stopping and not self.in_flight:
                        return
                    await asyncio.sleep(_AFTER_FAILURE_SECONDS)
                for _ in range(_PASSES_BETWEEN_CYCLES if self.in_flight else 0):
                    await asyncio.sleep(0)
                await self._timer.sleep(self.next_cycle())
        except asyncio.CancelledError:
            self._hand_back()
            raise

    def stop(self) -> None:
        self._timer.stopping = True
        self._timer.ring()

    def next_cycle(self) -> int:
        """A lane that is due but has no room waits for an outcome, which rings the timer."""
        now = self._clock.now()
        if wait := self._watch.wait_left():
            return now + wait
        more = self._has_more or self._timer.scanning or self._housekeeping.has_more
        return now if more else self._timer.lanes.next_at

    def cycle(self) -> None:
        """One group commit. Deliveries leave only once their attempts are on disk."""
        if self._watch.wait_left():
            return
        try:
            self._commit_and_deliver()
            self._timer.beat()
        except Unavailable:
            self._housekeeping.run()  # On a full disk, this is what makes room.
            raise
        with suppress(Unavailable):
            self._housekeeping.run()

    def _commit_and_deliver(self) -> None:
        deliveries: list[Delivery] = []
        self._has_more = False
        try:
            with self._store.together(urgent=True):
                self._timer.refresh()
                if self._finished and self._engine.finish(self._finished):
                    raise Unavailable("outcomes could not be stored")
                self._begin(deliveries)
        except Exception:
            # Nothing was stored, so the slots and the lanes go back to how the store has it.
            for delivery in deliveries:
                self._engine.capacity.release(delivery.job.key)
            self._timer.rescan()
            raise
        self._finished = []
        self.in_flight |= {asyncio.create_task(self._deliver(each)): each for each in deliveries}

    def _begin(self, deliveries: list[Delivery]) -> None:
        due_lanes = self._timer.lanes
        due_lanes.advance(self._clock.now())
        if self._timer.actions_may_have_changed:
            self._timer.actions_may_have_changed = False
            self._engine.capacity.look_for_edits()
        if self._timer.stopping or not (due := self._take_due()):
            return
        # With the write lock held, no other process can edit what an attempt is begun under.
        self._store.lock()
        begun = self._engine.begin(list(due))
        deliveries += begun.deliveries
        if begun.unseen:
            raise Unavailable(f"attempts could not be begun: {self._store.last_error}")
        refused = begun.admitter.refused.keys() & due.keys()
        for lane in {due[key] for key in refused}:
            due_lanes.send_to_back(lane)
        self._parking = begun.admitter.parked_actions
        self._has_more = len(refused) < len(due) and bool(due_lanes.ready)

    def _take_due(self) -> dict[str, str]:
        """Keys that are due, with their lanes. Tenants alternate, and so do a tenant's lanes."""
        ready = self._timer.lanes.ready
        share = max(_BATCH // (len(ready) or 1), _LEAST_SHARE)
        due: dict[str, str] = {}
        for own in list(ready.values()):
            until = min(len(due) + share, _BATCH)
            each = max(share // len(own), _LEAST_SHARE)
            for lane in list(own):
                if room := min(self._room(lane, len(due)), each, until - len(due)):
                    due |= dict.fromkeys(self._take_from(lane, room), lane)
            if len(due) == _BATCH:
                break
        return due

    def _room(self, lane: str, planned: int) -> int:
        tenant, action_key = lanes.parse(lane)
        if not action_key or action_key in self._parking:
            return _BATCH
        return self._engine.capacity.room(tenant, action_key, planned)

    def _take_from(self, lane: str, room: int) -> list[str]:
        now, due_lanes = self._clock.now(), self._timer.lanes
        if not is_open(self._engine.runtime.settings, lane):
            due_lanes.emptied(lane, FOREVER)
            return []
        lag = now - self._housekeeping.expiry_time() if lane == lanes.CHORES else 0
        entries = self._store.due(lane, FOREVER, None, room + 1)
        keys = [entry.key for entry in entries[:room] if entry.sort + lag <= now]
        next_at = entries[len(keys)].sort + lag if len(entries) > len(keys) else FOREVER
        if next_at <= now:
            due_lanes.send_to_back(lane)
        else:
            due_lanes.emptied(lane, next_at)
        return keys

    async def _deliver(self, delivery: Delivery) -> None:
        outcome = await self._engine.deliver(delivery)
        self._finished.append((delivery, outcome))
        if task := asyncio.current_task():
            del self.in_flight[task]
        # A commit costs much the same for one outcome as for many, so a burst's are gathered.
        if len(self._finished) >= min(len(self.in_flight), _BATCH):
            self._timer.ring()
        elif len(self._finished) == 1:
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._timer.ring)

    def _hand_back(self) -> None:
        """A stop has cut deliveries short. That is no crash, and is not held against their jobs."""
        cut_short = Outcome("Duetime was stopped", kind="interrupted")
        results = [*self._finished, *((each, cut_short) for each in self.in_flight.values())]
        for task in self.in_flight:
            task.cancel()
        with suppress(Unavailable), self._store.together(urgent=True):
            self._engine.finish(results)
