"""POST /dispatch, and the SCHEDULED_UPDATES_* settings."""

import pytest

from duetime.api.routes import ROUTES


@pytest.fixture
def overdue(world):
    """Five schedules that came due while nothing ran."""
    for number in range(5):
        world.put(f"/schedules/s{number}", action="chat/send", cadence="hourly")
    world.stall("1h")
    world.let_indexes_catch_up()


@pytest.mark.usefixtures("overdue")
def test_dispatch_passes_claim_each_due_schedule_once(world):
    claimed = [world.post("/dispatch", **body)["claimed"] for body in ({"limit": 2}, {}, {})]
    assert claimed == [2, 3, 0]
    world.advance("2m")
    assert len(world.receiver.calls) == 5


@pytest.mark.usefixtures("overdue")
def test_the_batch_size_bounds_a_pass_and_passes_repeat_until_nothing_is_due(world):
    world.restart(SCHEDULED_UPDATES_MAX_BATCH="2")
    assert world.post("/dispatch")["claimed"] == 2
    world.advance("1m")
    assert len(world.receiver.calls) == 5


def test_with_schedules_off_their_routes_answer_400(world, acme):
    acme.put("/schedules/blog", action="system/echo", cadence="daily")
    acme.work(cadence="daily")
    world.restart(SCHEDULED_UPDATES_ENABLED="false")
    bodies = {
        "PUT /schedules/blog": {"action": "system/echo", "cadence": "daily"},
        "POST /schedules/blog/backfill": {"from": 1_700_000_000, "to": 1_700_000_000},
    }
    for route in (route for route in ROUTES if "/schedule" in route.path):
        path = route.path.replace("<schedule_id>", "blog").replace("<work_id>", "blog")
        answer = acme.call(route.method, path, bodies.get(f"{route.method} {path}"))
        assert (answer.status, answer.error["code"]) == (400, "SCHEDULES_DISABLED"), path


def test_with_schedules_off_only_one_shot_jobs_run(world):
    world.put("/schedules/s", action="chat/send", every="1m", payload="scheduled")
    world.restart(SCHEDULED_UPDATES_ENABLED="false")
    world.post("/jobs", action="chat/send", delay="70s", payload="one-shot")
    world.advance("90s")
    assert world.post("/dispatch")["claimed"] == 0
    assert [call.payload for call in world.receiver.calls] == ["one-shot"]
    world.restart(SCHEDULED_UPDATES_ENABLED="true")
    world.advance("2m")
    assert world.receiver.calls[-1].payload == "scheduled"


def test_the_failure_threshold_setting_is_the_default_for_works_alone(world, acme):
    world.restart(SCHEDULED_UPDATES_MAX_FAILURE_BEFORE_PAUSE="1")
    world.receiver.default = 500
    acme.work(cadence="daily", startAt=world.now)
    world.advance()
    assert acme.schedule()["status"] == "paused"
    plain = acme.put("/schedules/s", action="system/echo", cadence="daily")
    assert plain["maxFailureBeforePause"] is None


def test_a_slower_tick_widens_the_grace_and_keeps_the_precision(world):
    world.restart(SCHEDULED_UPDATES_DISPATCH_INTERVAL_MINUTES="10")
    assert world.put("/schedules/s", action="chat/send", every="427s")["graceSeconds"] == 720
    world.advance("15m")
    assert world.receiver.times == ["2027-03-01T08:07:07Z", "2027-03-01T08:14:14Z"]
