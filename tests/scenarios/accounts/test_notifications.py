"""Notifications: stored, delivered, and folded in a flood."""

from duetime.service.engine import notifications


def told(user):
    return [(each["type"], each["count"]) for each in user.items("/notifications")]


def test_only_a_final_failure_notifies(world):
    world.receiver.default = 500
    job_id = world.post("/jobs", action="chat/send", retry={"maxAttempts": 2})["jobId"]
    world.advance()
    assert told(world) == []
    world.advance("10s")
    (notification,) = world.items("/notifications")
    assert (notification["type"], notification["jobId"]) == ("job_failed", job_id)
    assert "HTTP 500" in notification["message"]


def test_each_notification_is_delivered_as_an_unbilled_job(world, acme):
    acme.action("ops/page")
    acme.put("/tenants/acme", notifyAction="ops/page")
    world.receiver.answers = [500]
    acme.work(cadence="daily", billingMode="usage", startAt=world.now, maxFailureBeforePause=1)
    world.advance("1s")
    delivered = {call.payload["type"]: call.payload for call in world.receiver.calls[1:]}
    assert delivered == {each["type"]: each for each in acme.items("/notifications")}
    assert (delivered["schedule_paused"]["workId"], acme.charges) == ("blog", [])


def test_a_failed_notification_makes_no_other(world):
    world.put("/tenants/default", notifyAction="chat/send")
    world.receiver.default = 400
    world.post("/service/chat/send")
    world.advance("1m")
    assert (len(world.receiver.calls), told(world)) == (2, [("job_failed", 1)])


def test_an_hours_failures_of_one_action_are_folded_and_delivered_once(world):
    world.action("ops/page")
    world.put("/tenants/default", notifyAction="ops/page")
    world.receiver.default = lambda call: 200 if call.action == "ops/page" else 400
    world.post("/jobs/batch", jobs=[{"action": "chat/send"}] * 5)
    world.post("/service/chat/send", delay="1h")
    world.advance("61m")
    assert told(world) == [("job_failed", 1), ("action_failing", 1), ("job_failed", 5)]
    assert sum(call.action == "ops/page" for call in world.receiver.calls) == 3


def test_a_flood_over_many_actions_ends_in_one_notification_that_says_so(world, monkeypatch):
    monkeypatch.setattr(notifications, "MAX_SUBJECTS", 2)
    world.receiver.default = 400
    for number in range(5):
        world.action(f"shop/a{number}")
        world.post(f"/service/shop/a{number}")
        world.advance("1s")
    assert [count for _, count in told(world)] == [3, 1, 1]
    assert "the rest of the hour's" in world.items("/notifications")[0]["message"]


def test_missed_occurrences_notify_with_their_count(world):
    world.put("/schedules/s", action="chat/send", every="1h")
    world.stall("4h")
    world.advance("2m")
    (notification,) = world.items("/notifications")
    assert (notification["type"], notification["scheduleId"]) == ("occurrences_missed", "s")
    assert "3 occurrences" in notification["message"]


def test_overlap_skips_notify_once_they_repeat(world):
    world.action(completion="callback")
    world.put("/schedules/s", action="chat/send", every="10s")
    world.advance("30s")
    assert told(world) == []
    world.advance("20s")
    assert told(world) == [("overlap_skipped", 2)]


def test_a_users_own_pause_is_no_news(acme):
    acme.work(cadence="daily")
    acme.set(enable=False)
    assert acme.notices == []


def test_notifications_go_after_the_retention(world):
    world.receiver.default = 400
    world.post("/service/chat/send")
    world.advance()
    world.stall("29d")
    assert told(world) == [("job_failed", 1)]
    world.stall("1d")
    assert told(world) == []
