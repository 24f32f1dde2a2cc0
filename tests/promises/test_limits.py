"""Each stated limit: up to it is accepted, and over it is refused by name, in little memory."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

KB, MB = 1024, 1024 * 1024
NOW = 1_803_888_000
JOB = {"action": "chat/send", "delay": "1h"}
TARGET = {"type": "http", "url": "https://receiver.example/"}


def job(**fields):
    return "POST", "/jobs", JOB | fields


def action(**fields):
    return "PUT", "/actions/a/b", {"target": TARGET, **fields}


def nested(levels):
    return "POST", "/service/chat/send", b"[" * levels + b"]" * levels


def padded(size):
    return "POST", "/jobs", json.dumps(JOB).encode().ljust(size)


def cron(length):
    return "POST", "/preview", {"cron": ("0" + ",0" * length)[: length - 9] + "0 * * * *"}


def backfill(count):
    return "POST", "/schedules/s/backfill", {"from": NOW - count + 1, "to": NOW}


# A request of size n, the largest n allowed, an n far over it, and what the refusal must name.
LIMITS = {
    "payload": (lambda n: job(payload="x" * (n - 2)), 256 * KB, 4 * MB, "256 KB"),
    "levels": (nested, 32, MB, "32 levels"),
    "request": (padded, 5 * MB, 6 * MB, "5 MB"),
    "batch": (lambda n: ("POST", "/jobs/batch", {"jobs": [JOB] * n}), 1000, 100_000, "1,000"),
    "backfill": (backfill, 1000, 800_000_000, "1,000"),
    "preview": (lambda n: ("POST", "/preview", {"every": "1s", "count": n}), 1000, 10**30, "1000"),
    "cron": (cron, 1000, 4 * MB, "1,000"),
    "delay": (lambda n: job(delay=f"{n}d"), 36_525, 10**29, "100 years"),
    "every": (lambda n: ("POST", "/preview", {"every": f"{n}mo"}), 1200, 10**29, "100 years"),
    "attempts": (lambda n: job(retry={"maxAttempts": n}), 25, 10**30, "25"),
    "timeout": (lambda n: action(timeoutSeconds=n), 840, 600_000, "840"),
    "callback": (
        lambda n: action(timeoutSeconds=n, completion="callback"),
        604_800,
        1e300,
        "604800",
    ),
    "page": (lambda n: ("GET", f"/jobs?limit={n}", None), 1000, 10**30, "1000"),
    "id": (lambda n: ("PUT", f"/works/{'x' * n}", {"action": "chat/send"}), 128, 8000, "128"),
    "name": (lambda n: ("PUT", f"/actions/a/{'x' * n}", {"target": TARGET}), 128, 8000, "128"),
    "year": (lambda n: job(delay=None, time=f"{n}-12-31T23:59:59Z"), 2199, 9999, "2199"),
}


@pytest.mark.parametrize(("request_of", "most", "far_over", "name"), LIMITS.values(), ids=LIMITS)
def test_a_limit_is_exact_and_named(local, request_of, most, far_over, name):
    local.action()
    local.put("/schedules/s", action="chat/send", every="1s", enabled=False)
    assert local.call(*request_of(most)).data
    for size in (most + 1, far_over):
        refusal = local.call(*request_of(size))
        assert refusal.status in (400, 413)
        assert name in refusal.error["message"]


def swollen_requests():
    """Each is under 5 MB, and is far larger once it is parsed, or has a fault in each value."""
    keys = ",".join(f'"{n:x}":1' for n in range(500_000))
    lists = ",".join(["[" * 30 + "]" * 30] * 80_000)
    yield "POST", "/jobs", f'{{"action": "system/echo", "payload": [{lists}]}}'
    yield "POST", "/jobs", f'{{"action": "system/echo", "retry": {{{keys}}}}}'
    yield "POST", "/jobs/batch", f'{{"jobs": [{{{keys}}}]}}'
    yield "PUT", "/actions/a/b", f'{{"target": {{"type": "http", "headers": {{{keys}}}}}}}'
    yield "PUT", "/works/w/schedule", f'{{"providerOverrides": {{{keys}}}}}'
    yield "PUT", "/providers/ai", f'{{"providers": [{"0," * 2_000_000}0]}}'


def test_no_request_swells_past_400_mb(tmp_path):
    script = f"""
import resource
from pathlib import Path
from tests.promises.test_limits import swollen_requests
from tests.worlds.local import LocalWorld

world = LocalWorld(Path({str(tmp_path)!r}))
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
for method, path, body in swollen_requests():
    print(world.call(method, path, body.encode()).status)
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.stdout.split() == ["413", *["400"] * 5], done.stderr[-2000:]


@pytest.mark.parametrize("text", ["[" * 40, '\\"' + "{" * 40, "Infinity", "\\"])
def test_what_stands_inside_a_string_counts_for_no_limit_but_size(local, text):
    local.action()
    assert local.call(*job(payload=[text, "[" * 40, text])).data
    too_deep = json.loads("[" * 32 + "]" * 32)
    assert "32 levels" in local.call(*job(payload=[text, too_deep])).error["message"]
