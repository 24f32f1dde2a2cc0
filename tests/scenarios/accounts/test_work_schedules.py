"""Setting, pausing and cancelling a work's schedule."""

MIRROR = ("scheduledUpdatesEnabled", "scheduledCadence", "scheduledNextRunAt", "scheduledStatus")


def mirror(user):
    (listed,) = user.items("/works")
    assert listed == user.get("/works/blog")
    return [listed[name] for name in MIRROR]


def test_a_new_work_is_disabled_and_shows_what_its_plan_offers(acme):
    acme.work()
    schedule = acme.schedule()
    assert (schedule["status"], schedule["planCode"]) == ("disabled", "standard")
    assert (schedule["nextRunAt"], schedule["maxFailureBeforePause"]) == (None, 3)
    assert schedule["allowedCadences"][:2] == [
        {"cadence": "hourly", "allowed": False, "payPerUse": True},
        {"cadence": "daily", "allowed": True, "payPerUse": False},
    ]


def test_a_works_fields_follow_its_schedule(world, acme):
    acme.work()
    assert mirror(acme) == [False, None, None, "disabled"]
    acme.set(cadence="Daily", startAt="2027-03-01T08:00:10Z", maxFailureBeforePause=1)
    assert mirror(acme) == [True, "daily", "2027-03-01T08:00:10Z", "active"]
    world.receiver.default = 500
    world.advance("10s")
    assert mirror(acme) == [False, "daily", None, "paused"]
    acme.set(enable=True)
    assert mirror(acme) == [True, "daily", "2027-03-02T08:00:10Z", "active"]
    acme.delete("/works/blog/schedule")
    assert mirror(acme) == [False, None, None, "cancelled"]


def test_the_checks_come_in_the_stated_order(world, acme):
    world.put("/providers/ai", providers=["anthropic"])
    acme.move_to("free")
    acme.work("other", cadence="weekly")
    acme.put("/works/blog", action="site/generate")
    body = {"cadence": "daily", "providerOverrides": {"ai": "nope"}, "maxFailureBeforePause": 11}
    assert world.member("acme", "viewer").call("PUT", "/works/blog/schedule", body).status == 403
    assert acme.refusal(**body) == "WORK_NOT_READY"
    acme.put("/works/blog", action="site/generate", sourceRepository="acme/blog")
    assert acme.refusal(**body) == "PLAN_LIMIT_EXCEEDED"
    acme.set("other", enable=False)
    assert acme.refusal(**body) == "CADENCE_NOT_ALLOWED"
    body["cadence"] = "weekly"
    assert acme.refusal(**body) == "UNKNOWN_PROVIDER"
    body["providerOverrides"] = {"ai": "anthropic"}
    assert acme.refusal(**body) == "INVALID_REQUEST"
    assert acme.schedule()["status"] == "disabled"
    assert acme.set(**body | {"maxFailureBeforePause": 10})["status"] == "active"


def test_a_field_left_out_keeps_its_value(world, acme):
    world.put("/providers/ai", providers=["anthropic"])
    first = acme.work(
        cadence="hourly",
        billingMode="usage",
        maxFailureBeforePause=7,
        alwaysCreatePullRequest=True,
        providerOverrides={"ai": "anthropic"},
    )
    world.advance("1m")
    assert acme.set() == first
    assert acme.set(providerOverrides=None) == first | {"providerOverrides": None}


def test_settings_are_never_accepted_and_then_dropped(acme):
    acme.work()
    assert acme.set(enable=False)["status"] == "disabled"
    assert acme.refusal(enable=False, alwaysCreatePullRequest=True) == "INVALID_REQUEST"
    acme.set(enable=False, cadence="daily", alwaysCreatePullRequest=True)
    assert (acme.schedule()["status"], acme.schedule()["alwaysCreatePullRequest"]) == (
        "paused",
        True,
    )


def test_a_resume_keeps_the_old_anchor_and_does_not_catch_up(world, acme):
    acme.work(cadence="daily", startAt="2027-03-01T09:00:00Z")
    assert acme.set(enable=False)["nextRunAt"] is None
    world.stall("2d 5h")
    assert acme.set(maxFailureBeforePause=5)["status"] == "paused"
    assert acme.set(enable=True)["nextRunAt"] == "2027-03-04T09:00:00Z"
    world.advance("2m")
    assert world.receiver.calls == []


def test_a_cancel_clears_the_schedule_and_a_later_put_starts_afresh(world, acme):
    world.put("/providers/ai", providers=["anthropic"])
    acme.work(cadence="hourly", billingMode="usage", providerOverrides={"ai": "anthropic"})
    cancelled = acme.delete("/works/blog/schedule")["schedule"]
    assert [cancelled[name] for name in ("cadence", "nextRunAt", "providerOverrides")] == [None] * 3
    assert acme.run().error["code"] == "SCHEDULE_NOT_ACTIVE"
    world.advance("10m")
    assert acme.refusal(enable=True) == "INVALID_REQUEST"
    fresh = acme.set(cadence="daily")
    assert (fresh["billingMode"], fresh["nextRunAt"]) == ("subscription", "2027-03-02T08:10:00Z")


def test_a_works_schedule_is_changed_only_through_the_work(acme):
    path = f"/schedules/{acme.work(cadence='daily')['scheduleId']}"
    assert acme.get(path)["workId"] == "blog"
    for request in [
        ("PUT", path, {"action": "system/echo", "cadence": "daily"}),
        ("DELETE", path),
        *(("POST", f"{path}/{verb}") for verb in ("pause", "resume", "run")),
        ("POST", f"{path}/backfill", {"from": 1_700_000_000, "to": 1_700_000_000}),
    ]:
        assert "/works/blog/schedule" in acme.call(*request).error["message"]


def test_a_scheduled_work_cannot_be_emptied(acme):
    acme.work(cadence="daily")
    answer = acme.call("PUT", "/works/blog", {"action": "site/generate"})
    assert answer.error["code"] == "WORK_NOT_READY"


def test_deleting_a_work_stops_its_schedule_and_frees_its_place(world, acme):
    acme.work(cadence="daily", startAt="2027-03-01T08:00:10Z")
    acme.delete("/works/blog")
    world.advance("1m")
    assert (world.receiver.calls, acme.items("/schedules")) == ([], [])
    assert acme.get("/tenants/acme")["activeSchedules"] == 0


def test_a_delete_that_races_an_activation_leaves_no_orphan_schedule(world, acme):
    acme.work()
    world.before_commit(lambda: acme.delete("/works/blog"), "schedule/")
    assert acme.call("PUT", "/works/blog/schedule", {"cadence": "daily"}).status == 404
    assert acme.items("/schedules") == []
