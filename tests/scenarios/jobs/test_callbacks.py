"""Long work: a 2xx means started, and the target reports the rest."""

import pytest

from tests.worlds.receiver import UNREACHABLE
from tests.worlds.world import User


@pytest.fixture(autouse=True)
def long_work(world):
    world.action(completion="callback")


@pytest.fixture
def call(world, submit):
    """A delivery that its target has taken on."""
    submit()
    world.advance()
    return world.receiver.calls[0]


def outcomes(world, call):
    return [attempt["outcome"] for attempt in world.job(call.job_id)["attempts"]]


def test_a_job_runs_until_its_target_reports_completion(world, call):
    assert world.job(call.job_id)["status"] == "running"
    result = {"pages": ["x" * 5000]}
    assert world.report(call, "complete", historyId=41, result=result).status == 200
    job = world.job(call.job_id)
    assert (job["status"], job["historyId"], job["result"]) == ("succeeded", "41", result)


def test_a_reported_failure_is_retried_with_a_new_token(world, call):
    token = call.headers["duetime-callback-token"]
    assert world.report(call, "fail", error=f"no disk for {token}").data["status"] == "pending"
    assert world.job(call.job_id)["error"] == "no disk for [token]"
    world.advance("10s")
    assert world.receiver.calls[1].headers["duetime-callback-token"] != token


def test_a_silent_job_is_failed_as_stuck_after_an_hour(world, submit):
    job_id = submit(retry={"maxAttempts": 1})
    world.advance("3599s")
    assert world.job(job_id)["status"] == "running"
    world.advance("1s")
    job = world.job(job_id)
    assert (job["status"], job["attempts"][0]["outcome"]) == ("failed", "stuck")


def test_a_heartbeat_starts_the_time_out_afresh(world, call):
    world.advance("50m")
    assert world.report(call, "heartbeat").data["status"] == "running"
    world.advance("3599s")
    assert outcomes(world, call) == ["running"]
    world.advance("1s")
    assert outcomes(world, call) == ["stuck"]


@pytest.mark.parametrize(("verb", "outcome"), [("complete", "succeeded"), ("fail", "failed")])
def test_a_report_may_arrive_before_the_2xx(world, submit, verb, outcome):
    world.receiver.answers = [lambda call: world.report(call, verb).status]
    submit()
    world.advance()
    assert outcomes(world, world.receiver.calls[0]) == [outcome]


def test_a_heartbeat_outweighs_a_broken_connection(world, submit):
    world.receiver.answers = [lambda call: world.report(call, "heartbeat") and UNREACHABLE]
    submit()
    world.advance("1m")
    assert outcomes(world, world.receiver.calls[0]) == ["running"]


@pytest.mark.parametrize(
    ("verb", "field", "other"), [("complete", "historyId", "fail"), ("fail", "error", "complete")]
)
def test_a_repeated_or_contrary_report_changes_nothing(world, call, verb, field, other):
    world.report(call, verb, **{field: "first"})
    before = world.job(call.job_id)
    assert world.report(call, verb, **{field: "second"}).status == 200
    assert world.report(call, other).status == 409
    assert world.job(call.job_id) == before


def test_a_result_for_a_stuck_attempt_cannot_close_the_newer_one(world, call):
    world.advance("61m")
    for verb in ("complete", "fail", "heartbeat"):
        answer = world.report(call, verb)
        assert (answer.status, answer.error["code"]) == (409, "ATTEMPT_OVER")
    assert outcomes(world, call) == ["stuck", "running"]


def test_a_result_that_loses_its_race_with_the_time_out_is_refused(world, call):
    world.before_commit(lambda: world.advance("61m"), "job/")
    assert world.report(call, "complete").status == 409
    assert outcomes(world, call) == ["stuck", "running"]


def test_only_the_attempts_own_token_can_report(world, call, submit):
    submit()
    world.advance()
    url, own = call.headers["duetime-callback-url"], call.headers["duetime-callback-token"]
    other = world.receiver.calls[1].headers["duetime-callback-token"]
    for token in (None, world.key, other, "2" + own[1:], own[:-1], "é"):
        assert User(world, token).call("POST", f"{url}/complete").status == 401
    assert User(world, own).call("GET", f"/jobs/{call.job_id}").status == 401
    assert outcomes(world, call) == ["running"]


def test_callback_urls_start_with_the_public_url(world, submit):
    world.restart(DUETIME_PUBLIC_URL="https://jobs.example/base/")
    job_id = submit()
    world.advance()
    url = world.receiver.calls[0].headers["duetime-callback-url"]
    assert url == f"https://jobs.example/base/callbacks/default/{job_id}"
