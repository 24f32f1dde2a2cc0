"""Stores that format 1 wrote, which every later release must open. Never regenerate format_1/.

Both hold the same story, with each kind of record and each state of a job, stopped in the middle
of a delivery. The keys and secrets in them were made for these tests.
"""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import pytest
from standardwebhooks import Webhook

from duetime.core.choices import JobStatus
from duetime.core.records.codec import decode
from duetime.local.folder import Folder
from duetime.service.runtime import Runtime
from duetime.service.usecases.sessions import Sessions
from tests.worlds.clock import ms
from tests.worlds.local import LocalWorld
from tests.worlds.world import OPERATOR_KEY, User

DATA = Path(__file__).with_name("format_1")
HELD = json.loads((DATA / "held_by_users.json").read_text())
ITEMS = [json.loads(line) for line in (DATA / "dynamodb.jsonl").read_text().splitlines()]
KINDS = "action blob job key ledger litter notification plan providers schedule session subtotal"


@pytest.fixture
def sqlite(tmp_path):
    folder, script = Folder(tmp_path), (DATA / "sqlite.sql").read_text()
    folder.home.mkdir()
    with closing(sqlite3.connect(folder.database)) as db:
        db.executescript(script)
    with closing(LocalWorld(tmp_path)) as world:
        yield world, re.findall(r"VALUES \('([^']+)'", script)


@pytest.fixture
def dynamodb(cloud):
    for item in ITEMS:
        cloud.account.client("dynamodb").put_item(TableName=cloud.table.name, Item=item)
    return cloud, [key for item in ITEMS if not (key := item["key"]["S"]).startswith("heartbeat/")]


@pytest.fixture(params=["sqlite", "dynamodb"])
def stored(request):
    world, keys = request.getfixturevalue(request.param)
    world.clock.ms = ms(HELD["now"])
    return world, keys


@pytest.fixture
def world(stored):
    return stored[0]


@pytest.fixture
def owner(world):
    return User(world, HELD["key"])


def named(owner, name):
    return next(job for job in owner.items("/jobs") if (job["payload"] or {}).get("name") == name)


def test_every_record_opens(stored):
    world, keys = stored
    records = [decode(key, body) for key, (_, body) in world.store.get(keys).items()]
    assert sorted(record.key for record in records) == sorted(keys)
    assert {record.kind for record in records} == {*KINDS.split(), "tally", "tenant", "work"}


def test_it_reads_as_it_was_written(world, owner):
    assert all(owner.items(f"/jobs?status={status}") for status in get_args(JobStatus))
    assert named(owner, "succeeded")["attempts"][0]["response"] == "thanks"
    assert named(owner, "cancelled")["payload"]["text"] == "x" * 2100
    assert named(owner, "report")["result"] == {"pages": 3}
    schedules = {each["scheduleId"]: each["status"] for each in owner.items("/schedules")}
    assert schedules == {"held": "paused", "report": "active", "work:site": "active"}
    assert [work["scheduledCadence"] for work in owner.items("/works")] == ["hourly"]
    assert [each["type"] for each in owner.items("/notifications")] == ["job_failed"]
    assert [entry["historyId"] for entry in owner.items("/usage")] == ["h1"]
    assert owner.get("/usage")["totalCents"] == 250
    assert world.get("/actions/aws/queue")["target"]["type"] == "sqs"
    assert world.get("/providers/ai")["providers"] == ["anthropic"]


def test_what_users_hold_still_works(world, owner):
    again = {"action": "chat/send", "payload": {"name": "failed"}, "idempotencyKey": "failed"}
    assert owner.post("/jobs", **again)["jobId"] == named(owner, "failed")["jobId"]
    callback = f"/callbacks/acme/{named(owner, 'awaited')['jobId']}/complete"
    assert User(world, HELD["callbackToken"]).post(callback)["status"] == "succeeded"
    sessions = Sessions(Runtime(world.store, None, None, world.clock), OPERATOR_KEY)
    assert sessions.caller(HELD["session"]).tenant == "acme"


def test_it_runs_on(world, owner):
    owner.post("/schedules/held/resume")
    world.advance_to("2027-03-01T10:01:00Z")
    calls = world.receiver.calls
    ran = [(call.payload.get("request", call.payload)["name"], call.attempt) for call in calls]
    assert sorted(ran[:3]) == [("held", 1), ("held", 1), ("interrupted", 1)]
    assert ran[3:] == [("report", 1), ("retry", 2), ("site", 1), ("pending", 1), ("site", 1)]
    assert calls[3].scheduled_for == "2027-03-01T08:30:00Z"
    assert owner.get("/usage")["totalCents"] == 3 * 250

    large = calls[6]
    assert (large.payload["text"], large.headers["x-team"]) == ("x" * 2100, "blue")
    sent = datetime.fromtimestamp(large.at // 1000, UTC)
    signature = Webhook(HELD["signingSecret"]).sign(large.job_id, sent, large.body.decode())
    assert large.headers["webhook-signature"] == signature
