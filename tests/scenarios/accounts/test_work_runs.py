"""A work's runs: their payload, their retries, and the races around them."""

import pytest

NINE, NINE_TOMORROW = "2027-03-01T09:00:00Z", "2027-03-02T09:00:00Z"


@pytest.fixture(autouse=True)
def blog(world, acme):
    """Daily at 09:00, and it is a minute to nine."""
    world.stall("59m")
    acme.work(cadence="daily", startAt=NINE, billingMode="usage")


def test_a_run_carries_the_work_as_it_is_by_then(world, acme):
    world.put("/providers/ai", providers=["anthropic"])
    acme.set(alwaysCreatePullRequest=True, providerOverrides={"ai": "anthropic"})
    acme.put("/works/blog", action="site/generate", lastRequestData=[2**70], sourceRepository="a/b")
    world.advance("1m")
    assert world.receiver.calls[0].payload == {
        "tenantId": "acme",
        "workId": "blog",
        "request": [2**70],
        "sourceRepository": "a/b",
        "alwaysCreatePullRequest": True,
        "providerOverrides": {"ai": "anthropic"},
    }


def test_a_run_that_succeeds_at_a_quarter_past_runs_tomorrow_at_nine(world, acme):
    world.receiver.answers = [500]
    world.advance("1m")
    state = ("nextRunAt", "lastRunStatus", "failureCount")
    assert [acme.schedule()[name] for name in state] == ["2027-03-01T09:15:00Z", "failed", 1]
    world.advance("15m")
    assert [acme.schedule()[name] for name in state] == [NINE_TOMORROW, "succeeded", 0]
    world.advance_to(NINE_TOMORROW)
    assert world.receiver.times == [NINE, "2027-03-01T09:15:00Z", NINE_TOMORROW]
    assert acme.charges == [500, 500]


def test_any_failure_is_retried_until_the_threshold_pauses_and_notifies(world, acme):
    world.receiver.answers = [400, 404, 500]
    world.advance("1h")
    assert [time[11:16] for time in world.receiver.times] == ["09:00", "09:15", "09:30"]
    assert (acme.schedule()["status"], acme.schedule()["failureCount"]) == ("paused", 3)
    assert (sorted(acme.notices), acme.charges) == (["job_failed", "schedule_paused"], [])
    assert acme.set(enable=True)["failureCount"] == 0


def test_a_pause_holds_the_retry_until_the_resume(world, acme):
    world.receiver.answers = [500]
    world.advance("1m")
    acme.set(enable=False)
    world.advance("20m")
    acme.set(enable=True)
    world.advance()
    assert world.receiver.times == [NINE, "2027-03-01T09:20:00Z"]


def test_run_now_leaves_the_next_run_alone(world, acme):
    assert acme.run().data["status"] == "pending"
    world.advance("1m")
    assert (world.receiver.times, acme.charges) == (["2027-03-01T08:59:00Z", NINE], [500, 500])


@pytest.mark.usefixtures("long_work")
def test_run_now_during_a_scheduled_run_neither_moves_the_next_nor_books_another(world, acme):
    world.advance("2m")
    assert acme.run().data["status"] == "skipped"
    world.report(world.receiver.calls[0], "complete")
    world.advance("2m")
    assert (world.receiver.times, acme.charges) == ([NINE], [500])
    assert acme.schedule()["nextRunAt"] == NINE_TOMORROW


@pytest.mark.usefixtures("long_work")
def test_run_now_that_races_the_dispatcher_makes_one_run(world, acme):
    world.before_commit(lambda: world.advance("1m"), "schedule/")
    assert acme.run().data["status"] == "skipped"
    world.advance("1m")
    assert (world.receiver.times, acme.schedule()["nextRunAt"]) == ([NINE], NINE_TOMORROW)


@pytest.mark.usefixtures("long_work")
@pytest.mark.parametrize("threshold", [1, 3])
def test_a_failure_that_arrives_after_a_cancel_leaves_it_cancelled(world, acme, threshold):
    acme.set(maxFailureBeforePause=threshold)
    world.advance("1m")
    world.before_commit(lambda: acme.delete("/works/blog/schedule"), "job/")
    assert world.report(world.receiver.calls[0], "fail").status == 200
    world.advance("20m")
    assert (acme.schedule()["status"], world.receiver.times) == ("cancelled", [NINE])
    assert "schedule_paused" not in acme.notices


@pytest.mark.usefixtures("long_work")
def test_an_old_runs_failure_does_not_count_against_a_fresh_schedule(world, acme):
    world.advance("1m")
    acme.delete("/works/blog/schedule")
    acme.set(cadence="daily", maxFailureBeforePause=1)
    world.report(world.receiver.calls[0], "fail")
    assert (acme.schedule()["status"], acme.schedule()["failureCount"]) == ("active", 0)


def test_an_edit_that_loses_to_the_dispatcher_does_not_restore_the_occurrence(world, acme):
    world.before_commit(lambda: world.advance("1m"), "schedule/")
    assert acme.set(cadence="weekly")["nextRunAt"] == "2027-03-08T09:00:00Z"
    world.advance("2m")
    assert world.receiver.times == [NINE]


def test_an_edit_that_beats_the_dispatcher_is_obeyed_and_leaves_a_next_run(world, acme):
    world.advance("59s")
    world.before_commit(lambda: acme.set(alwaysCreatePullRequest=True), "job/")
    world.advance("2m")
    assert [call.payload["alwaysCreatePullRequest"] for call in world.receiver.calls] == [True]
    assert acme.schedule()["nextRunAt"] == NINE_TOMORROW


@pytest.mark.usefixtures("long_work")
def test_a_work_that_is_cancelled_and_enabled_again_does_not_overlap_its_run(world, acme):
    world.advance("1m")
    acme.delete("/works/blog/schedule")
    acme.set(cadence="daily", billingMode="usage")
    assert acme.post("/works/blog/schedule/run")["status"] == "skipped"
    world.report(world.receiver.calls[0], "complete")
    assert acme.post("/works/blog/schedule/run")["status"] == "pending"
