"""The metrics of one server, as Prometheus text. Counts begin at zero when the server starts."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from duetime.core.limits import FOREVER, SECOND
from duetime.core.models.text import Text
from duetime.core.records import lanes
from duetime.core.records.base import GLOBAL, Index
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.local.failure_log import FailureLog
from duetime.local.sqlite import SqliteStore
from duetime.service.engine.due_index import is_open
from duetime.service.engine.engine import Engine
from duetime.service.observations import attempt_event, lateness
from duetime.service.ports import Listing, Written

if TYPE_CHECKING:
    from prometheus_client import Metric

_OUTCOMES = ("succeeded", "failed", "throttled", "interrupted", "aborted")
# The upper bounds of the lateness histogram's buckets, in milliseconds.
_BOUNDS = (10, 50, 100, 250, 500, 1000, 2500, 5000, 15_000, 60_000, 300_000, 3_600_000)


class Metrics:
    """It counts in plain numbers, as Prometheus's own counters would slow every write."""

    def __init__(self, engine: Engine, store: SqliteStore) -> None:
        self.failure_log = FailureLog()
        self._engine = engine
        self._store = store
        self._attempts = dict.fromkeys(_OUTCOMES, 0)
        self._buckets = [0] * (len(_BOUNDS) + 1)
        self._total_lateness = 0

    def noticed(self, writes: Sequence[Written]) -> None:
        for before, job in writes:
            if type(job) is not Job or not (event := attempt_event(before, job)):
                continue
            if event != "started":
                self._attempts[event] += 1
                if event == "failed":
                    self.failure_log.add(job)
            elif (late := lateness(job)) is not None:
                self._buckets[bisect_left(_BOUNDS, late)] += 1
                self._total_lateness += late

    def text(self) -> Text:
        from prometheus_client import exposition  # Slow to load, and many never ask for it.

        body = exposition.generate_latest(self).decode()
        return Text(body, "text/plain; version=0.0.4; charset=utf-8")

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client import core

        attempts = core.CounterMetricFamily(
            "duetime_attempts", "Attempts that have ended", labels=["outcome"]
        )
        for outcome, count in self._attempts.items():
            attempts.add_metric([outcome], count)
        yield attempts
        bounds = [*(str(bound / SECOND) for bound in _BOUNDS), "+Inf"]
        yield core.HistogramMetricFamily(
            "duetime_lateness_seconds",
            "How long after their time attempts started",
            buckets=list(zip(bounds, accumulate(self._buckets), strict=True)),
            sum_value=self._total_lateness / SECOND,
        )
        yield core.GaugeMetricFamily(
            "duetime_backlog_age_seconds",
            "How long ago the time was of the oldest job or occurrence that waits to start",
            self._backlog_age() / SECOND,
        )
        yield core.GaugeMetricFamily(
            "duetime_deliveries_in_flight",
            "Deliveries that await their target's answer",
            len(self._engine.capacity.in_flight),
        )
        failing = Listing(Index.BY_PARENT, [Gate.listing(GLOBAL, "failing")])
        yield core.GaugeMetricFamily(
            "duetime_actions_failing",
            "Actions whose last three attempts failed",
            len(self._store.list(failing, None, FOREVER)),
        )

    def _backlog_age(self) -> int:
        runtime = self._engine.runtime
        times = [
            at
            for lane, at in self._store.lane_heads("", FOREVER)
            if lane.startswith(lanes.WAITING)
            or (lane.startswith((lanes.JOBS, lanes.SCHEDULES)) and is_open(runtime.settings, lane))
        ]
        return max(runtime.clock.now() - min(times, default=FOREVER), 0)
