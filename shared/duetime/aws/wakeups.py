"""Wake-ups on AWS: ticks look ahead, and a write sends its own when it can't wait for one."""

from collections.abc import Callable, Sequence

from duetime.aws import heartbeat, telemetry
from duetime.aws.queue import ExactWakeup
from duetime.aws.scheduler import EARLY, Scheduler
from duetime.core.errors import Unavailable
from duetime.core.limits import MINUTE, SECOND
from duetime.core.records.base import Record
from duetime.core.records.gates import Gate
from duetime.core.records.jobs import Job
from duetime.core.rules.wakeups import brought_near
from duetime.service.ports import Clock, Store, Wakeup, Written

# For an index's lag, and for the time that a tick takes.
_SLACK = 30 * SECOND
# To round up a longer wait loses under 3% of a rate, which is not worth a worker's idle time.
_EXACT_WITHIN = 30 * SECOND


class CloudWakeups:
    def __init__(
        self,
        store: Store,
        send: Callable[[Sequence[Wakeup]], None],
        scheduler: Scheduler | None,
        interval: int,
        clock: Clock,
    ) -> None:
        # A rule fires anywhere in its minute, so two ticks can be a minute further apart.
        self.lookahead = interval + MINUTE + _SLACK
        # What is due sooner than this may be past before a tick has seen it.
        self._near = self.lookahead + _SLACK
        self._store = store
        self._send = send
        self._scheduler = scheduler
        self._interval = interval
        self._clock = clock

    def noticed(self, writes: Sequence[Written]) -> None:
        telemetry.note(writes)
        now = self._clock.now()
        self.send(
            [
                _wakeup(after, at, now)
                for before, after in writes
                if after
                for at in brought_near(before, after, now, now + self._near)
            ]
        )
        if self._scheduler:
            self._keep_entries(self._scheduler, writes, now)

    def send(self, wakeups: Sequence[Wakeup]) -> None:
        self._send(wakeups)

    def dispatching(self) -> bool:
        """One lost tick is forgiven."""
        try:
            silence = self._clock.now() - heartbeat.last_beat(self._store)
        except Unavailable:
            return False
        return silence <= self._interval + self.lookahead

    def _keep_entries(self, scheduler: Scheduler, writes: Sequence[Written], now: int) -> None:
        """An entry can't be edited, so a moved job loses one and gets another."""
        stale, new = [], []
        for before, after in writes:
            was, job = _awaiting_its_time(before), _awaiting_its_time(after)
            if was and job and was.scheduled_for == job.scheduled_for:
                continue
            if was and was.run_at > max(was.created_at + self._near, now + EARLY - MINUTE):
                stale.append(was)
            if job and job.run_at > now + self._near:
                new.append(job)
        scheduler.remove(stale)
        # A batch can move a job that it has just made.
        scheduler.add([*{job.id: job for job in new}.values()])


def _wakeup(record: Record, at: int, now: int) -> Wakeup:
    jobs_wait = isinstance(record, Gate) and record.has_waiting and at == record.admit_at
    return (ExactWakeup if jobs_wait and at < now + _EXACT_WITHIN else Wakeup)(record.key, at)


def _awaiting_its_time(record: Record | None) -> Job | None:
    if not isinstance(record, Job) or record.origin != "request":
        return None
    return record if record.status == "pending" and not record.attempts else None
