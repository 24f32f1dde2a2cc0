"""Recovery needs nobody: probes find an outage's end, and its jobs are then released."""

import pytest

from tests.scenarios.flow.steps import ACTION, gaps, start_work, states, submit
from tests.worlds.receiver import UNREACHABLE

SLOW_RETRY = {"maxAttempts": 2, "delaySeconds": 7200}


@pytest.fixture
def down(world):
    world.action(retry=SLOW_RETRY)
    world.receiver.default = 503
    return world


def recover(world):
    """A new job finds that the target is back."""
    world.receiver.default = 200
    submit(world)
    world.advance("10s")


@pytest.mark.parametrize("answer", [UNREACHABLE, 502, 503, 504], ids=["none", "502", "503", "504"])
def test_the_end_of_an_outage_is_noticed_with_nobodys_help(down, answer):
    down.receiver.default = answer
    job_ids = submit(down, 4)
    down.advance("5m")
    down.receiver.default = 200
    down.advance("70s")
    assert states(down, job_ids) == ["succeeded"] * 4


def test_probes_come_once_a_minute_use_no_attempt_and_move_no_retry(down):
    job_ids = submit(down, 2)
    down.advance("30m")
    assert gaps(down.receiver.calls)[1:] == [60_000] * 30
    jobs = [down.job(id) for id in job_ids]
    assert [[each["attempt"] for each in job["attempts"]] for job in jobs] == [[*range(1, 17)]] * 2
    assert {(job["status"], job["runAt"][11:19]) for job in jobs} == {("pending", "10:00:00")}
    down.advance("91m")
    assert states(down, job_ids) == ["failed"] * 2
    assert len(down.receiver.calls) <= 2 + 120 + 2


@pytest.mark.parametrize(("jobs", "answer"), [(1, 503), (1, 500), (5, 500)])
def test_a_lone_job_and_plain_errors_get_only_their_own_attempts(world, jobs, answer):
    world.receiver.default = answer
    submit(world, jobs, retry={"maxAttempts": 5})
    world.advance("1h")
    assert len(world.receiver.calls) == 5 * jobs


def test_only_the_jobs_that_met_the_outage_are_released(down):
    down.receiver.answers = [500, (503, b"", "3600"), 503]
    job_ids = [submit(down, delay=f"{n}s")[0] for n in range(3)]
    down.advance("5s")
    recover(down)
    assert states(down, job_ids) == ["pending", "pending", "succeeded"]


def test_a_job_that_failed_in_the_outages_last_moment_is_released_too(down):
    job_ids = submit(down, 3)
    down.advance("10s")
    job_ids += submit(down, 5)
    down.advance()
    recover(down)
    assert states(down, job_ids) == ["succeeded"] * 8


def test_works_keep_their_retry_times(world):
    world.action("site/build", shared=True)
    world.receiver.default = 503
    start_work(world, "acme", 3)
    world.advance("5m")
    world.receiver.default = 200
    start_work(world, "globex")
    world.advance("15m")
    minutes = [time[11:16] for time in world.receiver.times]
    assert minutes == ["08:00"] * 3 + ["08:05"] + ["08:15"] * 3


def test_a_schedules_job_is_released_too(down):
    down.put("/schedules/s", action="chat/send", cron="1 8 * * *")
    submit(down, 2)
    down.advance("5m")
    recover(down)
    assert down.get("/schedules/s")["lastRunStatus"] == "succeeded"


def test_released_jobs_go_within_the_limits(down):
    down.action(retry=SLOW_RETRY, limits={"rate": "6/m"})
    job_ids = submit(down, 5)
    down.advance("5m")
    recover(down)
    down.advance("1m")
    assert states(down, job_ids) == ["succeeded"] * 5
    assert min(gaps(down.receiver.calls)) >= 10_000


def test_a_target_that_flaps_has_its_backlog_released_once_a_minute_at_most(down):
    job_ids = submit(down, 3)
    down.receiver.default = lambda call: 503 if call.job_id in job_ids else 200
    down.put("/schedules/healthy", action="chat/send", every="5s")
    down.advance("5m")
    calls = [call for call in down.receiver.calls if call.job_id == job_ids[-1]]
    assert len(calls) >= 5
    assert min(gaps(calls[1:])) >= 60_000
    assert states(down, job_ids) == ["pending"] * 3


def test_a_paused_action_is_not_probed_until_it_is_resumed(down):
    job_ids = submit(down, 3)
    down.advance("10s")
    down.post(f"{ACTION}/pause")
    down.receiver.default = 200
    down.advance("10m")
    assert len(down.receiver.calls) == 3
    down.post(f"{ACTION}/resume")
    down.advance("70s")
    assert states(down, job_ids) == ["succeeded"] * 3


def test_probes_go_on_after_a_restart(down):
    job_ids = submit(down, 3)
    down.advance("10s")
    down.restart()
    down.receiver.default = 200
    down.advance("70s")
    assert states(down, job_ids) == ["succeeded"] * 3


def test_an_outage_of_long_work_ends_when_a_delivery_is_accepted(down):
    down.action(retry=SLOW_RETRY, completion="callback")
    job_ids = submit(down, 3)
    down.advance("10s")
    down.receiver.default = 200
    down.advance("70s")
    assert states(down, job_ids) == ["running"] * 3
