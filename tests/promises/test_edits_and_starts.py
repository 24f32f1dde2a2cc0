"""Promise 4 for actions and plans: no attempt begins under one whose edit was acknowledged."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from duetime.local.direct import DirectApi
from tests.worlds.world import User

NEW_TARGET = {"target": {"type": "http", "url": "https://receiver.example/new"}}


def test_on_aws_a_start_that_read_the_old_action_is_withdrawn_and_costs_no_attempt(cloud):
    cloud.action()
    job_id = cloud.post("/jobs", action="chat/send")["jobId"]
    cloud.before_commit(lambda: cloud.put("/actions/chat/send", **NEW_TARGET), touching="job/")
    cloud.advance("5s")
    assert [(call.url[-4:], call.attempt) for call in cloud.receiver.calls] == [("/new", 1)]
    assert len(cloud.job(job_id)["attempts"]) == 1


def test_on_aws_a_pause_of_the_action_beats_the_start_that_it_races(cloud):
    cloud.action()
    job_id = cloud.post("/jobs", action="chat/send")["jobId"]
    cloud.before_commit(lambda: cloud.post("/actions/chat/send/pause"), touching="job/")
    cloud.advance("1m")
    assert (cloud.receiver.calls, cloud.job(job_id)["attempts"]) == ([], [])


def test_on_aws_a_start_that_read_the_old_price_is_billed_at_the_new_one(cloud):
    acme = cloud.member("acme", plan="premium")
    acme.action()
    acme.put("/schedules/s", action="chat/send", cadence="daily", billingMode="usage")
    acme.post("/schedules/s/run")
    plan = {"maxWorks": 15, "cadences": ["daily"], "usagePriceCents": 700}
    cloud.before_commit(lambda: cloud.put("/plans/premium", **plan), touching="job/")
    cloud.advance("5s")
    assert [entry["amountCents"] for entry in acme.items("/usage")] == [700]


@pytest.fixture
def other_process(local):
    api = DirectApi(local.folder)
    api.runtime.clock = local.clock
    api.store._db.execute("PRAGMA busy_timeout = 0")
    with closing(api.store):
        yield User(SimpleNamespace(handle=api), api.key)


def test_on_sqlite_another_process_cannot_edit_between_a_starts_read_and_its_commit(
    local, other_process
):
    statuses = []

    def edit():
        statuses.append(other_process.call("PUT", "/actions/chat/send", NEW_TARGET).status)

    local.action()
    local.post("/jobs", action="chat/send")
    local.before_commit(edit, touching="job/")
    local.advance()
    edit()
    local.post("/jobs", action="chat/send")
    local.advance()
    assert statuses == [503, 200]
    assert [call.url[-4:] for call in local.receiver.calls] == ["send", "/new"]
