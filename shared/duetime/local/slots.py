"""How many deliveries may be under way, and whose they are."""

from collections import Counter

# Also the most deliveries that one crash can make Duetime repeat.
SLOTS = 256


class Slots:
    """A lane never holds more slots than it leaves free, so a target that hangs can't take all.

    A slot is held from the start of an attempt until its outcome is stored.
    """

    def __init__(self) -> None:
        self._held = Counter[str]()
        self.used = 0

    def room(self, lane: str) -> int:
        return max(0, (SLOTS - self.used - self._held[lane] + 1) // 2)

    def take(self, lane: str, number: int) -> None:
        self._held[lane] += number
        self.used += number
        if not self._held[lane]:
            del self._held[lane]

    def free(self, lane: str, number: int = 1) -> None:
        self.take(lane, -number)
