"""Stands in for the network behind HTTP targets. Headers and verdicts are the real code's."""

import json
from dataclasses import dataclass

from duetime.core.rules.attempts import Outcome
from duetime.core.times import to_iso
from duetime.targets.http import answered
from duetime.targets.http_requests import request_for

UNREACHABLE = object()


class Crash(BaseException):
    """The process dies here. Not an Exception, so that nothing in Duetime can catch it."""


@dataclass
class Call:
    at: int
    action: str
    url: str
    headers: dict
    body: bytes

    @property
    def time(self):
        return to_iso(self.at)

    @property
    def payload(self):
        return json.loads(self.body)

    @property
    def job_id(self):
        return self.headers["webhook-id"]

    @property
    def attempt(self):
        return int(self.headers["duetime-attempt"])

    @property
    def scheduled_for(self):
        return self.headers["duetime-scheduled-for"]


class Receiver:
    """Gives the `answers` in turn, and then `default`.

    An answer is a status, a tuple (status, body, Retry-After), UNREACHABLE, Crash, an Outcome, or
    a function from the call to one of those. The function runs while the delivery is in flight.
    """

    def __init__(self, clock):
        self.clock = clock
        self.calls = []
        self.answers = []
        self.default = 200

    @property
    def times(self):
        return [call.time for call in self.calls]

    async def __call__(self, delivery):
        call = self.record(delivery)
        answer = self.answers.pop(0) if self.answers else self.default
        if callable(answer) and answer is not Crash:
            answer = answer(call) or 200
        return self.outcome(delivery, answer)

    def record(self, delivery):
        now = self.clock.now()
        request = request_for(delivery, now)
        call = Call(now, delivery.job.action, str(request.url), dict(request.headers), request.body)
        self.calls.append(call)
        return call

    def outcome(self, delivery, answer):
        if answer is Crash:
            raise Crash
        if isinstance(answer, Outcome):
            return answer
        if answer is UNREACHABLE:
            return Outcome("could not connect to the target", kind="outage")
        status, body, retry_after = answer if isinstance(answer, tuple) else (answer, b"", None)
        return answered(delivery, status, body, retry_after, self.clock.now())
