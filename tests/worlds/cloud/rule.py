"""The EventBridge rule. Tick number n falls somewhere in the first minute of its interval."""

import re

from duetime.core.ids import stable_number
from duetime.core.limits import MINUTE
from duetime.core.times import to_iso
from tests.worlds.cloud.service import Service
from tests.worlds.cloud.template import ACCOUNT, REGION


class Rule(Service):
    def __init__(self, account, minutes=None):
        """`minutes` is for a setting that has changed since the template was synthesized."""
        super().__init__(account)
        self.definition = self.stack.one("Events::Rule")
        rate = re.fullmatch(r"rate\((\d+) minutes?\)", self.definition["ScheduleExpression"])
        self.interval = int(minutes or rate[1]) * MINUTE
        self.skip_to(self.clock.ms)

    def next_at(self, needed_from, limit):
        """Ticks before `needed_from` find nothing. Only the last before `limit` is run."""
        wanted = min(self._first_from(min(needed_from, limit + 1)), self._first_from(limit + 1) - 1)
        return max(self._next, self._time_of(wanted))

    def skip_to(self, instant):
        self._next = self._time_of(self._first_from(instant))

    def fire(self, invoke):
        """After an outage one tick comes at once, and stands for all that were missed."""
        self.skip_to(self.clock.ms + 1)
        event = {
            "version": "0",
            "detail-type": "Scheduled Event",
            "source": "aws.events",
            "account": ACCOUNT,
            "time": to_iso(self.clock.ms),
            "region": REGION,
            "resources": [self.definition["Arn"]],
            "detail": {},
        }
        (target,) = self.definition["Targets"]
        faults = self.faults
        for _ in range(0 if faults.strikes("lost_ticks") else 1 + faults.strikes("double_ticks")):
            invoke(self.stack.function_of(target["Arn"]), event)

    def _time_of(self, number):
        faults = self.faults
        steps = (MINUTE + faults.tick_delay) // faults.grain
        return number * self.interval + stable_number(steps, faults.seed, number) * faults.grain

    def _first_from(self, instant):
        number = (instant - self.faults.tick_delay) // self.interval - 1
        while self._time_of(number) < instant:
            number += 1
        return number
