"""Lambda: instances of the modules in functions/, each with the template's environment."""

import asyncio
import io
import json
import logging
import os
import runpy
from collections import defaultdict
from contextlib import redirect_stdout
from types import SimpleNamespace
from unittest.mock import patch

from duetime.core.limits import SECOND

_LARGEST_REPLY = 6 * 1024 * 1024


class Lambdas:
    def __init__(self, account, prepare):
        """`prepare` is shown each new instance."""
        self.account = account
        self.settings = {}
        self.output = io.StringIO()
        self._prepare = prepare
        self._idle = defaultdict(list)

    def environment(self, name):
        return self.account.stack.functions[name]["Environment"]["Variables"] | self.settings

    def warm(self, name):
        """An idle instance, started if there is none."""
        if not self._idle[name]:
            with (
                patch.dict(os.environ, self.environment(name)),
                patch("boto3.client", self.account.client),
                redirect_stdout(self.output),
            ):
                instance = SimpleNamespace(**runpy.run_module(f"functions.{name}"))
            logging.getLogger("duetime").propagate = True  # For pytest's reports.
            self._prepare(name, instance)
            self._idle[name].append(instance)
        return self._idle[name][-1]

    def invoke(self, name, event, chain=0, time_left=None):
        account, clock = self.account, self.account.clock
        instance = self.warm(name)
        self._idle[name].pop()
        started, outer = clock.ms, (account.caller, account.chain, account.instance)
        ends = started + (time_left or account.stack.functions[name]["Timeout"] * SECOND)
        account.bill["Lambda invocations"] += 1
        account.calls[name, "invoked"] += 1
        context = SimpleNamespace(
            aws_request_id=f"request-{account.bill['Lambda invocations']}",
            get_remaining_time_in_millis=lambda: max(0, ends - clock.ms),
        )
        account.caller, account.chain, account.instance = name, chain + 1, instance
        try:
            with redirect_stdout(self.output):
                reply = json.dumps(instance.handler(event, context), ensure_ascii=False)
        except BaseException:
            _stop(instance)
            raise
        finally:
            account.caller, account.chain, account.instance = outer
            account.bill["Lambda milliseconds of waiting"] += clock.ms - started
            assert not account.mistakes, account.mistakes
        self._idle[name].append(instance)
        assert len(reply.encode()) <= _LARGEST_REPLY, "Lambda would refuse this reply"
        return json.loads(reply)

    def stop(self):
        while self._idle:
            for instance in self._idle.popitem()[1]:
                _stop(instance)


def _stop(instance):
    if worker := getattr(instance, "worker", None):
        if tasks := asyncio.all_tasks(worker.loop):
            for task in tasks:
                task.cancel()
            worker.loop.run_until_complete(asyncio.wait(tasks))
        worker.loop.close()
