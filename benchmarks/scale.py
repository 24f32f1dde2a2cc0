"""An all but empty store against one of 1,000,000 pending jobs and 100,000 schedules."""

import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import workloads
from benchmarks.receiver import arrivals, receiving
from benchmarks.stock import stock
from benchmarks.subject import Duetime, job
from benchmarks.workloads import Figures

SIZES = {"small": (100, 100), "large": (1_000_000, 100_000)}
ROUNDS = 3
IDLE_SECONDS = 10
REPLAYED = 20_000
PAGES = (
    "/jobs",
    "/jobs?status=pending",
    "/jobs?key=rare:7",
    "/jobs?tag=rare:7",
    "/jobs?action=bench/rare&status=pending",
    "/jobs?action=bench/rare&status=cancelled",
    "/schedules",
)


def add_rare_jobs(folder: Path, receiver: str) -> None:
    """Two pages of them, older and due later than all the others, so that no scan meets them."""
    with closing(Duetime(folder, f"{receiver}/hook")) as duetime:
        duetime.call("PUT", "/actions/bench/rare", {"target": {"type": "http", "url": receiver}})
        rare = {"action": "bench/rare", "delay": "1000d"}
        jobs = [rare | {"key": f"rare:{n}", "tags": [f"rare:{n}"]} for n in range(200)]
        for ticket in duetime.call("POST", "/jobs/batch", {"jobs": jobs})["items"][100:]:
            duetime.call("POST", f"/jobs/{ticket['jobId']}/cancel")


def bulk_retry(duetime: Duetime, receiver: str) -> float:
    """Jobs a second, while the server also delivers those that have been retried."""
    path, action = "/actions/bench/replay", {"target": {"type": "http", "url": f"{receiver}/hook"}}
    duetime.call("PUT", path, action)
    due = time.time() + 10
    batch = {"jobs": [job(due) | {"action": "bench/replay"}] * 1000}
    duetime.send([("POST", "/jobs/batch", batch)] * (REPLAYED // 1000))
    duetime.call("DELETE", path)  # So its jobs fail.
    while duetime.call("GET", "/jobs?action=bench/replay&status=pending&limit=1")["items"]:
        time.sleep(0.5)
    duetime.call("PUT", path, action)

    request = {"operation": "retry", "filter": {"action": "bench/replay", "status": "failed"}}
    started, changed, cursor = time.perf_counter(), 0, ""
    while cursor is not None:
        part = duetime.call("POST", "/jobs/bulk", request | {"cursor": cursor})
        changed, cursor = changed + part["changed"], part["nextCursor"]
    seconds = time.perf_counter() - started
    assert changed == len(arrivals(receiver, REPLAYED)) == REPLAYED
    return REPLAYED / seconds


def measure(folder: Path, receiver: str) -> Figures:
    started = time.perf_counter()
    with closing(Duetime(folder, f"{receiver}/hook")) as duetime:
        figures = {"start-up, ms": (time.perf_counter() - started) * 1000}
        time.sleep(1)  # For the sending process to start.
        server = psutil.Process(duetime.process.pid)
        (sender,) = server.children()
        server.cpu_percent()
        sender.cpu_percent()
        time.sleep(IDLE_SECONDS)
        figures["idle CPU, %"] = server.cpu_percent() + sender.cpu_percent()
        figures |= workloads.burst(duetime, receiver)
        for path in PAGES:
            figures[f"GET {path}, ms"] = duetime.time("GET", path, calls=201)
        figures["memory, MB"] = (server.memory_info().rss + sender.memory_full_info().uss) / 1e6
        figures["bulk retry, jobs/s"] = bulk_retry(duetime, receiver)
    return figures


def main() -> None:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with receiving() as receiver, TemporaryDirectory() as root:
        for size, (jobs, schedules) in SIZES.items():
            add_rare_jobs(Path(root, size), receiver)
            stock(Path(root, size), receiver, finished=0, pending=jobs, schedules=schedules)
        for size in [*SIZES] * ROUNDS:
            for figure, value in measure(Path(root, size), receiver).items():
                results[figure][size].append(value)
    print("| median | 100 of each | 1,000,000 jobs, 100,000 schedules |\n| --- | --- | --- |")
    for figure, values in results.items():
        print(f"| {figure} | {' | '.join(f'{median(values[size]):,.1f}' for size in SIZES)} |")


if __name__ == "__main__":
    main()
