"""One run of the machine: a world, the users in it, and the model that watches."""

import logging
from contextlib import ExitStack, closing, contextmanager, suppress
from random import Random
from unittest.mock import patch

from duetime.core.errors import Unavailable
from duetime.core.limits import CLOCK_TOLERANCE, FOREVER
from duetime.core.records.documents import Blob, BlobTombstone
from duetime.core.records.jobs import Job
from duetime.core.records.ledger import LedgerEntry
from tests.promises.machine import invariants
from tests.promises.machine.expected_schedule import DAY, HOUR, SECOND
from tests.promises.machine.fault_injector import FaultInjector
from tests.promises.machine.model import Model
from tests.promises.machine.targets import Targets
from tests.promises.machine.users import WORK, Users
from tests.worlds.local import LocalWorld
from tests.worlds.receiver import Crash

_EDITS = ("put_action", "switch_action", "change_plan")


class Simulation(ExitStack):
    def __init__(self, make_world, seed):
        super().__init__()
        self.broken = []
        # The keys that were being read or written when a rival got in.
        self.racing = []
        self.enter_context(patch("os.urandom", Random(seed).randbytes))
        # A lost race's pause would move the clock inside a request.
        self.enter_context(patch("duetime.service.runtime.uniform", min))
        self.enter_context(patch.object(logging.getLogger("duetime"), "error", self._logged))
        self.injector = self.enter_context(
            FaultInjector(self._stored, self._rival, self.note_fault)
        )
        self.world = self.enter_context(closing(make_world(seed)))
        self.is_local = isinstance(self.world, LocalWorld)
        self.model = Model(self.world.clock, indexes_lag=not self.is_local)
        self.users, self.targets = Users(self), Targets(self)

    @property
    def runtime(self):
        world = self.world
        if self.is_local:
            return world.installation.runtime
        return world.lambdas.warm("dispatch").installation.runtime()

    def play(self, command, fault=None):
        """Acts the command out, and then judges all that has happened."""
        name, arguments = command
        if self.is_local and fault and fault[:2] == ("outage", "after"):
            fault = fault._replace(kind="crash")  # SQLite's replies don't get lost.
        self.injector.fault = fault
        try:
            with self.noting():
                self._method(name)(**arguments)
        except Crash:
            self.revive()
        self.injector.fault = None
        self.model.latest_time = max(self.model.latest_time, self.world.clock.ms)
        self.model.seen["steps"] += 1
        self.check()

    def check(self):
        if self.broken:
            raise self.broken[0]
        self.model.follow_all()
        invariants.check(self.model)

    def advance(self, seconds, answers=()):
        until = self.world.clock.ms + seconds * SECOND
        self.targets.script.extend(answers)
        while True:
            try:
                return self.world.run_until(until)
            except Crash:
                self.revive()
            except Unavailable:
                pass  # The dispatcher waits, and turns again.

    def jump(self, seconds):
        """Forwards, it is also an outage. A day of a fast schedule's catching up is too slow."""
        catch_up = any(
            each.spec.get("missed") == "all" for each in self.model.expected_schedules.values()
        )
        clock, furthest_back = self.world.clock, self.model.latest_time - CLOCK_TOLERANCE + SECOND
        step = min(seconds * SECOND, HOUR // 2 if catch_up else FOREVER)
        clock.ms = max(clock.ms + step, furthest_back)

    def restart(self):
        self.note_fault(None)
        self.world.restart()

    def revive(self):
        """On one machine a crash takes everything down. On AWS it takes one invocation."""
        while self.is_local:
            with suppress(Crash):
                self.world.restart()
                return

    def note_fault(self, fault):
        self.model.doubt()
        if self.is_local:
            self._call_off_rival()  # Its request would meet a server that is still starting.
        self.model.seen["outages" if fault and fault.kind == "outage" else "crashes"] += 1

    def choose(self, candidates, pick, id_of=lambda record: record.id):
        """One of the latest few. A rival goes for what the other party is dealing with."""
        contested = {key.split("/", 2)[-1] for key in self.racing}
        candidates = [each for each in candidates if id_of(each) in contested] or candidates
        return candidates[-1 - pick % len(candidates)] if candidates else None

    def nested(self, act, *arguments, **named):
        """In the middle of another command, whose fault it leaves alone."""
        untouched = patch.multiple(self.injector, fault=None, commits=0)
        with untouched, patch.object(self.model, "user_is_waiting", False):
            act(*arguments, **named)
            self.model.follow_all()

    @contextmanager
    def noting(self):
        """Duetime would swallow what is raised inside it, so that is kept for `check`."""
        try:
            yield
        except Exception as error:
            self.broken.append(error)

    def drain(self):
        """With the faults over, every job ends, and in time only the ledger is left."""
        model, users = self.model, self.users
        self.targets.script.clear()
        self.targets.usually = "report first"
        self.world.clock.ms = model.latest_time
        self.play(("finish", {}))
        self.play(("change_plan", {"most": None, "cents": 0}))
        for action in model.expected_actions:
            self.play(("switch_action", {"action": action, "paused": False}))
        for _ in range(3):  # Long work that was left hanging can fail, and pause its schedule.
            for id, expected in model.expected_schedules.items():
                self._slow_down(id, expected.spec)
            self.play(("advance", {"seconds": 3 * HOUR // SECOND}))
        self._check_every_job_ended()
        while model.expected_schedules:
            self.play(("delete", {"pick": 0}))
        self.play(("advance", {"seconds": 45 * DAY // SECOND}))
        assert not model.all(Blob) + model.all(BlobTombstone), "a large payload was never removed"
        self.world.let_indexes_catch_up()
        usage, entries = users.user.get("/usage?limit=1000"), model.all(LedgerEntry)
        assert len(usage["items"]) == min(len(entries), 1000), "6: the ledger lost an entry"
        assert usage["totalCents"] == sum(entry.charge.cents for entry in entries), "6: the total"
        model.seen["ledger entries"] += len(entries)

    def _slow_down(self, id, spec):
        later = {"starts_in": 20 * DAY // SECOND, "enabled": True}
        if id == WORK:
            return self.play(("put_work_schedule", {"cadence": "monthly", **later}))
        kept = {name: spec[name] for name in ("action", "overlap") if name in spec}
        timing = {"id": id, "timing": {"every": "20m"}, "large": False}
        return self.play(("put_schedule", timing | kept | later))

    def _check_every_job_ended(self):
        model = self.model
        for job in model.all(Job):
            assert job.finished, f"1: {job} of {model.schedule(job.schedule_id)} never ended"
        for id in model.accepted | model.occurrences:
            job = model.job(id)
            assert job, f"1: {id} was never written"
            excused = id in model.stopped or job.crashes == 5
            by_policy = job.schedule_id and job.status in ("skipped", "cancelled")
            assert id in model.delivered or excused or by_policy, f"1: {job} was never delivered"

    def _method(self, name):
        return next(getattr(a, name) for a in (self.users, self.targets, self) if hasattr(a, name))

    def _stored(self, writes):
        if self.model.user_is_waiting:
            self._call_off_rival()  # The request has taken effect, so the rival would come second.
        with self.noting():
            self.model.stored(writes)

    def _call_off_rival(self):
        if self.injector.fault and self.injector.fault.kind == "rival":
            self.injector.fault = None

    def _rival(self, command, keys):
        if self.is_local and self.targets.looking and command[0] in _EDITS:
            return  # On one machine, attempts are begun under a lock that keeps these out.
        self.model.seen["races"] += 1
        with self.noting(), patch.object(self, "racing", keys):
            self.nested(self._method(command[0]), **command[1])

    def _logged(self, message, *arguments, exc_info=None):
        error = AssertionError(f"logged: {message % arguments}: {exc_info!r}")
        error.__cause__ = exc_info
        self.broken.append(error)
