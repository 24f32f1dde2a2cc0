"""The records that one invocation of the worker has yet to look at, or to hand back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice

from duetime.aws.queue import ExactWakeup, Message
from duetime.core.limits import FOREVER, SECOND
from duetime.core.records.base import split_key
from duetime.core.records.gates import Gate
from duetime.service.engine.flow.capacity import Capacity
from duetime.service.ports import Wakeup

# About a quarter of an hour of going round the queue. After that a key is left to the ticks.
_MOST_RETURNS = 64
# A few seconds of it, which is more than a new overflow worker takes to start.
_RETURNS_TO_FIND_A_WORKER = 3


@dataclass
class Outbox:
    later: list[Wakeup] = field(default_factory=list)
    # Keys that are due, each with the number of times that it has been put back before.
    put_back: dict[str, int] = field(default_factory=dict)
    # Those of them that also go to the overflow queue, by their `offers`.
    overflow: dict[int, list[str]] = field(default_factory=dict)


class Agenda:
    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._outbox = Outbox()
        # What is due within a second, and is worth staying for.
        self._soon: list[Wakeup] = []
        # A busy gate's time moves with each job, so only its last one is sent, at the end.
        self._gates: dict[str, Wakeup] = {}
        # By tenant and action: the jobs that wait for that action's deliveries here to end.
        self._held = defaultdict[tuple[str, str], dict[str, None]](dict)
        self._returns: dict[str, int] = {}
        self._offers: dict[str, int] = {}

    @property
    def next_at(self) -> int:
        return min((each.at for each in chain(self._soon, self._gates.values())), default=FOREVER)

    @property
    def is_worth_staying_for(self) -> bool:
        return bool(self._soon)

    def add_messages(self, messages: Iterable[Message], now: int) -> None:
        for message in messages:
            wakeups = [Wakeup(key, message.at) for key in message.keys]
            (self._soon if message.at <= now + SECOND else self._outbox.later).extend(wakeups)
            if message.returns:
                self._returns |= dict.fromkeys(message.keys, message.returns)
            if message.offers:
                self._offers |= dict.fromkeys(message.keys, message.offers)

    def add_own(self, wakeups: Iterable[Wakeup], now: int) -> None:
        """The wake-ups that this worker's own writes have made."""
        for wakeup in wakeups:
            self._gates.pop(wakeup.key, None)
            if wakeup.at <= (now + SECOND if isinstance(wakeup, ExactWakeup) else now):
                self._soon.append(wakeup)
            elif wakeup.key.startswith(Gate.kind):
                self._gates[wakeup.key] = wakeup
            else:
                self._outbox.later.append(wakeup)

    def take_due(self, now: int) -> list[str]:
        keys = self._take_with_room()
        keys += (key for key, at in chain(self._soon, self._gates.values()) if at <= now)
        self._soon = [wakeup for wakeup in self._soon if wakeup.at > now]
        self._gates = {key: wakeup for key, wakeup in self._gates.items() if wakeup.at > now}
        return [*dict.fromkeys(keys)]

    def hold(self, refused: Mapping[str, str]) -> None:
        """Keeps the jobs that a delivery's end will make room for, and hands back the rest."""
        for key, action in refused.items():
            if self._is_delivering(action):
                self._held[split_key(key).tenant, action][key] = None
            else:
                self.put_back([key], overflow=True)
        for tenant, action in [*self._held]:
            if not self._is_delivering(action):
                self.put_back(self._held.pop((tenant, action)))

    def put_back(self, keys: Iterable[str], overflow: bool = False) -> None:
        for key in keys:
            if (returns := self._returns.get(key, 0)) < _MOST_RETURNS:
                self._outbox.put_back[key] = returns
            # The lease's holder may have taken a first offer from under a free overflow worker.
            offers = self._offers.pop(key, 0)
            if overflow and (not returns or offers == 1):
                self._outbox.overflow.setdefault(offers + 1, []).append(key)

    def found_no_worker(self, key: str) -> bool:
        return self._offers.get(key) == 2 or self._returns.get(key, 0) >= _RETURNS_TO_FIND_A_WORKER

    def note_looked_at(self, keys: Iterable[str]) -> None:
        """The backoff of those that went ahead starts again."""
        for key in keys:
            self._returns.pop(key, None)
            self._offers.pop(key, None)

    def release_all(self) -> None:
        """For a worker that will begin nothing more."""
        self._outbox.later += self._gates.values()
        self._gates = {}
        while self._held:
            self.put_back(self._held.popitem()[1])

    def take_outbox(self) -> Outbox | None:
        outbox, self._outbox = self._outbox, Outbox()
        return outbox if outbox.later or outbox.put_back else None

    def _take_with_room(self) -> list[str]:
        keys: list[str] = []
        taken = defaultdict[str, int](int)
        for (tenant, action), held in self._held.items():
            room = self._capacity.room(tenant, action, len(keys)) - taken[action]
            for key in [*islice(held, max(room, 0))]:
                del held[key]
                keys.append(key)
                taken[action] += 1
        return keys

    def _is_delivering(self, action: str) -> bool:
        load = self._capacity.loads.get(action)
        return bool(load and load.under_way)
