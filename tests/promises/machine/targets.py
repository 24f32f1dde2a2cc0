"""The other end of each delivery, and a second dispatcher whose deliveries take their time."""

from collections import deque
from unittest.mock import patch

from duetime.service.engine.engine import Engine
from tests.worlds.receiver import UNREACHABLE, Crash

_ANSWERS = {"ok": 200, "busy": 503, "later": 429, "refuse": 400, "unreachable": UNREACHABLE}


class Targets:
    def __init__(self, simulation):
        self.simulation, self.world, self.model = simulation, simulation.world, simulation.model
        self.script = deque()
        self.usually = "ok"
        self.looking = False
        self._long_calls, self._slow = [], []
        self.world.receiver.default = self._answer

    def report(self, verb, pick, large=False):
        """On a recent delivery of long work, which may be over, superseded or reported on."""
        if call := self.simulation.choose(self._long_calls, pick, lambda call: call.job_id):
            self._report(call, verb, large)

    def look(self):
        """A rival is woken for every record, due or not, and delivers what it begins."""
        keys = [key for key in self.model.records if key.startswith(("job/", "schedule/", "gate/"))]
        engine = Engine(self.simulation.runtime, {})
        with patch.object(self, "looking", True):
            begun = engine.begin([*dict.fromkeys([*self.simulation.racing, *keys])])
        for delivery in begun.deliveries:
            start = self.model.starts[delivery.job.id, delivery.attempt]
            start.in_doubt = True
            try:
                self.world.receiver(delivery).send(None)
            except StopIteration as answered:
                self._slow.append((delivery, answered.value))
            start.answered = False

    def finish(self, twice=False):
        """The rival's answers come in at last."""
        slow, self._slow = self._slow, [*self._slow] if twice else []
        for delivery, _ in slow:
            start = self.model.starts[delivery.job.id, delivery.attempt]
            if start.started_at == delivery.job.attempts[-1].started_at:
                start.answered = not delivery.callback
        Engine(self.simulation.runtime, {}).finish(slow)

    def _answer(self, call):
        with self.simulation.noting():
            is_work = call.headers.get("duetime-schedule-id", "").startswith("work:")
            self.model.received(call, call.payload["request"] if is_work else call.payload)
            answer = self.script.popleft() if self.script else self.usually
            if long := "duetime-callback-token" in call.headers:
                self._long_calls.append(call)
            if answer == "crash" and not self.simulation.racing:
                self.simulation.note_fault(None)
                return Crash
            self.model.starts[call.job_id, call.attempt].answered = not long
            if answer == "later":
                self.model.throttled.setdefault(call.job_id, self.world.clock.ms)
            if answer == "report first" and long:
                self.simulation.nested(self._report, call, "complete")
            if answer in ("busy", "unreachable"):
                self.model.met_outage.add(call.job_id)
            if (status := _ANSWERS.get(answer, 200)) == 200 and not long:
                self.model.done_well.add(call.job_id)
            return status
        return 500

    def _report(self, call, verb, large=False):
        token, model = call.headers["duetime-callback-token"], self.model
        body = {"complete": {"result": "x" * 3000 * large}, "fail": {"error": "no"}}.get(verb)
        if verb == "complete":
            model.done_well.add(call.job_id)
        path = f"{call.headers['duetime-callback-url']}/{verb}"
        if self.simulation.users.send("POST", path, body, token) and verb == "complete":
            assert model.job(call.job_id).status == "succeeded", "6: a success was not kept"
        model.seen["reports"] += 1
