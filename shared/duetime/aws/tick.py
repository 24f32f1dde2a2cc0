"""The dispatch function: a tick over every lane, or the claim of Scheduler entries' jobs."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from aws_lambda_powertools.utilities.typing import LambdaContext

from duetime.aws import heartbeat, telemetry
from duetime.aws.installation import Installation
from duetime.aws.items import shard_of
from duetime.aws.queue import Key
from duetime.core.errors import Invalid
from duetime.core.limits import SECOND
from duetime.core.models.reports import DispatchCounts
from duetime.service.engine.dispatch import Covered, claim, open_lanes, passes

log = logging.getLogger("duetime")

_LANES_AT_ONCE = 32
# Time to end the passes under way, so that no claim is left without its wake-ups.
_RESERVE = 10 * SECOND


class _Entry(msgspec.Struct):
    key: Key
    run_at: int | None = None


class Dispatcher:
    def __init__(self, installation: Installation) -> None:
        self.runtime = installation.runtime()
        self._shards = installation.store.shards
        self._covered: Covered = {}

    def __call__(self, event: Mapping[str, Any], context: LambdaContext) -> dict[str, int]:
        now = self.runtime.clock.now()
        self._covered = {key: at for key, at in self._covered.items() if at > now}
        if "Records" in event or "key" in event:
            return self._claim(_entries(event)).model_dump()
        lanes = open_lanes(self.runtime)
        if "shard" in event:  # For a stack so busy that each shard has a rule of its own.
            lanes = [lane for lane in lanes if lane.endswith(shard_of("", event["shard"]))]
            if not lanes:
                raise Invalid(f"shard: give a number from 0 to {self._shards - 1}")
        return self._tick(lanes, context).model_dump()

    def _claim(self, entries: Iterable[_Entry]) -> DispatchCounts:
        """A tick has usually claimed an entry's job already, and then it is not read again."""
        keys = {e.key: None for e in entries if self._covered.get(e.key, 0) != e.run_at}
        until = self.runtime.clock.now() + self.runtime.wakeups.lookahead
        return claim(self.runtime, [*keys], until, self._covered)

    def _tick(self, lanes: list[str], context: LambdaContext) -> DispatchCounts:
        """A lane that fails does so after the others are done, and leaves no heartbeat."""
        with ThreadPoolExecutor(_LANES_AT_ONCE) as pool:
            drains = [pool.submit(self._drain, lane, context) for lane in lanes]
        counts, ages = zip(*(drain.result() for drain in drains), strict=True)
        heartbeat.beat(self.runtime.store, self.runtime.clock.now(), self._shards)
        telemetry.count("Ticks")
        telemetry.measure("BacklogAgeSeconds", "Seconds", max(ages) / SECOND)
        return sum(counts, DispatchCounts())

    def _drain(self, lane: str, context: LambdaContext) -> tuple[DispatchCounts, int]:
        """Its counts, and how long its oldest record has been overdue."""
        total = DispatchCounts()
        for counts in passes(self.runtime, lane, covered=self._covered):
            total += counts
            if context.get_remaining_time_in_millis() < _RESERVE:
                break
        now = self.runtime.clock.now()
        overdue = self.runtime.store.due(lane, now, None, 1) if total.due else ()
        return total, now - overdue[0].sort if overdue else 0


def _entries(event: Mapping[str, Any]) -> Iterator[_Entry]:
    if "key" in event:  # An entry that release 0.1.0 made invokes the function itself.
        yield _Entry(event["key"])
    for record in event.get("Records", ()):
        try:
            yield msgspec.json.decode(record["body"], type=_Entry)
        except msgspec.DecodeError:
            log.error("the message %s is not from a Scheduler entry", record["messageId"])
