"""Which lanes of the due index have something due, and the order in which they are served."""

import heapq
from collections import OrderedDict

from duetime.core.limits import FOREVER
from duetime.core.records import lanes


class DueLanes:
    """Only hints: a lane that is noted too early costs one read of the due index."""

    def __init__(self) -> None:
        # By tenant, the lanes that are due. Whoever comes first here is served first.
        self.ready = OrderedDict[str, OrderedDict[str, None]]()
        self._times: dict[str, int] = {}
        self._heap: list[tuple[int, str]] = []

    @property
    def next_at(self) -> int:
        """When the next lane that isn't ready yet will be."""
        while self._heap and self._times.get(self._heap[0][1]) != self._heap[0][0]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else FOREVER

    def note(self, lane: str, at: int) -> None:
        if at < self._times.get(lane, FOREVER):
            self._times[lane] = at
            heapq.heappush(self._heap, (at, lane))

    def advance(self, now: int) -> None:
        """Lanes that have just come due go ahead of those with a backlog."""
        fresh = []
        while self.next_at <= now:
            fresh.append(lane := heapq.heappop(self._heap)[1])
            del self._times[lane]
        for lane in reversed(fresh):
            tenant = lanes.parse(lane).tenant
            if lane not in self.ready.get(tenant, ()):
                self._place(tenant, lane, last=False)

    def send_to_back(self, lane: str) -> None:
        self._place(lanes.parse(lane).tenant, lane, last=True)

    def emptied(self, lane: str, next_at: int) -> None:
        """The lane has nothing more that is due before `next_at`."""
        tenant = lanes.parse(lane).tenant
        del self.ready[tenant][lane]
        if self.ready[tenant]:
            self.ready.move_to_end(tenant)
        else:
            del self.ready[tenant]
        self.note(lane, next_at)

    def _place(self, tenant: str, lane: str, last: bool) -> None:
        own = self.ready.setdefault(tenant, OrderedDict())
        own[lane] = None
        own.move_to_end(lane, last)
        self.ready.move_to_end(tenant, last)
