"""An action's status and last error, who may see them, and the notifications about them."""

from tests.scenarios.flow.steps import ACTION, notices, start_work, submit

ONCE = {"maxAttempts": 1}


def status(user, path=ACTION):
    action = user.get(path)
    return action["status"], action["statusSince"], action["lastError"]


def attempt(world, *answers):
    for answer in answers:
        world.receiver.answers = [answer]
        submit(world, retry=ONCE)
        world.advance("1s")


def test_three_failures_in_a_row_make_it_failing_and_a_success_makes_it_ok(world):
    assert status(world) == ("ok", None, None)
    attempt(world, 500, 500, 200, 500, 400)
    assert status(world)[0] == "ok"
    since = world.now
    attempt(world, 503, 404)
    assert status(world)[:2] == ("failing", since)
    assert "404" in status(world)[2]
    assert [a["name"] for a in world.items("/actions") if a["status"] == "failing"] == ["chat/send"]
    since = world.now
    attempt(world, 200)
    assert status(world)[:2] == ("ok", since)


def test_a_minute_of_failing_is_notified_once_and_so_is_its_end(world):
    attempt(world, 500, 500, 500)
    world.advance("58s")
    assert notices(world) == []
    world.advance("1h")
    attempt(world, 500)
    (failing,) = notices(world)
    assert (failing["type"], failing["action"]) == ("action_failing", "chat/send")
    assert failing["createdAt"].startswith("2027-03-01T08:01:02")
    assert "500" in failing["message"]
    attempt(world, 200, 200)
    assert [each["type"] for each in notices(world)] == ["action_failing", "action_recovered"]


def test_a_shorter_spell_is_not_notified(world):
    attempt(world, 500, 500, 500, 200)
    world.advance("5m")
    assert notices(world) == []


def test_long_work_is_judged_by_its_reports(world):
    world.action(completion="callback")
    for verb, expected in (("fail", "ok"), ("fail", "ok"), ("fail", "failing")):
        attempt(world, 200)
        world.report(world.receiver.calls[-1], verb, error="out of ink")
        assert status(world)[::2] == (expected, "out of ink")
    attempt(world, 200)
    assert status(world)[0] == "failing"
    world.report(world.receiver.calls[-1], "complete")
    assert status(world)[0] == "ok"


def test_a_new_action_of_the_same_name_has_a_clean_record(world):
    attempt(world, 500, 500, 500)
    world.delete(ACTION)
    world.action()
    world.advance("5m")
    assert (status(world), notices(world)) == (("ok", None, None), [])


def test_a_viewer_sees_the_last_error_of_their_tenants_own_action(world):
    attempt(world, 500)
    assert "500" in status(world.member("default", "viewer"))[2]


def test_a_shared_actions_controls_error_and_notifications_are_the_operators(world):
    path = "/actions/site/build"
    world.action("site/build", shared=True, completion="callback")
    acme, owner_of_default = start_work(world, "acme", 3), world.member("default")
    world.advance("5s")
    for call in world.receiver.calls:
        world.report(call, "fail", error="no site for acme")
    world.advance("2m")
    assert status(world, path)[::2] == ("failing", "no site for acme")
    for user in (acme, owner_of_default):
        assert status(user, path)[::2] == ("failing", None)
        assert "acme" not in user.call("GET", "/actions").text
        changes = [
            ("PATCH", ""),
            *(("POST", f"/{v}") for v in ("pause", "resume", "rotate-secret")),
        ]
        assert {user.call(method, path + end, {}).status for method, end in changes} == {403}
    (notice,) = notices(world)
    assert ("acme" in str(notice), notices(acme)) == (False, [])
