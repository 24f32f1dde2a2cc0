"""Times each feature through each interface: `python -m benchmarks.features [local|lambda]`.

The stores have keys, tags, rules with holidays, tenants, and a paused action whose jobs wait.
"""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.interfaces import milliseconds, sign_in, time_command
from benchmarks.receiver import receiving
from benchmarks.subject import KEY, Duetime
from duetime import Client

LOCAL_SIZES, LAMBDA_SIZES = (200, 100_000), (200, 3000)
RULE = {
    "rrule": "FREQ=MONTHLY;BYDAY=MO,TH;BYSETPOS=2,-1;BYHOUR=7;BYMINUTE=45;BYSECOND=0",
    "timezone": "America/Sao_Paulo",
    "businessDays": {"holidays": "BR"},
    "onClosedDay": "previous",
}
RULE_KEYWORDS = {
    "rrule": RULE["rrule"],
    "timezone": RULE["timezone"],
    "business_days": RULE["businessDays"],
    "on_closed_day": "previous",
}
RULE_OPTIONS = (
    f"--rrule {RULE['rrule']} --tz America/Sao_Paulo --holidays BR --on-closed-day previous"
)
REMINDER = {"action": "shop/remind", "delay": "9d", "key": "cart:77", "tags": ["region:3"]}


class Feature(NamedTuple):
    """`{job}` stands for the id of a pending job, which is another at each call."""

    request: str
    body: Any
    client: Callable[[Client, str], object]
    command: str
    page: str | None = None

    def request_for(self, job: str) -> tuple[str, str, Any]:
        method, path = self.request.format(job=job).split()
        return method, path, json.loads(json.dumps(self.body).replace("{job}", job))


def finding(kind: str, **filters: str) -> Feature:
    query = "&".join(f"{name}={value}" for name, value in filters.items())
    options = " ".join(f"--{name} {value}" for name, value in filters.items())
    return Feature(
        f"GET /{kind}s?{query}",
        None,
        lambda client, _: next(iter(getattr(client, f"{kind}s").list(**filters)), None),
        f"{kind} list {options}",
        f"/{kind}s?{query}",
    )


FEATURES = {
    "Find a job by key": finding("job", key="cart:77"),
    "List jobs by tag": finding("job", tag="region:3"),
    "List jobs by action and status": finding("job", action="shop/export", status="pending"),
    "Search jobs in vain": finding("job", origin="backfill"),
    "List schedules by tag": finding("schedule", tag="region:3"),
    "Search schedules in vain": finding("schedule", search="nowhere"),
    "Replace a job by key": Feature(
        "POST /jobs",
        REMINDER,
        lambda client, _: client.jobs.create(**REMINDER),
        "run shop remind --delay 9d --job-key cart:77 --job-tag region:3",
    ),
    "Move a job": Feature(
        "PATCH /jobs/{job}",
        {"delay": "8d"},
        lambda client, job: client.jobs.update(job, delay="8d"),
        "job set {job} --delay 8d",
        "/jobs/{job}/edit",
    ),
    "Count a tag's jobs for a bulk change": Feature(
        "POST /jobs/bulk",
        {"operation": "cancel", "filter": {"tag": "region:3"}, "dryRun": True},
        lambda client, _: client.jobs.bulk("cancel", dry_run=True, tag="region:3"),
        "job cancel --tag region:3 --dry-run",
        "/bulk?operation=cancel&tag=region:3",
    ),
    "Edit a schedule": Feature(
        "PATCH /schedules/report-3",
        {"note": "{job}"},
        lambda client, job: client.schedules.update("report-3", note=job),
        "schedule set report-3 --note {job}",
        "/schedules/report-3/edit",
    ),
    "Preview 100 times of a rule with holidays": Feature(
        "POST /preview",
        RULE | {"count": 100},
        lambda client, _: client.schedules.preview(count=100, **RULE_KEYWORDS),
        f"preview {RULE_OPTIONS} --count 100",
    ),
    "Show a paused action's status": Feature(
        "GET /actions/shop/export",
        None,
        lambda client, _: client.actions.get("shop/export"),
        "action info shop/export",
        "/actions/shop/export",
    ),
    "Edit an action": Feature(
        "PATCH /actions/shop/remind",
        {"note": "{job}"},
        lambda client, job: client.actions.update("shop/remind", note=job),
        "action set shop/remind --note {job}",
        "/actions/shop/remind/edit",
    ),
    "Rotate a secret": Feature(
        "POST /actions/shop/remind/rotate-secret",
        {"overlap": "0s"},
        lambda client, _: client.actions.rotate_secret("shop/remind", overlap="0s"),
        "action rotate-secret shop/remind --overlap 0s",
    ),
    "List tenants": Feature(
        "GET /tenants",
        None,
        lambda client, _: next(iter(client.tenants.list())),
        "tenant list",
        "/tenants",
    ),
    "Erase a job": Feature(
        "DELETE /jobs/{job}",
        None,
        lambda client, job: client.jobs.delete(job),
        "job delete {job} --yes",
    ),
}


def stock(call: Callable[..., Any], url: str, jobs: int) -> Iterator[str]:
    """Gives the ids of some of the jobs. There is a schedule for every ten, a tenant for 100."""
    for action in ("remind", "export"):
        call("PUT", f"/actions/shop/{action}", {"target": {"type": "http", "url": url}})
    call("POST", "/actions/shop/export/pause")
    ids = []
    for start in range(0, jobs, 200):
        batch = [
            {"action": "shop/export", "expireAfter": "30d"}
            if n % 10 == 9
            else REMINDER | {"key": f"cart:{n}", "tags": [f"region:{n % 20}", f"user:{n // 3}"]}
            for n in range(start, start + 200)
        ]
        ids += (job["jobId"] for job in call("POST", "/jobs/batch", {"jobs": batch})["items"])
    for n in range(jobs // 10):
        timing = RULE if n % 2 else {"cron": [f"{n % 60} 5 29 2 *", f"0 {n % 24} 31 12 *"]}
        labels = {"tags": [f"region:{n % 20}"], "note": f"Report {n}"}
        call("PUT", f"/schedules/report-{n}", {"action": "shop/export", **timing, **labels})
    for n in range(jobs // 100):
        call("PUT", f"/tenants/customer-{n}", {"plan": "free"})
    return cycle(ids[-100:])


def time_locally(jobs: int) -> dict[str, list[float | None]]:
    with (
        receiving() as receiver,
        TemporaryDirectory() as folder,
        closing(Duetime(Path(folder), receiver)) as duetime,
        Client(duetime.url, KEY) as client,
    ):
        ids, cookie = stock(duetime.call, f"{receiver}/hook", jobs), sign_in(duetime)

        def time_each_way(feature: Feature) -> list[float | None]:
            commands = (feature.command.format(job=next(ids)) for _ in range(5))
            page = feature.page and f"/console{feature.page.format(job=next(ids))}"
            return [
                milliseconds(lambda: duetime.call(*feature.request_for(next(ids)))),
                milliseconds(lambda: feature.client(client, next(ids))),
                median(time_command(Path(folder), command, times=1) for command in commands),
                duetime.time("GET", page, headers=cookie) if page else None,
            ]

        return {name: time_each_way(feature) for name, feature in FEATURES.items()}


def time_on_lambda(jobs: int) -> dict[str, list[float | None]]:
    """The time that a warm function waits for AWS in the simulated cloud, without its CPU time."""
    from infra.app import template
    from tests.worlds.cloud.concurrent import ConcurrentCloud
    from tests.worlds.cloud.faults import Faults
    from tests.worlds.cloud.template import Stack

    with closing(ConcurrentCloud(Stack(template()), Faults.usual())) as cloud:

        def call(method: str, path: str, body: Any = None) -> Any:
            cloud.advance("1s")  # To stay under the API's throttle.
            return cloud.call(method, path, body).data

        def wait_for(feature: Feature) -> int:
            cloud.advance("1s")
            started = cloud.clock.monotonic()
            answer = cloud.call(*feature.request_for(next(ids)))
            assert answer.status == 200, answer.text
            return cloud.clock.monotonic() - started

        ids = stock(call, "https://receiver.example/hook", jobs)
        return {name: [median(wait_for(each) for _ in range(5))] for name, each in FEATURES.items()}


def main() -> None:
    chosen, headings, rows = (
        sys.argv[1:] or ["local", "lambda"],
        [],
        {name: [] for name in FEATURES},
    )
    for runtime, names, measure, sizes in (
        ("local", ["HTTP", "client", "command", "console"], time_locally, LOCAL_SIZES),
        ("lambda", ["Lambda"], time_on_lambda, LAMBDA_SIZES),
    ):
        if runtime in chosen:
            headings += names
            small, large = map(measure, sizes)
            for name, row in rows.items():
                row += map(_cell, small[name], large[name])
    print(f"| median ms, small / large | {' | '.join(headings)} |")
    print("| --- " * (len(headings) + 1) + "|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(row)} |")


def _cell(*times: float | None) -> str:
    return " / ".join(f"{ms:,.{int(ms < 10)}f}" for ms in times if ms is not None)


if __name__ == "__main__":
    main()
