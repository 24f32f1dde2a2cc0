"""The workloads. Each takes a started scheduler and the receiver's URL, and gives figures."""

import math
import time
from typing import Any

from benchmarks.receiver import lateness

BURST = 10_000
Figures = dict[str, float]


def burst(scheduler: Any, receiver: str) -> Figures:
    due = _after_creating(scheduler.seconds_per_job * BURST)
    started = time.perf_counter()
    scheduler.add([due] * BURST)
    creations = BURST / (time.perf_counter() - started)
    return {"burst, jobs/s": _rate(receiver, BURST, due), "creations/s": creations}


def cron_burst(scheduler: Any, receiver: str) -> Figures:
    due = _after_creating(0.001 * BURST)
    scheduler.add_crons(BURST, due)
    return {"cron burst, jobs/s": _rate(receiver, BURST, due)}


def many_tenants(scheduler: Any, receiver: str) -> Figures:
    due = _after_creating(0.008 * 5000)
    scheduler.add_tenants(5000, due, f"{receiver}/hook")
    return {"5,000 tenants' burst, jobs/s": _rate(receiver, 5000, due)}


def steady(scheduler: Any, receiver: str) -> Figures:
    """Fifty jobs a second for ten seconds."""
    first = _after_creating(0.5)
    scheduler.add([first + n / 50 for n in range(500)])
    late = lateness(receiver, 500)
    return {"p99 lateness, ms": late[494] * 1000, "least lateness, ms": late[0] * 1000}


def single_creations(scheduler: Any, _: str) -> Figures:
    started = time.perf_counter()
    scheduler.add_singly([time.time() + 3600] * BURST)
    return {"single POSTs/s": BURST / (time.perf_counter() - started)}


def slow_receiver(scheduler: Any, receiver: str) -> Figures:
    return {"100 ms receiver, jobs/s": burst(scheduler, receiver)["burst, jobs/s"]}


def slower_receiver(scheduler: Any, receiver: str) -> Figures:
    return {"1 s receiver, jobs/s": burst(scheduler, receiver)["burst, jobs/s"]}


def bad_neighbour(scheduler: Any, receiver: str) -> Figures:
    """The steady load, while 3,000 jobs are due on a target that never answers."""
    scheduler.call(
        "PUT", "/actions/bad/hang", {"target": {"type": "http", "url": f"{receiver}/hang"}}
    )
    for _ in range(3):
        scheduler.call(
            "POST", "/jobs/batch", {"jobs": [{"action": "bad/hang", "delay": 3000}] * 1000}
        )
    figures = steady(scheduler, receiver)
    scheduler.process.kill()
    return {"p99 lateness beside a hung target, ms": figures["p99 lateness, ms"]}


def _after_creating(seconds: float) -> int:
    return math.ceil(time.time() + seconds + 1)


def _rate(receiver: str, jobs: int, due: int) -> float:
    """Jobs a second, from the due time to the arrival of the last one."""
    assert time.time() < due, "the jobs were still being created when they fell due"
    return jobs / lateness(receiver, jobs)[-1]
