"""Under `concurrency`, a callback job holds its place until it reports or is stuck."""

import pytest

from duetime.core.rules.attempts import Outcome
from tests.scenarios.flow.steps import ACTION, states, submit
from tests.worlds.receiver import Crash

LONG_WORK = {"completion": "callback", "timeoutSeconds": 3600, "retry": {"maxAttempts": 1}}
ONE_AT_A_TIME = LONG_WORK | {"limits": {"concurrency": 1}}


@pytest.fixture
def jobs(world):
    """The first is running, and the second waits for its place."""
    world.action(**ONE_AT_A_TIME)
    job_ids = submit(world) + submit(world, delay="1s")
    world.advance("50m")
    assert states(world, job_ids) == ["running", "concurrency"]
    return job_ids


@pytest.mark.parametrize(("verb", "status"), [("complete", "succeeded"), ("fail", "failed")])
def test_a_report_frees_the_place(world, jobs, verb, status):
    world.report(world.receiver.calls[0], verb)
    world.advance("1s")
    assert states(world, jobs) == [status, "running"]


def test_an_abort_frees_the_place(world, jobs):
    world.post(f"/jobs/{jobs[0]}/abort")
    world.advance("1s")
    assert states(world, jobs)[1] == "running"


def test_heartbeats_keep_the_place_until_the_job_is_stuck(world, jobs):
    world.report(world.receiver.calls[0], "heartbeat")
    world.advance("59m")
    assert states(world, jobs) == ["running", "concurrency"]
    world.advance("2m")
    assert states(world, jobs) == ["failed", "running"]


def test_the_place_outlasts_a_restart(world, jobs):
    world.restart()
    world.advance("5m")
    assert states(world, jobs) == ["running", "concurrency"]


def test_a_higher_limit_lets_the_next_job_start(world, jobs):
    world.action(**LONG_WORK, limits={"concurrency": 2})
    world.advance("1s")
    assert states(world, jobs) == ["running", "running"]


def test_a_refused_delivery_frees_the_place(world):
    world.action(**ONE_AT_A_TIME)
    world.receiver.answers = [400]
    job_ids = submit(world, 2)
    world.advance("5s")
    assert sorted(states(world, job_ids)) == ["failed", "running"]


def test_a_delivery_that_could_not_be_sent_frees_the_place(world):
    world.action(**ONE_AT_A_TIME)
    world.receiver.answers = [Outcome("too many open files", kind="unsent")]
    job_ids = submit(world)
    world.advance("10s")
    assert states(world, job_ids) == ["running"]


def test_a_limit_that_is_set_while_jobs_run_counts_them(world):
    world.action(**LONG_WORK)
    submit(world, 3)
    world.advance("1m")
    world.action(**LONG_WORK, limits={"concurrency": 2})
    job_ids = submit(world)
    for call in world.receiver.calls[:2]:
        world.advance("1m")
        assert states(world, job_ids) == ["concurrency"]
        world.report(call, "complete")
    world.advance("1s")
    assert states(world, job_ids) == ["running"]


def test_a_limit_counts_the_jobs_that_began_an_instant_before_it_was_set(world):
    world.action(**LONG_WORK)
    submit(world, 3)
    world.advance()
    world.action(**LONG_WORK, limits={"concurrency": 4})
    job_ids = submit(world) + submit(world, delay="1m")
    world.advance("2m")
    assert states(world, job_ids) == ["running", "concurrency"]


def test_a_job_that_a_crash_cut_short_goes_before_those_that_wait(world):
    """Its target may well be working on it."""
    world.action(**ONE_AT_A_TIME)
    world.post(f"{ACTION}/pause")
    job_ids = submit(world) + submit(world, delay="1s")
    world.advance("5s")
    world.receiver.answers = [Crash]
    world.post(f"{ACTION}/resume")
    world.advance("30m")
    assert states(world, job_ids) == ["running", "concurrency"]


def test_a_heartbeat_after_a_crash_takes_the_place_again(world):
    world.action(**ONE_AT_A_TIME)
    world.receiver.answers = [lambda call: world.post(f"{ACTION}/pause") and Crash]
    job_ids = submit(world) + submit(world, delay="1s")
    world.advance("30m")
    assert states(world, job_ids) == ["resume", "resume"]
    world.post(f"{ACTION}/resume")
    world.report(world.receiver.calls[0], "heartbeat")
    world.advance("1m")
    assert states(world, job_ids) == ["running", "concurrency"]
