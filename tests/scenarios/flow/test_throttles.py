"""A 429 means "later"."""

import pytest

from tests.scenarios.flow.steps import ACTION, gaps, notices, start_work, states, submit


def too_many(retry_after=None):
    return 429, b"", retry_after


def test_the_hold_is_a_second_and_doubles_up_to_a_minute(world):
    world.receiver.answers = [429] * 8
    submit(world)
    world.advance("5m")
    assert [gap // 1000 for gap in gaps(world.receiver.calls)] == [1, 2, 4, 8, 16, 32, 60, 60]


def test_a_success_starts_the_doubling_afresh(world):
    world.receiver.answers = [429, 429, 429, 200, 429]
    for _ in range(2):
        submit(world)
        world.advance("1m")
    assert gaps(world.receiver.calls)[-1] // 1000 == 1


def test_attempts_that_were_refused_together_lengthen_the_hold_once(world):
    world.receiver.answers = [429] * 5
    job_ids = submit(world, 5)
    world.advance("3s")
    assert states(world, job_ids) == ["succeeded"] * 5


def test_retry_after_holds_the_whole_action_and_no_other(world):
    world.action("mail/send")
    world.receiver.answers = [too_many("30")]
    job_ids = submit(world) + submit(world, delay="5s") + submit(world, 1, "mail/send", delay="5s")
    world.advance("29s")
    assert states(world, job_ids) == ["throttle", "throttle", "succeeded"]
    world.advance("5s")
    assert states(world, job_ids) == ["succeeded"] * 3


def test_a_long_retry_after_holds_the_action_for_a_minute_and_the_job_for_all_of_it(world):
    world.receiver.answers = [too_many("600")]
    job_ids = submit(world) + submit(world, delay="5s")
    world.advance("59s")
    assert states(world, job_ids) == ["throttle", "throttle"]
    world.advance("540s")
    assert states(world, job_ids) == ["throttle", "succeeded"]
    assert world.receiver.times[1].startswith("2027-03-01T08:01:00")
    world.advance("2s")
    assert states(world, job_ids) == ["succeeded"] * 2


def test_for_an_hour_throttles_cost_no_attempt_and_are_no_failure(world):
    world.receiver.default = 429
    job_ids = submit(world, retry={"maxAttempts": 1})
    world.advance("59m")
    assert states(world, job_ids) == ["throttle"]
    assert (world.get(ACTION)["status"], notices(world)) == ("ok", [])
    assert world.items("/jobs?status=retrying") == []
    world.advance("3m")
    assert states(world, job_ids) == ["failed"]


def test_throttles_do_not_lengthen_the_backoff(world):
    world.receiver.answers = [429, 429, 429, 500, 500]
    submit(world)
    world.advance("5m")
    assert gaps(world.receiver.calls)[-2:] == pytest.approx([10_000, 40_000], abs=1000)


def test_a_throttled_work_goes_again_soon_and_has_not_failed(world):
    world.action("site/build", shared=True)
    world.receiver.answers = [429] * 4
    user = start_work(world, "acme")
    world.advance("1m")
    assert [job["status"] for job in user.items("/jobs")] == ["succeeded"]
    assert user.items("/notifications") == []
