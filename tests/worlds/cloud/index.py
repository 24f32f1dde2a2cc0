"""A secondary index. moto's never lag, and sort the whole table for each query."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict, deque


class Index:
    def __init__(self, definition):
        self.partition, self.order = (key["AttributeName"] for key in definition["KeySchema"])
        self.entries = defaultdict(list)
        self._on_the_way = deque()

    def entry(self, item):
        if item and self.partition in item and self.order in item:
            return item[self.partition]["S"], (item[self.order]["S"], item["key"]["S"])
        return None

    def move(self, old, new, visible_at):
        """Changes arrive in order, so one that lags holds up those behind it."""
        self._on_the_way.append((visible_at, old, new))

    def catch_up(self, now):
        while self._on_the_way and self._on_the_way[0][0] <= now:
            _, old, new = self._on_the_way.popleft()
            if old:
                del self.entries[old[0]][bisect_left(self.entries[old[0]], old[1])]
            if new:
                insort(self.entries[new[0]], new[1])

    def between(self, name, low, high, forward, start, limit):
        entries = self.entries.get(name, ())
        first, end = bisect_left(entries, (low,)), bisect_right(entries, (high, "\U0010ffff"))
        if forward:
            first = max(first, bisect_right(entries, start)) if start else first
            return entries[first : min(end, first + limit)]
        end = min(end, bisect_left(entries, start)) if start else end
        return entries[max(first, end - limit) : end][::-1]

    def item(self, name, entry):
        return {self.partition: {"S": name}, self.order: {"S": entry[0]}, "key": {"S": entry[1]}}
