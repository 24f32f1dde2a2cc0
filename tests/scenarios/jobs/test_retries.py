"""Which failures are retried, and when."""

from itertools import pairwise

import pytest

from tests.worlds.receiver import UNREACHABLE


def waits(world):
    return [(b.at - a.at) / 1000 for a, b in pairwise(world.receiver.calls)]


def test_the_default_is_eight_attempts_over_about_fifteen_hours(world, submit):
    world.receiver.default = 500
    job_id = submit()
    world.advance("16h")
    assert waits(world) == [10, 40, 160, 640, 2560, 10_240, 40_960]
    job = world.job(job_id)
    assert (job["status"], job["error"]) == ("failed", "the target answered HTTP 500")
    assert {call.scheduled_for for call in world.receiver.calls} == {"2027-03-01T08:00:00Z"}


def test_connection_errors_408_429_and_5xx_are_retried(world, submit):
    world.receiver.answers = [UNREACHABLE, 408, 429, 500, 599, 204]
    job_id = submit(retry={"delaySeconds": 1, "backoff": 1})
    world.advance("10s")
    assert [call.attempt for call in world.receiver.calls] == [1, 2, 3, 4, 5, 6]
    assert world.job(job_id)["status"] == "succeeded"


def test_any_other_answer_fails_the_job_at_once(world, submit):
    for status in (302, 400, 404, 410):
        world.receiver.default = (status, b"", "5")
        job_id = submit()
        world.advance()
        assert world.job(job_id)["status"] == "failed"
        assert f"HTTP {status}" in world.job(job_id)["error"]


@pytest.mark.parametrize(("took", "wait"), [("4s", 14), ("25s", 35)])
def test_a_retry_counts_from_the_end_of_the_failed_attempt(world, submit, took, wait):
    world.receiver.answers = [lambda _: world.stall(took) or 500]
    submit()
    world.advance("1m")
    assert waits(world) == [wait]


@pytest.mark.parametrize(
    ("header", "wait"),
    [
        ("120", 120),
        ("Mon, 01 Mar 2027 08:05:00 GMT", 300),
        ("3", 10),
        ("whenever", 10),
        ("9999999", 86_400),
    ],
)
def test_a_later_retry_after_wins_up_to_a_day(world, submit, header, wait):
    world.receiver.answers = [(503, b"", header)]
    job_id, start = submit(), world.clock.now()
    world.advance()
    assert world.job(job_id)["runAtMs"] - start == wait * 1000


def test_backoff_never_waits_over_a_day(world, submit):
    world.receiver.default = 500
    job_id = submit(retry={"delaySeconds": 1000, "backoff": 100})
    world.advance("1000s")
    assert world.job(job_id)["runAt"] == "2027-03-02T08:16:40Z"


def test_a_jobs_settings_win_over_its_actions_field_by_field(world, submit):
    world.action(retry={"maxAttempts": 2, "delaySeconds": 3})
    world.receiver.default = 500
    submit(retry={"maxAttempts": 3})
    world.advance("2m")
    assert waits(world) == [3, 12]


def test_a_schedules_settings_win_over_its_actions(world):
    world.action(retry={"maxAttempts": 2, "delaySeconds": 3})
    world.receiver.default = 500
    world.put("/schedules/s", action="chat/send", every="1m", retry={"delaySeconds": 7})
    world.advance("119s")
    assert waits(world) == [7]


def test_a_job_keeps_its_latest_25_attempts(world, submit):
    world.receiver.answers = [500] * 25
    job_id = submit(retry={"maxAttempts": 25, "delaySeconds": 0})
    world.advance("1s")
    world.post(f"/jobs/{job_id}/retry")
    world.advance()
    assert [attempt["attempt"] for attempt in world.job(job_id)["attempts"]] == [*range(2, 27)]


def test_jobs_that_fail_together_are_retried_apart(world, submit, spread_retries):
    world.receiver.default = 500
    start, ids = world.clock.now(), [submit() for _ in range(20)]
    world.advance()
    waits = {world.job(id)["runAtMs"] - start for id in ids}
    assert len(waits) > 15
    assert 10_000 <= min(waits) < max(waits) <= 12_000
