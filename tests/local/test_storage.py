"""The SQLite file in bad times: full, locked, damaged, or from the future."""

import asyncio
import sqlite3
import stat
from contextlib import closing, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from aiohttp.test_utils import RawTestServer, TestClient

from duetime.core.errors import Unavailable, Unreadable
from duetime.local.direct import DirectApi
from duetime.local.folder import Folder
from duetime.local.http import Gateway
from tests.worlds.local import LocalWorld
from tests.worlds.world import User

BIG_JOB = {"action": "system/echo", "payload": "x" * 100_000}


@contextmanager
def full_disk(world):
    with patch("shutil.disk_usage", return_value=SimpleNamespace(free=0)):
        yield


@contextmanager
def locked(world):
    world.store._db.execute("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(world.folder.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("trouble", [full_disk, locked])
def test_a_store_in_trouble_accepts_nothing_and_then_recovers(local, trouble):
    with trouble(local):
        assert local.call("POST", "/jobs", BIG_JOB).status == 503
        assert local.items("/jobs") == []
    local.post("/jobs", **BIG_JOB)
    local.advance()
    assert [job["status"] for job in local.items("/jobs")] == ["succeeded"]


def test_requests_that_share_a_failed_commit_are_accepted_only_if_stored(local):
    async def post_together():
        gateway = Gateway(local.installation.api, local.store)
        async with TestClient(RawTestServer(gateway)) as client:
            headers = {"Authorization": f"Bearer {local.key}"}
            bodies = [{"action": "system/echo"}, BIG_JOB, {"action": "system/echo"}]
            replies = (client.post("/jobs", json=body, headers=headers) for body in bodies)
            return [reply.status for reply in await asyncio.gather(*replies)]

    with full_disk(local):
        statuses = asyncio.run(post_together())
    assert statuses[1] == 503
    assert statuses.count(200) == len(local.items("/jobs"))


def test_nothing_is_delivered_while_its_attempt_cannot_be_stored(local):
    local.action()
    local.post("/jobs", action="chat/send")
    with locked(local), pytest.raises(Unavailable):
        local.advance()
    assert local.receiver.calls == []
    local.advance()
    assert len(local.receiver.calls) == 1


def test_an_outcome_waits_out_a_locked_store_and_is_not_delivered_again(local):
    local.action()
    job_id = local.post("/jobs", action="chat/send")["jobId"]
    lock = locked(local)
    local.receiver.answers = [lambda call: lock.__enter__()]
    with pytest.raises(Unavailable):
        local.advance()
    local.stall("10m")
    lock.__exit__(None, None, None)
    local.advance()
    assert (local.job(job_id)["status"], len(local.receiver.calls)) == ("succeeded", 1)


def scribble(path):
    path.write_bytes(b"not a database, " * 1000)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])


def from_the_future(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 3")


def of_another_program(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (scribble, "is damaged"),
        (cut_short, "is damaged"),
        (from_the_future, "format 3, newer than 2"),
        (of_another_program, "not a Duetime store"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_untouched(tmp_path, spoil, cause):
    folder = Folder(tmp_path)
    folder.create()
    spoil(folder.database)
    before = folder.database.read_bytes()
    with pytest.raises(Unreadable, match=cause):
        folder.create()
    assert folder.database.read_bytes() == before


def test_only_the_owner_can_read_the_folder_and_git_ignores_it(tmp_path):
    folder = Folder(tmp_path)
    folder.create()
    folder.operator_key()
    with closing(folder.open()):
        paths = [folder.home, *folder.home.iterdir()]
        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}
    assert (folder.home / ".gitignore").read_text() == "*\n"


def test_a_backup_taken_while_serving_holds_every_accepted_job(local, tmp_path_factory):
    ticket = local.post("/jobs", action="system/echo", delay="1h")
    restored = Folder(tmp_path_factory.mktemp("restored"))
    restored.home.mkdir()
    local.sql("VACUUM INTO ?", str(restored.database))
    with closing(LocalWorld(restored.root)) as world:
        world.advance("1h")
        assert world.job(ticket["jobId"])["status"] == "succeeded"


def test_the_file_stops_growing_under_steady_load(local):
    local.restart(DUETIME_RETENTION_DAYS="1")
    pages = []
    for _ in range(12):
        local.post("/jobs/batch", jobs=[{"action": "system/echo"}] * 300 + [BIG_JOB])
        local.advance("12h")
        pages += local.sql("PRAGMA page_count")[0]
    assert pages[-1] <= pages[4] * 1.05


def test_a_job_written_by_another_process_is_noticed(local):
    local.action()
    local.advance()
    other = DirectApi(local.folder)
    other.runtime.clock = local.clock
    with closing(other.store):
        User(SimpleNamespace(handle=other), other.key).post("/jobs", action="chat/send")
    local.advance()
    assert len(local.receiver.calls) == 1
