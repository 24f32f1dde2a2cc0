"""Which attempts an invocation of the worker may begin, so that some worker always has time.

An invocation lives for 15 minutes at most, and can't end while a delivery hangs. If any of them
could take a long delivery, all could grow old together. So on the main queue only a new worker
begins attempts, and only short ones, unless it holds the lease. The lease lasts for a worker's life
divided by the number of workers. Its earlier holders therefore never fill the last place, and the
present one has most of its life left.
"""

from collections.abc import Iterable

from duetime.aws.lease import Lease
from duetime.core.limits import MINUTE, SECOND
from duetime.core.records.actions import Action
from duetime.core.records.jobs import Job
from duetime.core.rules.attempts import RESULT_MARGIN, longest_attempt
from duetime.service.delivery import Delivery
from duetime.service.engine.engine import Engine

# While a worker is this new, the longest time-out still fits.
_NEW_FOR = 29 * SECOND
_SHORT_ATTEMPT = MINUTE + RESULT_MARGIN
# Time for a poll to end, and for what it has found to begin.
_LAST_POLL = 2 * SECOND
_LEASE_RETRY = 100
# The least time left with which an attempt begins although its time-out doesn't fit.
_LEAST_TIME = 5 * MINUTE
# The room past this many deliveries is kept for short attempts, and for targets that answer.
_CROWDED = 368


class TimeBudget:
    def __init__(self, engine: Engine, time_left: int, lease: Lease | None) -> None:
        """An overflow worker has no lease: it begins anything while it is new, and then nothing."""
        self._clock = engine.runtime.clock
        self._capacity = engine.capacity
        self._lease = lease
        self.started_at = self._clock.now()
        self.ends_at = self.started_at + time_left
        # Set once the overflow workers have proved to be busy.
        self.is_last_resort = False
        self._ask_at = 0
        # By action: when its first delivery here began, and whether any has been answered.
        self._first_begun_at: dict[str, int] = {}
        self._answering: set[str] = set()

    @property
    def holds_lease(self) -> bool:
        return bool(self._lease and self._lease.ends_at)

    @property
    def polls_until(self) -> int:
        return self.closes_at - _LAST_POLL

    @property
    def closes_at(self) -> int:
        """From then on it looks at no record."""
        new_until, last_moment = self.started_at + _NEW_FOR, self.ends_at - RESULT_MARGIN
        if not self._lease:
            return new_until
        term_ends_at = self._lease.ends_at or last_moment
        return min(max(term_ends_at + _LAST_POLL, new_until), last_moment)

    def has_time(self, job: Job, action: Action) -> bool:
        """It acquires the lease if the attempt needs that."""
        now, needed = self._clock.now(), longest_attempt(action.spec)
        if needed > self.ends_at - now and not self._may_cut_short(job, action, now):
            return False
        is_short = needed <= _SHORT_ATTEMPT
        if not self._lease or (is_short and now <= self.started_at + _NEW_FOR):
            return True
        is_crowded = len(self._capacity.in_flight) >= _CROWDED
        if is_crowded and not is_short and action.key not in self._answering:
            return False
        if not self.holds_lease and now >= self._ask_at:
            self._lease.try_to_acquire()
            self._ask_at = self._clock.now() + _LEASE_RETRY
        return self.holds_lease

    def note_begun(self, deliveries: Iterable[Delivery]) -> None:
        for delivery in deliveries:
            self._first_begun_at.setdefault(delivery.action.key, self._clock.now())

    def note_answer(self, delivery: Delivery) -> None:
        self._answering.add(delivery.action.key)

    def _may_cut_short(self, job: Job, action: Action, now: int) -> bool:
        """Not if the target seems to need its time, and never twice for one attempt."""
        waited = now - self._first_begun_at.get(action.key, now)
        is_slow = waited > _NEW_FOR and action.key not in self._answering
        is_repeat = bool(job.attempts) and job.attempts[-1].open
        has_enough = self.ends_at - now >= _LEAST_TIME
        return self.is_last_resort and has_enough and not is_slow and not is_repeat
