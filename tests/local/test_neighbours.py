"""One target, tenant or record in trouble doesn't hold up the others."""

import asyncio

import pytest

from duetime.core.rules.attempts import Outcome
from duetime.service.engine.flow.capacity import FIRST_LIMIT, Capacity
from tests.worlds.virtual_time import serve


def started_while_hanging(world):
    """The actions of the deliveries that start, when only those named good/… ever answer."""
    started = []

    async def target(delivery):
        started.append(delivery.job.action)
        if not delivery.job.action.startswith("good/"):
            await asyncio.Event().wait()
        return Outcome()

    serve(world, target, "200ms")
    return started


def flood(user, action, jobs, delay=0):
    user.action(action)
    user.post("/jobs/batch", jobs=[{"action": action, "delay": delay}] * jobs)


def test_another_action_fires_while_thousands_of_jobs_hang(local):
    for _ in range(3):
        flood(local, "bad/hang", 1000)
    flood(local, "good/send", 200, delay=50)
    started = started_while_hanging(local)
    assert started.count("good/send") == 200
    assert started.count("bad/hang") == FIRST_LIMIT


def test_a_tenant_with_many_hanging_actions_leaves_room_for_other_tenants(local):
    noisy, quiet = local.member("noisy"), local.member("quiet")
    for n in range(15):
        flood(noisy, f"bad/hang{n}", 200)
    flood(quiet, "good/send", 20, delay=50)
    assert started_while_hanging(local).count("good/send") == 20


@pytest.mark.parametrize("seconds_a_call", [2, 3600], ids=["backlogged", "hung"])
def test_a_newcomer_starts_at_once_beside_a_thousand_busy_tenants(local, seconds_a_call):
    lateness, busy_tenants = [], set()

    async def target(delivery):
        if delivery.job.tenant == "newcomer":
            lateness.append(local.clock.now() - delivery.job.run_at)
        else:
            busy_tenants.add(delivery.job.tenant)
            await asyncio.sleep(seconds_a_call)
        return Outcome()

    # What `serve` has once it has raised its limit on open files.
    local.installation.engine.capacity = Capacity(5120)
    with local.store.together():
        for n in range(1000):
            local.put(f"/tenants/tenant{n}")
            flood(local.within(f"tenant{n}"), "bad/slow", 8)
    newcomer = local.member("newcomer")
    for delay in (500, 2500):
        flood(newcomer, "good/send", 1, delay)
    serve(local, target, "3s")
    assert (lateness, len(busy_tenants)) == ([0, 0], 1000)


def test_a_shared_action_that_hangs_takes_one_actions_share(local):
    local.action("bad/hang", shared=True)
    for n in range(FIRST_LIMIT + 10):
        user = local.member(f"tenant{n}")
        user.put("/works/w", action="bad/hang", lastRequestData={})
        user.put("/works/w/schedule", cadence="daily", startAt=local.clock.now() + 10)
    assert len(started_while_hanging(local)) == FIRST_LIMIT


def test_an_exception_in_one_delivery_fails_only_that_attempt(local):
    local.action()
    local.receiver.answers = [lambda call: 1 / 0]
    first, second = local.post("/jobs/batch", jobs=[{"action": "chat/send"}] * 2)["items"]
    local.advance()
    assert local.job(first["jobId"])["error"] == "the delivery raised ZeroDivisionError"
    assert local.job(second["jobId"])["status"] == "succeeded"


def test_an_unreadable_record_stops_nothing_and_runs_once_mended(local):
    local.action()
    bad, good = local.post("/jobs/batch", jobs=[{"action": "chat/send"}] * 2)["items"]
    key = f"job/default/{bad['jobId']}"
    (_, body) = local.store.get([key])[key]
    rewrite = "UPDATE records SET body = ? WHERE key = ?"
    local.sql(rewrite, b"{not json", key)
    local.advance("5s")
    assert [call.job_id for call in local.receiver.calls] == [good["jobId"]]
    assert [job["jobId"] for job in local.items("/jobs")] == [good["jobId"]]
    assert local.call("GET", f"/jobs/{bad['jobId']}").error["code"] == "UNREADABLE"
    local.sql(rewrite, body, key)
    local.advance("1m")
    assert local.job(bad["jobId"])["status"] == "succeeded"


def test_health_fails_once_the_dispatcher_has_stopped_turning(local):
    local.advance()
    local.stall("31s")
    assert local.call("GET", "/health").error["code"] == "DISPATCHER_SILENT"
    local.advance()
    assert local.get("/health") == {"status": "ok"}


def test_a_lost_hint_makes_a_job_late_by_a_minute_at_most(local, monkeypatch):
    local.action()
    local.advance()
    with monkeypatch.context() as patch:
        patch.setattr(local.installation.runtime.wakeups, "noticed", lambda writes: None)
        local.post("/jobs", action="chat/send")
    local.advance("1m")
    assert len(local.receiver.calls) == 1
