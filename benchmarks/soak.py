"""Kills the real server at random moments, and then checks that every promise was kept.

`python -m benchmarks.soak [--kills N] [--jobs N] [--schedules N] [--seed N]`
"""

import argparse
import random
import sqlite3
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple

import urllib3

from benchmarks.receiver import Arrival, arrivals, receiving
from benchmarks.subject import ACTION, Duetime, job
from duetime.core.records import lanes
from duetime.core.times import parse_time
from duetime.local.folder import Folder

STEP_SECONDS, RUNS, PRICE = 10, 10, 7


class Kill(NamedTuple):
    at: float
    # The ids of the jobs whose attempt had been stored, and its outcome not yet.
    under_way: set[str]


def kill(duetime: Duetime, folder: Path) -> Kill:
    """The store is opened read-only, which leaves its recovery to the next server."""
    duetime.process.kill()
    at = time.time()
    duetime.close()
    with closing(sqlite3.connect(f"{Folder(folder).database.as_uri()}?mode=ro", uri=True)) as db:
        keys = db.execute("SELECT key FROM records WHERE lane = ?", [lanes.RUNNING])
        return Kill(at, {key.rpartition("/")[2] for (key,) in keys})


def set_up(duetime: Duetime, schedules: int, receiver: str) -> None:
    plan = {"maxWorks": schedules, "cadences": [], "usagePriceCents": PRICE}
    duetime.call("PUT", "/plans/soak", plan)
    duetime.call("PUT", "/tenants/soak", {"plan": "soak"})
    duetime.tenant = "soak"
    duetime.call("PUT", f"/actions/{ACTION}", {"target": {"type": "http", "url": receiver}})
    terms = {"action": ACTION, "every": f"{STEP_SECONDS}s", "maxRuns": RUNS, "missed": "all"}
    terms |= {"overlap": "queue", "billingMode": "usage"}
    duetime.send((("PUT", f"/schedules/s{n}", terms) for n in range(schedules)), 32)


def submit(duetime: Duetime, batches: list[tuple[str, int]], accepted: set[str]) -> None:
    """Sends batches until the server dies. One with no reply goes again, under the same key."""
    while batches:
        key, size = batches[-1]
        jobs = [job(0) | {"time": None, "delay": n % 4 * 100} for n in range(size)]
        try:
            reply = duetime.call("POST", "/jobs/batch", {"jobs": jobs}, {"Idempotency-Key": key})
        except urllib3.exceptions.HTTPError:
            return
        accepted.update(item["jobId"] for item in reply["items"])
        batches.pop()


def soak(folder: Path, receiver: str, options: argparse.Namespace) -> dict[str, int]:
    chance, hook = random.Random(options.seed), f"{receiver}/hook"
    accepted: set[str] = set()
    batches: list[tuple[str, int]] = []
    kills: list[Kill] = []
    received: list[Arrival] = []
    for life in range(options.kills):
        duetime = Duetime(folder, hook, tenant="soak" if life else None)
        if not life:
            set_up(duetime, options.schedules, hook)
        # Held back by a random time, so that kills land in creation, delivery and idleness alike.
        time.sleep(chance.uniform(0, 0.6))
        batches += [(f"{life}.{n}", options.jobs // options.kills // 4) for n in range(4)]
        (sender := Thread(target=submit, args=(duetime, batches, accepted))).start()
        time.sleep(chance.uniform(0, 0.5))
        kills.append(kill(duetime, folder))
        sender.join()
        received += arrivals(receiver)
    duetime = Duetime(folder, hook, tenant="soak")
    try:
        submit(duetime, batches, accepted)
        open_work = ("/schedules?status=active", "/jobs?status=pending", "/jobs?status=running")
        while any(duetime.call("GET", f"{path}&limit=1")["items"] for path in open_work):
            time.sleep(1)
        received += arrivals(receiver)
        return audit_repeats(received, kills) | audit(duetime, accepted, received, options)
    finally:
        duetime.close()


def audit(
    duetime: Duetime, accepted: set[str], received: list[Arrival], options: argparse.Namespace
) -> dict[str, int]:
    jobs = {each["jobId"]: each for each in duetime.items("/jobs")}
    runs = {id: each for id, each in jobs.items() if each["scheduleId"]}
    bills = Counter(entry["jobId"] for entry in duetime.items("/usage"))
    seen = {each.job_id for each in received}
    for each in jobs.values():
        if each["status"] != "succeeded":
            print(each)
    return {
        "jobs accepted": len(accepted),
        "scheduled runs": len(runs),
        "FAULT lost": len((accepted | set(runs)) - seen),
        "FAULT not succeeded": sum(each["status"] != "succeeded" for each in jobs.values()),
        "FAULT stored twice": len(jobs) - len(runs) - len(accepted),
        "FAULT early": sum(each.at * 1000 < jobs[each.job_id]["runAtMs"] for each in received),
        "FAULT occurrences missing or doubled": abs(len(runs) - options.schedules * RUNS)
        + _off_beat(list(runs.values())),
        "FAULT not billed exactly once": sum(bills[id] != (id in runs) for id in jobs),
        "FAULT wrong total": abs(duetime.call("GET", "/usage")["totalCents"] - PRICE * len(runs)),
    }


def audit_repeats(received: list[Arrival], kills: list[Kill]) -> dict[str, int]:
    """Each repeat needs a kill of its own, at which that job was under way."""
    excuses = defaultdict[str, list[float]](list)
    for at, under_way in kills:
        for id in under_way:
            excuses[id].append(at)
    earlier: dict[str, float] = {}
    ages, unexcused = [], 0
    for at, _, id in received:
        if id in earlier:
            # The receiver can get to a request just after its sender was killed.
            if causes := [killed for killed in excuses[id] if earlier[id] - 1 < killed < at]:
                excuses[id].remove(causes[0])
                ages.append(causes[0] - earlier[id])
            else:
                unexcused += 1
        earlier[id] = at
    return {
        "under way at the kills": sum(len(each.under_way) for each in kills),
        "most under way at one kill": max(len(each.under_way) for each in kills),
        "repeated deliveries": len(received) - len(earlier),
        "oldest of those at its kill, ms": round(max(ages, default=0) * 1000),
        "FAULT repeated, though not under way": unexcused,
    }


def _off_beat(runs: list[dict[str, Any]]) -> int:
    times = sorted((run["scheduleId"], parse_time(run["scheduledFor"])) for run in runs)
    steps = (b[1] - a[1] for a, b in pairwise(times) if a[0] == b[0])
    return sum(step.total_seconds() != STEP_SECONDS for step in steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"kills": 100, "jobs": 100_000, "schedules": 1000, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with receiving() as receiver, TemporaryDirectory() as folder:
        findings = soak(Path(folder), receiver, options)
    for name, number in findings.items():
        print(f"{name.removeprefix('FAULT '):<38}{number:>9,}")
    sys.exit(any(number for name, number in findings.items() if name.startswith("FAULT")))


if __name__ == "__main__":
    main()
