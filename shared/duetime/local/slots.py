"""How many deliveries may be under way, and whose they are."""

from collections import Counter
from math import ceil

# Also the most deliveries that one crash can make Duetime repeat.
SLOTS = 256


class Slots:
    """Targets that hang can't take every slot.

    A tenant holds at most 15/16 of what the other tenants leave, and one of its lanes at most half
    of what its other lanes leave. A slot is held from an attempt's start until its end is stored.
    """

    def __init__(self) -> None:
        self._by_lane = Counter[str]()
        self._by_tenant = Counter[str]()
        self.used = 0

    def room(self, lane: str) -> int:
        held = self._by_tenant[_tenant(lane)]
        left_to_tenant = ceil((SLOTS - self.used + held) * 15 / 16) - held
        return max(0, ceil((left_to_tenant - self._by_lane[lane]) / 2))

    def take(self, lane: str, number: int) -> None:
        self._by_lane[lane] += number
        self._by_tenant[_tenant(lane)] += number
        self.used += number

    def free(self, lane: str, number: int) -> None:
        self.take(lane, -number)


def _tenant(lane: str) -> str:
    return lane.partition("/")[2].partition("/")[0]
