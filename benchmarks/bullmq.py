"""BullMQ on Redis with every write synced, in Node."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

# `make bench` installs the packages here.
MODULES = Path(sys.prefix) / "bullmq" / "node_modules"


def missing() -> str | None:
    """What it needs and this machine lacks."""
    programs = [name for name in ("redis-server", "node") if not shutil.which(name)]
    return ", ".join(programs if MODULES.is_dir() else [*programs, str(MODULES)]) or None


class BullMq:
    seconds_per_job = 0.0003

    def __init__(self, folder: Path, url: str, concurrency: int | None) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        self.redis = subprocess.Popen(
            ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder, *durable],
            stdout=subprocess.PIPE,
            text=True,
        )
        next(line for line in self.redis.stdout or () if "Ready to accept" in line)
        script = Path(__file__).with_name("bullmq_worker.cjs")
        self.node = subprocess.Popen(
            ["node", script, port, url, str(concurrency or 100)],
            env=os.environ | {"NODE_PATH": str(MODULES)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._answer()

    def add(self, dues: list[float]) -> None:
        print(json.dumps(dues), file=self.node.stdin, flush=True)
        self._answer()

    def close(self) -> None:
        self.node.communicate()
        self.redis.kill()
        self.redis.communicate()

    def _answer(self) -> None:
        assert self.node.stdout
        assert self.node.stdout.readline(), "the worker has stopped"
