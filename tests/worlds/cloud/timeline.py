"""Virtual time for code that blocks: each process is a greenlet, and one runs at a time.

The test itself is a process. Time moves only when all of them wait, so a run repeats exactly.
"""

import asyncio
import heapq
from concurrent.futures import Executor, Future
from itertools import count
from math import ceil

from greenlet import GreenletExit, getcurrent, greenlet

from duetime.core.limits import FOREVER, SECOND
from duetime.service.ports import Clock
from tests.worlds.clock import SteppedClock


class Timeline(SteppedClock):
    """It is also the clock of every process."""

    sleep_until = Clock.sleep_until

    def __init__(self):
        super().__init__()
        # Pairs of an object and an attribute, of which each process has a value of its own.
        self.process_locals = []
        self._events, self._order = [], count()
        self._processes = {}
        # It belongs to the test's greenlet, so an error in any process is raised in the test.
        self._scheduler = greenlet(self._run)
        self._closing = False

    def spawn(self, function, *arguments):
        """The process starts with its parent's locals."""
        inherited = self._locals()

        def run():
            self._restore(inherited, None)
            try:
                function(*arguments)
            finally:
                del self._processes[process]

        process = greenlet(run, self._scheduler)
        self._processes[process] = None
        self._schedule(self.ms, [process])

    def wait(self, signal=None, until=FOREVER):
        if self._closing:
            raise GreenletExit
        waiter = [getcurrent()]
        if signal:
            signal.waiters.append(waiter)
        if until < FOREVER:
            self._schedule(until, waiter)
        state = self._locals(), asyncio._get_running_loop()
        asyncio._set_running_loop(None)
        try:
            self._scheduler.switch()
        finally:
            self._restore(*state)

    def sleep(self, ms):
        self.wait(until=self.ms + ceil(ms))

    def outwait(self, ms):
        self.sleep(ms + 1)

    def notify(self, signal):
        waiters, signal.waiters = signal.waiters, []
        for waiter in waiters:
            self._schedule(self.ms, waiter)

    def close(self):
        self._closing, state = True, self._locals()
        for process in [*self._processes]:
            if process:
                process.parent = getcurrent()
                process.throw()
        self._restore(state, None)

    async def to_thread(self, call, *arguments):
        """Stands in for `asyncio.to_thread`."""
        return await asyncio.wrap_future(Threads(self).submit(call, *arguments))

    def _schedule(self, at, waiter):
        heapq.heappush(self._events, (at, next(self._order), waiter))

    def _run(self):
        while True:
            at, _, waiter = heapq.heappop(self._events)
            if waiter:  # It is empty if something else has woken its process first.
                self.ms = max(self.ms, at)
                waiter.pop().switch()

    def _locals(self):
        return [getattr(*each) for each in self.process_locals]

    def _restore(self, values, loop):
        for (owner, name), value in zip(self.process_locals, values, strict=True):
            setattr(owner, name, value)
        asyncio._set_running_loop(loop)


class Signal:
    def __init__(self):
        self.waiters = []


class Threads(Executor):
    """Stands in for a ThreadPoolExecutor. Each `map` has `size` threads of its own."""

    def __init__(self, timeline, size=None):
        self._timeline, self._size = timeline, size
        self._running, self._ended = 0, Signal()

    def submit(self, call, *arguments):
        future = Future()
        future.set_running_or_notify_cancel()

        def run():
            try:
                future.set_result(call(*arguments))
            except Exception as error:
                future.set_exception(error)
            self._running -= 1
            self._timeline.notify(self._ended)

        self._running += 1
        self._timeline.spawn(run)
        return future

    def map(self, call, arguments):
        futures = []
        with Threads(self._timeline) as threads:
            for argument in arguments:
                threads._wait_for_fewer_than(self._size)
                futures.append(threads.submit(call, argument))
        return [future.result() for future in futures]

    def shutdown(self, wait=True):
        self._wait_for_fewer_than(1)

    def _wait_for_fewer_than(self, number):
        while self._running >= number:
            self._timeline.wait(self._ended)


class Loop(asyncio.BaseEventLoop):
    """An event loop with no sockets, whose timers follow the timeline."""

    def __init__(self, timeline):
        self._timeline, self._born, self._woken = timeline, timeline.ms, Signal()
        super().__init__()
        self._selector = self
        self._clock_resolution = 1e-6

    def time(self):
        return (self._timeline.ms - self._born) / SECOND

    def select(self, timeout):
        if timeout != 0:
            until = self._timeline.ms + ceil(timeout * SECOND - 1e-4) if timeout else FOREVER
            self._timeline.wait(self._woken, until)

    def _process_events(self, events):
        pass

    def _write_to_self(self):
        self._timeline.notify(self._woken)
