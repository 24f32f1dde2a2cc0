"""Duetime beside its peers: `python -m benchmarks.race [NAME...] [--rounds N]`."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import bullmq, chart, workloads
from benchmarks.peers import APScheduler, AsyncAPScheduler, Dbos, Huey
from benchmarks.receiver import receiving
from benchmarks.subject import Duetime
from benchmarks.workloads import Figures

Workload = Callable[[Any, str], Figures]
CONTENDERS = {
    "Duetime": Duetime,
    "BullMQ": bullmq.BullMq,
    "APScheduler": APScheduler,
    "APScheduler-async": AsyncAPScheduler,
    "huey": Huey,
    "DBOS": Dbos,
}
WORKLOADS: dict[Workload, list[str]] = {
    workloads.burst: list(CONTENDERS),
    workloads.steady: list(CONTENDERS),
    workloads.cron_burst: ["Duetime", "APScheduler", "APScheduler-async"],
    workloads.many_tenants: ["Duetime"],
    workloads.single_creations: ["Duetime"],
    workloads.slow_receiver: ["Duetime", "BullMQ"],
    workloads.slower_receiver: ["Duetime"],
    workloads.bad_neighbour: ["Duetime"],
}

# The receiver's path, and how many deliveries at once a contender is set to allow.
SET_UPS: dict[Workload, tuple[str, int | None]] = {
    workloads.slow_receiver: ("/slow", 1000),
    workloads.slower_receiver: ("/slower", None),
}


def measure(name: str, workload: Workload, receiver: str) -> Figures:
    path, concurrency = SET_UPS.get(workload, ("/hook", None))
    with (
        TemporaryDirectory() as folder,
        closing(CONTENDERS[name](Path(folder), receiver + path, concurrency)) as scheduler,
    ):
        return workload(scheduler, receiver)


def race(chosen: set[str], rounds: int) -> dict[str, dict[str, list[float]]]:
    """The contenders take turns within each round, each time in a new process on a new store."""
    names = chosen & set(CONTENDERS) or set(CONTENDERS)
    if "BullMQ" in names and (lacking := bullmq.missing()):
        print(f"BullMQ is left out, as this machine lacks {lacking}.")
        names.remove("BullMQ")
    wanted = [each for each in WORKLOADS if each.__name__ in chosen] or list(WORKLOADS)
    heats = [(name, each) for each in wanted for name in WORKLOADS[each] if name in names]
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with receiving() as receiver:
        for name, workload in heats * rounds:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                figures = process.submit(measure, name, workload, receiver).result()
            for figure, value in figures.items():
                results[figure][name].append(value)
    return results


def _cell(values: list[float]) -> str:
    spell = "{:,.1f}".format if abs(median(values)) < 100 else "{:,.0f}".format
    return f"{spell(median(values))} ({spell(min(values))} to {spell(max(values))})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these contenders or workloads")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="where to draw the burst rates, as SVG")
    arguments = parser.parse_args()
    results = race(set(arguments.names), arguments.rounds)
    print(f"| median (range) | {' | '.join(CONTENDERS)} |\n{'| --- ' * (len(CONTENDERS) + 1)}|")
    for figure, values in results.items():
        cells = (_cell(values[name]) if name in values else "" for name in CONTENDERS)
        print(f"| {figure} | {' | '.join(cells)} |")
    if arguments.chart:
        rates = {name: median(values) for name, values in results["burst, jobs/s"].items()}
        arguments.chart.write_text(chart.bars("10,000 jobs due at once: jobs a second", rates))


if __name__ == "__main__":
    main()
