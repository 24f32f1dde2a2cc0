import pytest

SCHEDULE, ACTION = "/schedules/digest", "/actions/chat/send"
DIGEST = {
    "action": "chat/send",
    "cron": "0 9 * * *",
    "timezone": "Europe/Paris",
    "retry": {"maxAttempts": 3, "backoff": 2},
    "businessDays": {"weekend": ["SUN"]},
    "onClosedDay": "next",
    "tags": ["mail"],
    "note": "For the board",
}
PAYLOAD = {"to": "board", "copy": "all"}
TARGET = {
    "type": "http",
    "url": "https://receiver.example/hook",
    "headers": {"Authorization": "Bearer old", "X-Team": "ops"},
}


def without(fields, *names):
    return {name: value for name, value in fields.items() if name not in names}


@pytest.fixture(autouse=True)
def records(world):
    world.put(ACTION, target=TARGET, limits={"rate": "10/s"}, timeoutSeconds=5)
    world.put(SCHEDULE, **DIGEST, payload=PAYLOAD)


@pytest.mark.parametrize(
    ("patch", "spec"),
    [
        ({}, DIGEST),
        ({"cron": "0 10 * * *"}, DIGEST | {"cron": "0 10 * * *"}),
        ({"every": "2h"}, without(DIGEST, "cron") | {"every": "2h"}),
        ({"every": "2h", "cron": None}, without(DIGEST, "cron") | {"every": "2h"}),
        (
            {"cron": "TZ=Asia/Tokyo 0 9 * * *"},
            DIGEST | {"cron": "TZ=Asia/Tokyo 0 9 * * *", "timezone": "Asia/Tokyo"},
        ),
        ({"timezone": None, "note": None}, without(DIGEST, "timezone", "note")),
        ({"endAt": "2028-01-01T10:00"}, DIGEST | {"endAt": "2028-01-01T09:00:00Z"}),
        (
            {"retry": {"backoff": None, "delaySeconds": 1}},
            DIGEST | {"retry": {"maxAttempts": 3, "delaySeconds": 1}},
        ),
        ({"businessDays": None}, without(DIGEST, "businessDays", "onClosedDay")),
        (
            {"businessDays": {"closed": "2027-12-24"}},
            DIGEST | {"businessDays": {"weekend": ["SUN"], "closed": ["2027-12-24"]}},
        ),
        ({"tags": ["a", " a "], "overlap": " QUEUE"}, DIGEST | {"tags": ["a"], "overlap": "queue"}),
        ({"expireAfter": "10m"}, DIGEST | {"expireAfter": 600_000}),
    ],
)
def test_a_patch_changes_only_what_it_names(world, patch, spec):
    reply = world.call("PATCH", SCHEDULE, patch).data
    assert (reply["spec"], reply["payload"]) == (spec, PAYLOAD)
    assert world.get(SCHEDULE) == reply


@pytest.mark.parametrize("payload", [{"to": "me", "copy": None}, None, "x" * 5000])
def test_a_payload_is_replaced_whole(world, payload):
    world.call("PATCH", SCHEDULE, {"payload": payload})
    world.call("PATCH", SCHEDULE, {"every": "1m"})
    world.advance("61s")
    assert [call.payload for call in world.receiver.calls] == [payload]


def test_a_patch_pauses_and_leaves_a_pause_alone(world):
    patches = [{"enabled": False}, {"note": "x"}, {"enabled": True}]
    statuses = [world.call("PATCH", SCHEDULE, patch).data["status"] for patch in patches]
    assert statuses == ["paused", "paused", "active"]


@pytest.mark.parametrize(
    ("path", "patch", "field"),
    [
        (SCHEDULE, {"tiemzone": None}, "tiemzone"),
        (SCHEDULE, {"retry": {"attempts": None}}, "retry.attempts"),
        (SCHEDULE, {"retry": 3}, "retry"),
        (SCHEDULE, {"action": None}, "action"),
        (SCHEDULE, {"action": "no/such"}, "action"),
        (SCHEDULE, {"cron": None}, "every"),
        (SCHEDULE, {"cron": "0 0 30 2 *"}, "cron"),
        (SCHEDULE, {"cron": "0 9 * * *", "every": "1h"}, "cron"),
        (SCHEDULE, {"missed": "delay"}, "missed"),
        (SCHEDULE, {"tags": list("abcdef")}, "tags"),
        (SCHEDULE, {"note": "x" * 1001}, "note"),
        (SCHEDULE, {"expireAfter": 30}, "expireAfter"),
        (SCHEDULE, [], None),
        (ACTION, {"target": None}, "target"),
        (ACTION, {"target": {"type": "sqs"}}, "target.arn"),
        (ACTION, {"target": {"type": ["x"]}}, "target"),
        (ACTION, {"target": {"url": "https://me:pw@receiver.example"}}, "target.url"),
        (ACTION, {"target": {"headers": {"Host": "x"}}}, "target.headers"),
        (ACTION, {"timeoutSeconds": 3600}, "timeoutSeconds"),
    ],
)
def test_a_bad_patch_names_its_fault_and_changes_nothing(world, path, patch, field):
    before = world.get(path)
    answer = world.call("PATCH", path, patch)
    assert (answer.status, answer.error.get("field")) == (400, field)
    assert world.get(path) == before


def test_a_patch_never_creates(world):
    assert world.call("PATCH", "/schedules/new", DIGEST).status == 404
    assert world.call("PATCH", "/actions/a/new", {"target": TARGET}).status == 404


def test_a_new_action_must_be_able_to_send_the_payload(world):
    world.put("/actions/a/text", target=TARGET | {"headers": {"Content-Type": "text/plain"}})
    assert world.call("PATCH", SCHEDULE, {"action": "a/text"}).error["field"] == "payload"
    assert world.call("PATCH", SCHEDULE, {"action": "a/text", "payload": "hi"}).status == 200


def test_an_actions_target_and_limits_merge(world):
    before = world.get(ACTION)
    headers = {"authorization": "Bearer new", "x-team": None}
    patch = {"target": {"headers": headers}, "limits": {"concurrency": 2}, "note": "Slack"}
    after = world.call("PATCH", ACTION, patch).data
    assert after["target"] == before["target"] | {"headers": {"authorization": "Bearer new"}}
    limits = {"rate": "10/s", "concurrency": 2}
    assert after["spec"] == {"limits": limits, "timeoutSeconds": 5, "note": "Slack"}
    assert after["signingSecret"] == before["signingSecret"]


def test_a_patch_gives_a_manager_no_target_that_a_put_would_refuse(world):
    manager = world.member("default", "manager")
    private = manager.call("PATCH", ACTION, {"target": {"url": "http://127.0.0.1/"}})
    assert private.error["code"] == "ADDRESS_NOT_ALLOWED"
    queue = {"type": "sqs", "arn": "arn:aws:sqs:us-east-1:123456789012:q"}
    assert manager.call("PATCH", ACTION, {"target": queue}).status == 403
    assert manager.call("PATCH", ACTION, {"shared": True}).status == 403


@pytest.mark.parametrize("request_", [("PATCH", ACTION), ("POST", f"{ACTION}/rotate-secret")])
def test_a_shared_action_is_the_operators_to_edit(world, request_):
    world.call("PATCH", ACTION, {"shared": True})
    for tenant in ("default", "acme"):
        assert world.member(tenant, "owner").call(*request_).status == 403
        reply = world.within(tenant).call(*request_).data
        assert reply["signingSecret"] == world.get(ACTION)["signingSecret"]


def test_patches_that_race_both_take_effect(world):
    world.before_commit(lambda: world.call("PATCH", SCHEDULE, {"note": "theirs"}), "schedule/")
    reply = world.call("PATCH", SCHEDULE, {"overlap": "queue"}).data
    assert (reply["note"], reply["overlap"]) == ("theirs", "queue")


def test_a_newer_releases_fields_are_kept(world, stored):
    def add_fields(record):
        record["top"] = record["spec"]["priority"] = record["spec"]["retry"]["cap"] = 7

    stored.rewrite("schedule/default/digest", add_fields)
    assert world.call("PATCH", SCHEDULE, {"retry": {"backoff": 3}}).status == 200
    record = stored.read("schedule/default/digest")
    assert (record["top"], record["spec"]["priority"]) == (7, 7)
    assert record["spec"]["retry"] == {"maxAttempts": 3, "backoff": 3, "cap": 7}


def test_what_a_patch_leaves_alone_is_not_checked_again(world, stored):
    stored.rewrite("schedule/default/digest", lambda r: r["spec"]["retry"].update(maxAttempts=99))
    assert world.call("PATCH", SCHEDULE, {"note": "x"}).data["retry"]["maxAttempts"] == 99
    handler = {"type": "python", "handler": "app:send"}
    stored.rewrite("action/default/chat/send", lambda r: r["spec"].update(target=handler))
    assert world.call("PATCH", ACTION, {"note": "x"}).data["target"] == handler
