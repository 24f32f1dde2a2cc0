"""Times the routes, console pages, commands and client calls, on a small store and a large one."""

import os
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any

from benchmarks.receiver import lateness, receiving
from benchmarks.stock import stock
from benchmarks.subject import ACTION, COMMAND, KEY, Duetime
from benchmarks.workloads import Figures
from duetime import Client

SIZES = {"100 jobs, 10 schedules": 50, "100,000 jobs, 10,000 schedules": 50_000}

LATER = {"action": ACTION, "delay": "30d"}
LARGE = {"rows": [{"id": n, "name": f"row {n}", "score": n / 7} for n in range(4000)]}
CRON = {"cron": "0 9 * * MON-FRI", "timezone": "Europe/Paris"}
WRITES: dict[str, tuple[str, str, Any]] = {
    "POST /jobs": ("POST", "/jobs", LATER),
    "POST /jobs, 200 KB": ("POST", "/jobs", LATER | {"payload": LARGE}),
    "POST /jobs/batch, 1,000": ("POST", "/jobs/batch", {"jobs": [LATER] * 1000}),
    "PUT /schedules/ID": ("PUT", "/schedules/timed", {"action": ACTION, **CRON}),
    "PUT /works/ID/schedule": ("PUT", "/works/w/schedule", {"cadence": "monthly"}),
    "POST /preview, 1,000 times": ("POST", "/preview", CRON | {"count": 1000}),
}
READS = (
    *("/jobs", "/jobs?limit=1000", "/jobs?status=pending", "/jobs?status=failed"),
    *("/schedules", "/schedules?limit=1000", "/schedules?dueBefore=2001-01-01T00:00Z"),
    *("/schedules/s1", "/actions", "/works", "/usage", "/notifications", "/openapi.json"),
)
PAGES = (
    *("", "/schedules", "/schedules/s1", "/schedules/s1/edit", "/jobs", "/jobs?status=pending"),
    *("/actions", "/works", "/works/w", "/usage", "/notifications", "/keys", "/tenants"),
)
COMMANDS = (
    *("--help", "job list", "job list --status pending", "schedule list", "preview @daily"),
    *("run system echo --delay 30d", "export"),
)


def milliseconds(call: Callable[[], object], times: int = 5) -> float:
    return median(repeat(call, number=1, repeat=times)) * 1000


def time_command(folder: Path, line: str, times: int = 5) -> float:
    # An installed package has its bytecode, which this variable would keep from being written.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    words = [COMMAND, *line.split()]
    return milliseconds(
        lambda: subprocess.run(words, cwd=folder, env=environment, check=True, capture_output=True),
        times,
    )


def sign_in(duetime: Duetime) -> dict[str, str]:
    form = {"key": KEY}
    signed_in = duetime.http.request(
        "POST", f"{duetime.url}/console/login", fields=form, encode_multipart=False
    )
    return {"Cookie": signed_in.headers["Set-Cookie"].partition(";")[0]}


def time_console(duetime: Duetime) -> Figures:
    cookie = sign_in(duetime)
    return {f"/console{p}": duetime.time("GET", f"/console{p}", headers=cookie) for p in PAGES}


def time_client(name: str, client: Client) -> Figures:
    with client:
        return {f"client.run, {name}": milliseconds(lambda: client.run(ACTION, delay="30d"), 101)}


def measure(folder: Path, receiver: str) -> Figures:
    with closing(Duetime(folder, f"{receiver}/hook")) as duetime:
        duetime.call("PUT", "/works/w", {"action": ACTION, "lastRequestData": {"due": 0}})
        duetime.call(
            "PUT", "/schedules/s1", {"action": ACTION, "every": "2w", "payload": {"due": 0}}
        )
        duetime.call("POST", "/schedules/s1/run")
        lateness(receiver, 1)
        figures = {f"GET {path}": duetime.time("GET", path) for path in READS}
        figures |= time_console(duetime)
        figures |= {f"duetime {line}": time_command(folder, line) for line in COMMANDS}
        exported = subprocess.check_output([COMMAND, "export"], cwd=folder)
        (folder / "exported.yaml").write_bytes(exported)
        figures["duetime apply, with nothing changed"] = time_command(folder, "apply exported.yaml")
        figures |= time_client("by URL", Client(duetime.url, KEY))
        figures |= time_client("by folder", Client(path=folder))
        return figures | {name: duetime.time(*call) for name, call in WRITES.items()}


def main() -> None:
    columns = []
    with receiving() as receiver:
        for half in SIZES.values():
            with TemporaryDirectory() as folder:
                stock(Path(folder), receiver, finished=half, pending=half, schedules=half // 5)
                columns.append(measure(Path(folder), receiver))
    print(f"| median, ms | {' | '.join(SIZES)} |\n| --- | --- | --- |")
    for name in columns[0]:
        print(f"| `{name}` | {' | '.join(f'{column[name]:,.1f}' for column in columns)} |")


if __name__ == "__main__":
    main()
