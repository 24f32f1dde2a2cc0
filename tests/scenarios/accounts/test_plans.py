"""What a plan allows, how a change of plan takes effect, and the ways round one that are shut."""

import pytest

ECHO = {"action": "system/echo"}
YESTERDAY = {"from": "2027-02-27T09:00:00Z", "to": "2027-03-01T08:00:00Z"}


def statuses(user):
    return sorted(schedule["status"] for schedule in user.items("/schedules"))


def test_ten_concurrent_activations_with_three_places_left_admit_three(world, acme):
    acme.work("first", cadence="daily")
    acme.work("second", cadence="hourly", billingMode="usage")
    answers = []

    def activate(number):
        """Each has found a free place before any of them commits."""
        acme.work(f"w{number}")
        if number < 10:
            world.before_commit(lambda: activate(number + 1), "schedule/")
        answers.append(acme.call("PUT", f"/works/w{number}/schedule", {"cadence": "daily"}))

    activate(1)
    refusals = [answer.error["code"] for answer in answers if answer.status != 200]
    assert (len(answers), refusals) == (10, ["PLAN_LIMIT_EXCEEDED"] * 7)
    assert statuses(acme) == ["active"] * 5


def test_the_count_takes_in_plain_schedules_usage_billing_and_resumes(acme):
    acme.move_to("free")
    acme.put("/schedules/spare", **ECHO, cadence="weekly", enabled=False)
    acme.put("/schedules/plain", **ECHO, every="1h", billingMode="usage")
    acme.work()
    assert acme.refusal(cadence="weekly", billingMode="usage") == "PLAN_LIMIT_EXCEEDED"
    assert acme.call("POST", "/schedules/spare/resume").error["code"] == "PLAN_LIMIT_EXCEEDED"
    acme.delete("/schedules/plain")
    assert acme.post("/schedules/spare/resume")["status"] == "active"


def test_a_completed_schedule_gives_up_its_place(world, acme):
    acme.move_to("free")
    once = ECHO | {"cadence": "weekly", "startAt": world.now, "maxRuns": 1}
    acme.put("/schedules/once", **once)
    world.advance()
    acme.work(cadence="weekly")
    answer = acme.call("PUT", "/schedules/once", once | {"maxRuns": 2})
    assert answer.error["code"] == "PLAN_LIMIT_EXCEEDED"


@pytest.mark.parametrize(
    ("plan", "allowed", "refused"),
    [
        (
            "standard",
            ["24h", "1d", "0 9 * * *", "0 9 * * MON-FRI"],
            ["1439m", "0 9,21 * * *", "0,30 0 9 * * *", "* * 29 2 *", "0 0,23 1,2 * *"],
        ),
        ("free", ["1w", "1mo", "0 9 1,15 * *"], ["6d", "0 9 */7 * *", "0 9 1 * MON"]),
    ],
)
def test_no_cron_or_interval_outruns_the_fastest_cadence(acme, plan, allowed, refused):
    def put(timing, **more):
        body = {"cron" if " " in timing else "every": timing, "timezone": "Europe/Paris"}
        return acme.call("PUT", "/schedules/s", ECHO | body | more)

    acme.move_to(plan)
    assert [timing for timing in allowed if put(timing).status != 200] == []
    for timing in refused:
        assert put(timing, billingMode="usage").status == 200
        assert put(timing).error["code"] == "CADENCE_NOT_ALLOWED", timing


def test_leaving_usage_billing_while_paused_does_not_keep_the_cadence(acme):
    acme.work(cadence="hourly", billingMode="usage", enable=False)
    acme.set(billingMode="subscription")
    assert acme.refusal(enable=True) == "CADENCE_NOT_ALLOWED"


def test_after_a_downgrade_only_the_excess_is_paused_and_each_pause_notifies(world, acme):
    for name in "abc":
        acme.work(name, cadence="weekly", startAt="2027-03-01T08:00:10Z")
    acme.move_to("free")
    assert statuses(acme) == ["active"] * 3
    world.advance("10s")
    assert statuses(acme) == ["active", "paused", "paused"]
    assert (len(world.receiver.calls), acme.notices) == (1, ["schedule_paused"] * 2)
    assert ["free plan" in job["error"] for job in acme.items("/jobs?status=skipped")] == [True] * 2


def test_a_pause_that_races_the_check_saves_the_other_schedule(world, acme):
    acme.work("a", cadence="weekly", startAt="2027-03-01T08:00:10Z")
    acme.work("b", cadence="weekly")
    acme.move_to("free")
    world.before_commit(lambda: acme.set("b", enable=False), "tenant/")
    world.advance("10s")
    assert (acme.schedule("a")["status"], len(world.receiver.calls)) == ("active", 1)


def test_a_cadence_that_the_plan_has_lost_pauses_only_subscription_schedules(world, acme):
    acme.work("included", cadence="daily", startAt="2027-03-01T08:00:10Z")
    acme.work("paid", cadence="daily", startAt="2027-03-01T08:00:10Z", billingMode="usage")
    world.put("/plans/standard", maxWorks=5, cadences=["weekly"], usagePriceCents=500)
    world.advance("10s")
    assert [call.payload["workId"] for call in world.receiver.calls] == ["paid"]
    assert "doesn't allow 'daily'" in acme.schedule("included")["statusReason"]


def test_a_downgrade_stops_a_waiting_retry_too(world, acme):
    world.receiver.answers = [500]
    acme.work(cadence="daily", startAt=world.now)
    world.advance()
    acme.move_to("free")
    world.advance("20m")
    assert (len(world.receiver.calls), acme.notices) == (1, ["schedule_paused"])


def test_a_subscription_has_one_manual_run_in_each_fastest_cadence(world, acme):
    acme.work(cadence="monthly")
    assert acme.run().status == 200
    world.advance()
    world.stall("23h 59m")
    assert "wait until 2027-03-02T08:00:00Z" in acme.run().error["message"]
    world.stall("1m")
    assert acme.run().status == 200


def test_a_manual_retry_is_rationed_with_manual_runs(world, acme):
    world.receiver.default = 400
    acme.action()
    acme.put("/schedules/s", action="chat/send", cadence="daily")
    job_id = acme.post("/schedules/s/run")["jobId"]
    world.advance()
    assert acme.call("POST", f"/jobs/{job_id}/retry").error["code"] == "PLAN_LIMIT_EXCEEDED"
    acme.delete("/schedules/s")
    assert acme.call("POST", f"/jobs/{job_id}/retry").status == 409


def test_two_racing_manual_runs_cannot_both_take_the_one_allowed(world, acme):
    acme.work(cadence="daily")
    world.before_commit(lambda: acme.run() and world.advance(), "schedule/")
    assert acme.run().error["code"] == "PLAN_LIMIT_EXCEEDED"
    assert len(world.receiver.calls) == 1


def test_a_manual_run_needs_an_active_schedule_only_under_a_plan(acme):
    acme.work(cadence="daily", billingMode="usage", enable=False)
    assert acme.run().error["code"] == "SCHEDULE_NOT_ACTIVE"
    acme.move_to(None)
    assert acme.run().status == 200


def test_usage_billing_lifts_the_limits_on_backfills_and_manual_runs(world, acme):
    acme.put("/schedules/s", **ECHO, cadence="daily")
    answer = acme.call("POST", "/schedules/s/backfill", YESTERDAY)
    assert answer.error["code"] == "PLAN_LIMIT_EXCEEDED"
    acme.put("/schedules/s", **ECHO, cadence="daily", billingMode="usage", overlap="queue")
    assert acme.post("/schedules/s/backfill", **YESTERDAY)["count"] == 2
    acme.post("/schedules/s/run")
    acme.post("/schedules/s/run")
    answer = acme.call("PUT", "/schedules/s", ECHO | {"cadence": "daily"})
    assert "still waiting" in answer.error["message"]
    world.advance("5s")
    assert acme.charges == [500] * 4


def test_switching_billing_mode_around_run_now_gives_no_free_runs(world, acme):
    acme.move_to("free")
    acme.work(cadence="weekly")
    for _ in range(3):
        acme.set(billingMode="usage")
        acme.run()
        acme.call("PUT", "/works/blog/schedule", {"billingMode": "subscription"})
        world.advance("1s")
    assert acme.charges == [0, 500, 500]


def test_making_a_work_anew_does_not_renew_its_manual_run(world, acme):
    acme.move_to("free")
    for name in "abc":
        acme.work(name, cadence="weekly")
        acme.run(name)
        world.advance("1s")
        acme.delete(f"/works/{name}")
    assert len(world.receiver.calls) == 1


@pytest.mark.parametrize("anew", [False, True], ids=["retimed", "recreated"])
def test_moving_the_start_runs_a_schedule_once_more_and_not_at_will(world, acme, anew):
    acme.move_to("free")
    for _ in range(4):
        acme.work(cadence="weekly", startAt=world.now)
        world.advance("1s")
        if anew:
            acme.delete("/works/blog")
    assert (len(world.receiver.calls), len(acme.items("/jobs?status=skipped"))) == (2, 2)
    assert acme.notices == ["occurrences_missed"]


def test_a_full_plan_that_is_paused_and_resumed_daily_misses_no_run(world, acme):
    for number in range(5):
        acme.work(f"w{number}", cadence="daily", startAt=f"2027-03-01T08:00:{50 - number}Z")
    for _ in range(4):
        world.advance("2m")
        for number in range(5):
            acme.set(f"w{number}", enable=False)
            acme.set(f"w{number}", enable=True)
        world.stall("23h 58m")
    assert len(world.receiver.calls) == 20


def test_an_upgrade_can_be_used_in_full_at_once(world, acme):
    world.put("/plans/trio", maxWorks=3, cadences=["weekly"], usagePriceCents=500)
    for plan, names in {"free": "a", "trio": "bc"}.items():
        acme.move_to(plan)
        for name in names:
            acme.work(name, cadence="weekly", startAt=world.now)
            world.advance("1s")
            assert acme.run(name).status == 200
            world.advance("1s")
    assert len(world.receiver.calls) == 6


def test_a_schedule_says_beforehand_that_its_first_run_will_be_skipped(world):
    user, reasons = world.member("small", plan="free"), []
    user.action()
    for _ in range(3):
        terms = {"action": "chat/send", "cadence": "weekly", "startAt": world.clock.ms + 1000}
        reasons.append(user.put("/schedules/s", **terms)["statusReason"])
        world.advance("2s")
    assert reasons[:2] == [None, None]
    assert reasons[2].startswith("the next occurrence will be skipped: the free plan's allowance")
    assert (len(world.receiver.calls), user.get("/schedules/s")["statusReason"]) == (2, None)
