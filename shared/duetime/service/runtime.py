"""An installation's ports and settings, and the one way in which anything is changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from random import uniform
from typing import TypeVar

from duetime.core.errors import Contended, DuetimeError, Unavailable
from duetime.core.limits import FOREVER, SECOND
from duetime.core.models.text import Text
from duetime.core.records.base import Known
from duetime.core.settings import Settings
from duetime.service.change import Change, Snapshot
from duetime.service.ports import Clock, IndexEntry, Store, Wakeups, Write, Written

T = TypeVar("T")
Decider = Callable[[Change], T]

_MAX_ROUNDS = 40


@dataclass
class Runtime:
    store: Store
    wakeups: Wakeups
    settings: Settings
    clock: Clock = field(default_factory=Clock)
    # Whether the operator's actions may reach private addresses: on one machine, or in a VPC.
    private_targets: bool = False
    # The ARNs that the stack has granted. None where the user's own credentials decide.
    target_arns: frozenset[str] | None = None
    # How long a worker may act on an action or plan that it has read. 0 where a lock protects it.
    trust_period: int = 0
    # The longest from a change's decision until the store's lists show it.
    index_lag: int = 10 * SECOND
    # Whether attempts begin without a write to any index: see `deferral`.
    defers_indexing: bool = False
    # The time by which records expire, where that must not follow a jump of the clock.
    settled_time: Callable[[], int] | None = None
    # The Prometheus text, in a server that counts what it does.
    metrics: Callable[[], Text] | None = None
    _last_serial: int = 0

    def wait_for_readers(self) -> None:
        """After an edit of an action or plan: until no attempt can begin under the old one."""
        if self.trust_period:
            self.clock.outwait(self.trust_period)

    def read(self, keys: Iterable[str] = ()) -> Change:
        """A change that is never committed."""
        snapshot, now = Snapshot(self.store, self._settled_time()), self.clock.now()
        snapshot.fetch(keys)
        return Change(snapshot, now, self.settings, self._serials(now))

    def due_keys(self, prefix: str, after: int = 0) -> Iterator[list[str]]:
        """The keys in the lanes with this prefix that are due after a time, a batch at a time."""
        for lane in self.store.lanes(prefix):
            last = IndexEntry(after, "")
            while entries := self.store.due(lane, FOREVER, last, 1000):
                yield [entry.key for entry in entries]
                last = entries[-1]

    def change(self, decide: Decider[T]) -> T:
        (result,) = self.changes([decide])
        if isinstance(result, Exception):
            raise result
        return result

    def changes(
        self, deciders: Sequence[Decider[T]], keys: Iterable[str] = (), known: Known | None = None
    ) -> list[T | Exception]:
        """Commits each decider's change on its own. One that loses a race is decided again.

        `keys` are fetched together beforehand. `known` stands in for reads in the first round.
        """
        results: dict[int, T | Exception] = {}
        undecided = dict(enumerate(deciders))
        for lost in range(_MAX_ROUNDS):
            snapshot = Snapshot(self.store, self._settled_time(), None if lost else known)
            try:
                snapshot.fetch(() if lost else keys)
                decided = self._round(undecided, snapshot, fresh=bool(lost or not known))
                # Records are read one by one, so a rival's commit can make them look at odds.
                results |= {i: r for i, r in decided.items() if lost or not _surprising(r)}
            except Unavailable as outage:
                results |= dict.fromkeys(undecided, outage)
            if len(results) == len(deciders):
                break
            undecided = {i: decide for i, decide in undecided.items() if i not in results}
            self.clock.sleep(uniform(0, 5 * lost))
        return [results[i] if i in results else _contended() for i in range(len(deciders))]

    def _round(
        self, deciders: dict[int, Decider[T]], snapshot: Snapshot, fresh: bool
    ) -> dict[int, T | Exception]:
        now = self.clock.now()
        serials = self._serials(now)
        results: dict[int, T | Exception] = {}
        staged: dict[int, tuple[list[Write], list[Written]]] = {}
        for i, decide in deciders.items():
            change = Change(snapshot, now, self.settings, serials)
            try:
                results[i] = decide(change)
                if change.written:
                    staged[i] = change.stage(self.defers_indexing)
            except Exception as error:  # One bad record never stalls the rest.
                results[i] = error
        if not staged:
            return results if fresh else {}
        verdicts = self.store.commit([writes for writes, _ in staged.values()])
        made = {i for i, verdict in zip(staged, verdicts, strict=True) if verdict is True}
        self.wakeups.noticed([write for i in staged if i in made for write in staged[i][1]])
        if fresh and len(made) == len(staged):
            return results
        # A decider that wrote nothing may have been misled by `known`, or by a write that failed.
        outages = zip(staged, verdicts, strict=True)
        return {i: results[i] for i in made} | {
            i: outage for i, outage in outages if isinstance(outage, Unavailable)
        }

    def _settled_time(self) -> int:
        return (self.settled_time or self.clock.now)()

    def _serials(self, now: int) -> Iterator[int]:
        while True:
            same_moment = now * 1000 <= self._last_serial < (now + 1000) * 1000
            self._last_serial = self._last_serial + 1 if same_moment else now * 1000
            yield self._last_serial


def _surprising(result: object) -> bool:
    return isinstance(result, Exception) and not isinstance(result, DuetimeError)


def _contended() -> Contended:
    return Contended("other requests kept changing the same records; try again")
