"""What a server keeps within bounds: its disk, its log, its memory and its work for each write."""

import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from duetime.core.limits import DAY
from duetime.core.records.documents import Blob
from duetime.core.rules.attempts import Outcome
from duetime.local.direct import DirectApi
from tests.worlds.world import User

MB = 1024 * 1024
BIG_JOB = {"action": "system/echo", "payload": "x" * 250_000}


def test_on_a_full_disk_what_expires_makes_room_even_after_a_jump_of_the_clock(local):
    local.post("/jobs/batch", jobs=[{"action": "system/echo", "payload": "x" * 1000}] * 1000)
    local.advance()
    with patch("shutil.disk_usage", return_value=SimpleNamespace(free=0)):
        assert local.call("POST", "/jobs", BIG_JOB).status == 503
        local.clock.jump(31 * DAY)
        local.advance("5s")
        assert local.call("POST", "/jobs", BIG_JOB).status == 200


def test_the_log_shrinks_after_a_long_read(local):
    log = Path(f"{local.folder.database}-wal")
    with closing(sqlite3.connect(local.folder.database, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM records").fetchall()
        for _ in range(5):
            local.post("/jobs/batch", jobs=[BIG_JOB | {"delay": "1d"}] * 15)
        assert log.stat().st_size > 16 * MB
    local.advance("11s")
    assert log.stat().st_size <= 8 * MB


def test_a_delivery_keeps_no_other_jobs_payload_in_memory(local):
    kept = []

    async def look(delivery):
        kept.append([record for _, record in delivery.known.values() if record])
        return Outcome()

    local.installation.targets["echo"] = look
    local.post("/jobs/batch", jobs=[BIG_JOB] * 5)
    local.advance()
    assert len(kept) == 5
    assert all(len(each) <= 3 and Blob not in map(type, each) for each in kept)


def test_another_processs_write_has_only_its_own_lane_read(local):
    for n in range(50):
        local.action(f"many/a{n}")
        local.post("/jobs", action=f"many/a{n}", delay="30d")
    local.advance("1s")
    other = DirectApi(local.folder)
    other.runtime.clock = local.clock
    with closing(other.store):
        User(SimpleNamespace(handle=other), other.key).post("/jobs", action="many/a7")
    with (
        patch.object(local.store, "due", wraps=local.store.due) as due,
        patch.object(local.store, "lane_heads") as rescan,
    ):
        local.advance()
    assert {call.args[0] for call in due.call_args_list} <= {"job/default/many/a7", "running"}
    assert (rescan.called, len(local.receiver.calls)) == (False, 1)


def test_health_fails_as_soon_as_a_stop_begins(local):
    local.advance()
    assert local.call("GET", "/health").status == 200
    local.installation.dispatcher.stop()
    assert local.call("GET", "/health").status == 503
