"""The promises and the limits, held against each acknowledgement, commit and delivery."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from duetime.core.records.codec import decode
from duetime.core.records.jobs import Job
from duetime.core.records.packing import unpack
from duetime.core.records.reports import Notification
from duetime.core.records.schedules import Schedule
from tests.promises.machine.expected_action import ExpectedAction
from tests.promises.machine.expected_schedule import HOUR, SECOND, ExpectedSchedule

TENANT = "acme"
RETRY_SECONDS = 20
_OCCURRING = ("occurrence", "catch-up")


@dataclass
class Start:
    """An attempt that has begun, and what it has to deliver."""

    spec: dict | None
    deliveries_left: int = 1
    token: str | None = None
    # A fault has left its outcome unknown.
    in_doubt: bool = False
    # The action as it stood when the attempt was stored, and why it must be withdrawn, if so.
    action: ExpectedAction | None = None
    objection: str | None = None
    started_at: int = 0
    # Its delivery is over, and Duetime has been told so.
    answered: bool = False


class Model:
    def __init__(self, clock, indexes_lag):
        self.clock, self.indexes_lag = clock, indexes_lag
        self.latest_time = clock.ms
        self.seen = Counter()
        # What is durable.
        self.records, self.due = {}, {}
        # What users were told.
        self.orders, self.accepted, self.stopped, self.retried = {}, set(), set(), set()
        self.expected_schedules, self.expected_actions = {}, defaultdict(ExpectedAction)
        self.user_is_waiting = False
        self.price = None
        # The jobs that may be tried ahead of their retry, to find the end of an outage.
        self.met_outage = set()
        # When each job was first answered with a 429.
        self.throttled = {}
        # What has come of it.
        self.occurrences, self.starts, self.charges = set(), {}, {}
        self.delivered, self.done_well, self.pause_notices = set(), set(), Counter()

    def all(self, kind):
        return [record for record in self.records.values() if isinstance(record, kind)]

    def job(self, id):
        return self.records.get(Job.key_of(TENANT, id))

    def schedule(self, id):
        return self.records.get(Schedule.key_of(TENANT, id))

    def expected_schedule_of(self, job):
        expected = self.expected_schedules.get(job.schedule_id)
        return expected if expected and expected.incarnation == job.incarnation else None

    # Acknowledgements

    def accept(self, job_id, schedule_id=None):
        schedule = self.schedule(schedule_id)
        stored = self.job(job_id) or (schedule and job_id in [r.job_id for r in schedule.unwritten])
        assert stored, "1: accepted before it was stored"
        self.accepted.add(job_id)
        if expected := self.expected_schedules.get(schedule_id):
            expected.asked_for.add(job_id)

    def set_spec(self, id, spec=None, enabled=None):
        stored = self.schedule(id)
        expected = self.expected_schedules.setdefault(id, ExpectedSchedule(stored.incarnation))
        owed, now = expected.next, self.clock.ms
        retimed = spec and expected.revise(spec, now)
        if enabled:
            expected.paused = False
        elif enabled is False and not expected.paused:
            expected.pause()
        if retimed or not owed:
            assert not owed or owed > now, "7: an edit dropped an occurrence without a record"
            expected.next = self._first_occurrence(expected, stored)
        self._follow(id)

    def end(self, id):
        if expected := self.expected_schedules.pop(id, None):
            self._stop(expected)

    def doubt(self):
        for job in self.all(Job):
            if job.status == "running" and not job.attempts[-1].accepted:
                self.starts[job.id, job.attempts[-1].number].in_doubt = True

    def _first_occurrence(self, expected, stored):
        """After the clock has gone back, it may pass over the times that had been reached."""
        soonest = expected.after(max(self.clock.ms, expected.last))
        latest = expected.after(max(self.clock.ms, self.latest_time))
        return (
            stored.next_at if stored.next_at in range(soonest, latest, expected.period) else latest
        )

    # Commits

    def stored(self, writes):
        changes = []
        for key, _, row in writes:
            records = {key: row and decode(key, row.body)}
            if getattr(records[key], "packed_job", None):
                records = {record.key: record for record in unpack(records[key])}
            changes += [(self.records.get(key), record) for key, record in records.items()]
            self.records |= records
            self.due |= dict.fromkeys(records, row and row.due)
        for expected in self.expected_schedules.values():
            self._count_occurrences(expected, [record for _, record in changes])
        for before, record in changes:
            if isinstance(record, Notification) and record.type == "schedule_paused":
                self.pause_notices[record.schedule_id] += 1
            if isinstance(record, Job):
                self._job_changed(before, record)
        if not self.user_is_waiting:
            self.follow_all()

    def follow_all(self):
        for id in self.expected_schedules:
            self._follow(id)

    def _follow(self, id):
        expected, stored = self.expected_schedules[id], self.schedule(id)
        assert stored, "4: a schedule has vanished"
        if stored.paused and not expected.paused:
            told = stored.reason and self.pause_notices.pop(id, None)
            assert told, "7: an automatic pause left no record"
            self.seen["automatic pauses"] += 1
            expected.pause()
        assert stored.paused == expected.paused, "4: a pause was undone"
        if expected.paused or expected.is_spent(stored):
            self._stop(expected)
        assert stored.next_at == expected.next, "5: the next occurrence has moved"

    def _stop(self, expected):
        owed, expected.next = expected.next, None
        assert not owed or owed > self.clock.ms, "7: an occurrence was dropped without a record"

    def _count_occurrences(self, expected, records):
        """Jobs and records of skips stand for the due occurrences, each exactly once."""
        own = [each for each in records if getattr(each, "incarnation", 0) == expected.incarnation]
        schedules = [each for each in own if isinstance(each, Schedule)]
        jobs = [each for each in own if isinstance(each, Job) and each.origin in _OCCURRING]
        runs = [run for schedule in schedules for run in schedule.unwritten]
        made = {run.job_id: (run.at, 1) for run in runs if run.origin in _OCCURRING}
        made |= {job.id: (job.scheduled_for, job.skipped_count or 1) for job in jobs}
        if not (new := sorted(made[id] for id in made.keys() - self.occurrences)):
            return
        self.occurrences |= made.keys()
        due = expected.take_due(self.clock.ms, firing=not self.user_is_waiting)
        if any("more than" in (job.error or "") for job in jobs):  # A cron's count is capped.
            new[0] = new[0][0], max(new[0][1], len(due) - sum(n for _, n in new[1:]))
        covered = [at + n * due.step for at, number in new for n in range(number)]
        assert len(covered) == len(set(due).intersection(covered)), f"3: {new} were not all due"
        if any(map(expected.is_spent, schedules)):
            due, expected.last = due[: len(covered)], covered[-1]
        assert covered == list(due), f"7: {new} do not cover {due}"
        self.seen["occurrences"] += len(due)

    def _job_changed(self, before, job):
        if before and before.finished:
            revived = before.status == "failed" and self.user_is_waiting
            assert revived or job.status == before.status, f"4: a {before.status} job came back"
        if job.status in ("skipped", "cancelled", "failed"):
            assert job.error, f"7: a job was {job.status} without a reason"
        if job.status == "cancelled" and not self.user_is_waiting:
            expected = self.expected_schedule_of(job)
            assert expected.has_replaced if expected else job.incarnation, "1: cancelled unasked"
        if job.status == "succeeded":
            assert job.id in self.done_well, "6: a job succeeded that its target never finished"
        if job.status == "failed" and job.attempts and job.attempts[-1].http_status == 429:
            spent = (
                self.latest_time - self.throttled[job.id],
                self.clock.ms - self.throttled[job.id],
            )
            assert max(spent) >= HOUR, "a 429 has cost an attempt"
        self.seen["jobs parked"] += job.parked
        if job.finished:
            self.seen[f"jobs {job.status}"] += 1
        elif before and before.status == "running" and _is_interrupted(job, before):
            start = self.starts[job.id, job.attempts[-1].number]
            start.in_doubt |= bool(start.deliveries_left)  # A repeat that is withdrawn stays so.
        elif before and len(job.attempts) < len(before.attempts):
            start = self.starts.pop((job.id, before.attempts[-1].number))
            assert start.deliveries_left, "3: an attempt that was sent has been withdrawn"
            self.seen["attempts withdrawn"] += 1
            if not job.has_started:
                self.charges.pop(job.id, None)
        elif job.status == "running" and not job.attempts[-1].accepted:
            if before and before.status == "running":
                assert before.attempts == job.attempts, "3: a running job was started again"
            else:
                self._started(job, job.attempts[-1].number)

    def _started(self, job, number):
        assert job.id not in self.stopped, "4: a job started after it was cancelled"
        spec = self._spec_in_force(job) if job.incarnation else self.orders.get(job.id)
        if earlier := self.starts.get((job.id, number)):
            assert earlier.in_doubt, "3: an attempt was repeated without a fault"
            earlier.spec, earlier.in_doubt = spec, False
            earlier.deliveries_left += 1
            self.seen["repeats"] += 1
            self._hold_against_action(job, earlier)
            return
        assert number == 1 or (job.id, number - 1) in self.starts, "3: an attempt was left out"
        time = (spec or {}).get("time", job.scheduled_for) + (number - 1) * RETRY_SECONDS * SECOND
        if number > 1:  # If the clock has gone back, the wait counts by the clock as it is now.
            time = min(time, job.attempts[-2].finished_at + RETRY_SECONDS * SECOND)
        ahead = any(job.id in ids for ids in (self.retried, self.met_outage, self.throttled))
        assert self.clock.ms >= time or ahead, f"2: {job} started early"
        self.starts[job.id, number] = Start(spec)
        self._hold_against_action(job, self.starts[job.id, number])
        if job.incarnation and job.id not in self.charges:
            by_use = spec.get("billingMode") == "usage"
            self.charges[job.id] = self.price and self.price * by_use

    def _hold_against_action(self, job, start):
        expected = self.expected_actions[job.action]
        others = [each for each in self.all(Job) if each.action == job.action and each is not job]
        start.action, start.answered = replace(expected), False
        start.started_at = job.attempts[-1].started_at
        start.objection = expected.objection(start.started_at, sum(map(self._has_place, others)))
        self.seen["starts under limits"] += bool(expected.concurrency or expected.per_minute)

    def _has_place(self, job):
        """An attempt from before the limit is found through an index, which may not show it yet."""
        if job.status != "running":
            return False
        start = self.starts[job.id, job.attempts[-1].number]
        return not start.answered and bool(start.action.concurrency or not self.indexes_lag)

    def _spec_in_force(self, job):
        expected = self.expected_schedule_of(job)
        assert expected, "4: a job started after its schedule was deleted"
        assert not expected.paused or job.id in expected.asked_for, "4: a job started in a pause"
        if expected.spec.get("overlap") != "allow":
            own = [each for each in self.all(Job) if each.incarnation == job.incarnation]
            assert [each for each in own if each.status == "running"] == [job], "jobs overlap"
        return expected.spec

    # Deliveries

    def received(self, call, payload):
        start = self.starts.get((call.job_id, call.attempt))
        assert start, "1: a delivery left before its attempt was stored"
        assert start.deliveries_left, "3: one start was delivered twice"
        assert not start.objection, start.objection
        assert call.url == start.action.url, "4: delivered to a target that had been replaced"
        if start.action.per_minute:
            start.action.start_times.append(start.started_at)
        token = call.headers.get("duetime-callback-token")
        assert not (token and start.token) or token == start.token, "3: a repeat has a new token"
        start.deliveries_left, start.token = start.deliveries_left - 1, token or start.token
        if spec := start.spec:
            wanted = spec["action"], spec["payload"]
            assert (call.action, payload) == wanted, "4: delivered under other spec"
        self.delivered.add(call.job_id)
        self.seen["deliveries"] += 1


def _is_interrupted(job, before):
    return len(job.attempts) == len(before.attempts) and job.attempts[-1].outcome == "interrupted"
