"""`concurrency` and `rate` bind every attempt of an action together."""

import pytest

from duetime.core.limits import DAY
from tests.scenarios.flow.steps import ACTION, gaps, start_work, states, submit

PAST = {"from": "2027-03-01T05:30:00Z", "to": "2027-03-01T07:30:00Z"}


def test_a_rate_spaces_starts_evenly_and_oldest_first(world):
    world.action(limits={"rate": "6/m"})
    job_ids = [submit(world, delay=f"{n}s")[0] for n in range(5)]
    world.advance("1m")
    assert [call.job_id for call in world.receiver.calls] == job_ids
    assert all(10_000 <= gap <= 11_100 for gap in gaps(world.receiver.calls))


def test_idle_time_saves_up_no_burst(world):
    world.action(limits={"rate": "10/s"})
    submit(world)
    world.advance("1h")
    submit(world, 20)
    world.advance("1m")
    assert len(world.receiver.calls) == 21
    assert min(gaps(world.receiver.calls)) >= 100


def test_one_rate_binds_one_shots_schedules_retries_and_replays(world):
    world.action(limits={"rate": "6/m"}, retry={"delaySeconds": 1})
    world.receiver.answers = [400, 500]
    (refused,) = submit(world)
    world.advance("1s")
    submit(world, 2)
    world.put("/schedules/s", action="chat/send", every="5s", maxRuns=2, overlap="allow")
    world.put("/schedules/hourly", action="chat/send", cron="0 * * * *")
    world.post("/schedules/hourly/backfill", **PAST)
    world.post(f"/jobs/{refused}/retry")
    world.advance("5m")
    assert [job["status"] for job in world.items("/jobs")] == ["succeeded"] * 7
    assert len(world.receiver.calls) == 9
    assert min(gaps(world.receiver.calls)) >= 10_000


def test_a_restart_gives_no_fresh_allowance(world):
    world.action(limits={"rate": "1/h"})
    submit(world, 2)
    world.advance("1m")
    world.restart()
    world.advance("58m")
    assert len(world.receiver.calls) == 1
    world.advance("2m")
    assert len(world.receiver.calls) == 2


def test_the_tenants_of_a_shared_action_share_its_limit_and_take_turns(world):
    world.action("site/build", shared=True, limits={"rate": "2/m"})
    world.post("/actions/site/build/pause")
    for tenant, works in (("big", 4), ("small", 2)):
        start_work(world, tenant, works)
        world.advance("10s")
    world.post("/actions/site/build/resume")
    world.advance("5m")
    calls = world.receiver.calls
    tenants = [call.headers["duetime-tenant"] for call in calls]
    assert tenants == ["big", "small", "big", "small", "big", "big"]
    assert min(gaps(calls)) >= 30_000


def test_tenants_own_actions_of_one_name_have_limits_of_their_own(world):
    for tenant in ("acme", "globex"):
        (user := world.member(tenant)).action(limits={"rate": "1/h"})
        submit(user, 2)
    world.advance("1m")
    assert len(world.receiver.calls) == 2


def test_concurrency_is_never_exceeded(world):
    world.action(limits={"concurrency": 3})
    job_ids, running = submit(world, 10), []
    world.receiver.default = lambda call: running.append(states(world, job_ids).count("running"))
    world.advance("1m")
    assert (len(running), max(running)) == (10, 3)


def test_a_waiting_job_is_pending_says_why_and_spends_no_attempt(world):
    world.action(limits={"rate": "1/h"}, retry={"maxAttempts": 1})
    submit(world)
    (waiting,), (later,) = submit(world, delay="5s"), submit(world, delay="1d")
    world.advance("30m")
    job = world.job(waiting)
    assert (job["status"], job["waitingFor"], job["attempts"]) == ("pending", "rate", [])
    assert world.job(later)["waitingFor"] is None
    world.advance("31m")
    assert states(world, [waiting]) == ["succeeded"]


def test_a_run_that_waits_past_its_grace_is_not_missed(world):
    world.action(limits={"rate": "1/h"})
    submit(world)
    terms = {"cron": "10 8 * * *", "missed": "skip", "graceSeconds": 5}
    world.put("/schedules/s", action="chat/send", **terms)
    world.advance("62m")
    assert world.receiver.calls[-1].scheduled_for.startswith("2027-03-01T08:10:00")
    assert [job["status"] for job in world.items("/jobs")] == ["succeeded"] * 2
    assert world.items("/notifications") == []


@pytest.mark.parametrize("limits", [None, {"rate": "10/s"}])
def test_a_looser_limit_holds_at_once_for_the_jobs_that_wait(world, limits):
    world.action(limits={"rate": "1/h"})
    job_ids = submit(world, 5)
    world.advance("1m")
    world.action(limits=limits)
    world.advance("3s")
    assert states(world, job_ids) == ["succeeded"] * 5


def test_a_tighter_limit_holds_at_once_for_the_jobs_that_wait(world):
    world.action(limits={"rate": "1/m"})
    submit(world, 3)
    world.advance("10s")
    assert world.call("PATCH", ACTION, {"limits": {"rate": "1/h"}}).status == 200
    world.advance("50m")
    assert len(world.receiver.calls) == 1


def test_a_healthy_action_with_no_limits_never_has_its_gate_written(world):
    gate_writes = []
    world.before_commit(lambda: gate_writes.append(world.now), touching="gate/")
    submit(world, 100)
    world.put("/schedules/s", action="chat/send", every="10s", maxRuns=3)
    world.advance("1m")
    assert (len(world.receiver.calls), gate_writes) == (103, [])


@pytest.mark.parametrize("limits", [None, {"rate": "1/s"}])
def test_a_clock_that_was_a_year_ahead_does_not_keep_the_gate_shut(local, limits):
    local.action(limits=limits)
    local.clock.jump(365 * DAY)
    local.receiver.answers = [429]
    submit(local)
    local.advance("2h")
    local.clock.jump(-365 * DAY)
    job_ids = submit(local, 2)
    local.advance("10s")
    assert states(local, job_ids) == ["succeeded"] * 2
