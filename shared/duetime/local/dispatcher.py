"""The loop that drives the engine: store what has finished, begin what is due, sleep."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from duetime.core.errors import Unavailable
from duetime.core.limits import FOREVER, SECOND
from duetime.local.slots import SLOTS, Slots
from duetime.local.sqlite import SqliteStore
from duetime.local.timer import Timer
from duetime.service.delivery import Delivery
from duetime.service.engine.engine import Engine, Result, is_open

log = logging.getLogger("duetime")

_PURGE_BATCH = 200
_PURGE_INTERVAL = 10 * SECOND
_AFTER_FAILURE_SECONDS = 0.5
_GATHER_SECONDS = 0.005


class Dispatcher:
    def __init__(self, engine: Engine, store: SqliteStore, timer: Timer) -> None:
        self.in_flight: set[asyncio.Task[None]] = set()
        self._engine = engine
        self._store = store
        self._timer = timer
        self._clock = engine.runtime.clock
        self._slots = Slots()
        self._finished: list[tuple[str, Result]] = []
        self._purge_at = 0
        self._stopping = False

    async def run(self) -> None:
        """Until `stop`, and then until all that is in flight has been stored."""
        while not self._stopping or self._slots.used:
            try:
                self.turn()
            except Exception as error:
                cause = None if isinstance(error, Unavailable) else error
                log.error("the dispatcher is waiting: %s", error, exc_info=cause)
                if self._stopping and not self.in_flight:
                    return
                await asyncio.sleep(_AFTER_FAILURE_SECONDS)
            await self._timer.sleep(self.next_turn())

    def stop(self) -> None:
        self._stopping = True
        self._timer.ring()

    def next_turn(self) -> int:
        """A lane that is due but has no room waits for an outcome, which rings the timer."""
        now = self._clock.now()
        if next(self._ready_lanes(now), None):
            return now
        return min((at for at in self._timer.heads.values() if at > now), default=FOREVER)

    def turn(self) -> None:
        """One group commit. Deliveries leave only once their attempts are on disk."""
        finished = self._finished
        begun: dict[str, list[Delivery]] = {}
        freed = Counter(lane for lane, _ in finished)
        for lane, number in freed.items():
            self._slots.free(lane, number)
        try:
            with self._store.together():
                self._timer.refresh()
                if finished and self._engine.finish([result for _, result in finished]):
                    raise Unavailable("outcomes could not be stored")
                self._begin(begun)
        except Exception:
            # Nothing was stored, so the slots and the timer go back to how the store has it.
            for lane, number in freed.items():
                self._slots.take(lane, number)
            for lane, deliveries in begun.items():
                self._slots.free(lane, len(deliveries))
            self._timer.forget()
            raise
        self._finished = []
        for lane, deliveries in begun.items():
            self.in_flight.update(asyncio.create_task(self._deliver(lane, d)) for d in deliveries)
        self._timer.beat()
        self._purge()

    def _begin(self, begun: dict[str, list[Delivery]]) -> None:
        now, heads = self._clock.now(), self._timer.heads
        for lane, room in islice(self._ready_lanes(now), SLOTS):
            entries = self._store.due(lane, FOREVER, None, room + 1)
            keys = [entry.key for entry in entries[:room] if entry.sort <= now]
            if len(entries) > len(keys):
                heads[lane] = entries[len(keys)].sort
            else:
                del heads[lane]
            begun[lane], unseen = self._engine.begin(keys)
            self._slots.take(lane, len(begun[lane]))
            if unseen:
                raise Unavailable("attempts could not be begun")

    def _ready_lanes(self, now: int) -> Iterator[tuple[str, int]]:
        """The lanes that are due, longest waiting first, each with the room that it has by then."""
        heads = self._timer.heads
        for lane in sorted(
            [lane for lane, at in heads.items() if at <= now], key=heads.__getitem__
        ):
            if self._stopping or self._slots.used == SLOTS:
                return
            if is_open(self._engine.runtime.settings, lane) and (room := self._slots.room(lane)):
                yield lane, room

    async def _deliver(self, lane: str, delivery: Delivery) -> None:
        outcome = await self._engine.deliver(delivery)
        self._finished.append((lane, (delivery, outcome)))
        self.in_flight.discard(asyncio.current_task())
        # A commit costs much the same for one outcome as for many, so a burst's are gathered.
        if len(self._finished) * 2 >= self._slots.used:
            self._timer.ring()
        elif len(self._finished) == 1:
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._timer.ring)

    def _purge(self) -> None:
        now = self._clock.now()
        if not now < self._purge_at <= now + _PURGE_INTERVAL:
            more = self._store.purge(now, _PURGE_BATCH) == _PURGE_BATCH
            self._purge_at = now if more else now + _PURGE_INTERVAL
