"""An all but empty store against one of 1,000,000 pending jobs and 100,000 schedules."""

import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import workloads
from benchmarks.receiver import receiving
from benchmarks.stock import stock
from benchmarks.subject import Duetime
from benchmarks.workloads import Figures

SIZES = {"small": (100, 100), "large": (1_000_000, 100_000)}
ROUNDS = 3
IDLE_SECONDS = 10


def measure(folder: Path, receiver: str) -> Figures:
    started = time.perf_counter()
    with closing(Duetime(folder, f"{receiver}/hook")) as duetime:
        figures = {"start-up, ms": (time.perf_counter() - started) * 1000}
        process = psutil.Process(duetime.process.pid)
        process.cpu_percent()
        time.sleep(IDLE_SECONDS)
        figures["idle CPU, %"] = process.cpu_percent()
        figures |= workloads.burst(duetime, receiver)
        for path in ("/jobs", "/jobs?status=pending", "/schedules"):
            figures[f"GET {path}, ms"] = duetime.time("GET", path, calls=201)
        figures["memory, MB"] = process.memory_info().rss / 1e6
    return figures


def main() -> None:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with receiving() as receiver, TemporaryDirectory() as root:
        for size, (jobs, schedules) in SIZES.items():
            stock(Path(root, size), receiver, finished=0, pending=jobs, schedules=schedules)
        for size in [*SIZES] * ROUNDS:
            for figure, value in measure(Path(root, size), receiver).items():
                results[figure][size].append(value)
    print("| median | 100 of each | 1,000,000 jobs, 100,000 schedules |\n| --- | --- | --- |")
    for figure, values in results.items():
        print(f"| {figure} | {' | '.join(f'{median(values[size]):,.1f}' for size in SIZES)} |")


if __name__ == "__main__":
    main()
