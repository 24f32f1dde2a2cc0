"""Registering actions, what each role sees of them, and what their deliveries carry."""

import json
from datetime import datetime

import pytest
from standardwebhooks import Webhook, WebhookVerificationError, webhooks

GUARDED = {
    "type": "http",
    "url": "https://robot:pass%40word-1@receiver.example:8443/hooks/T0KEN?sig=query%2Fsecret",
    "headers": {"X-Api-Key": "header-secret"},
}
QUEUE = {"type": "sqs", "arn": "arn:aws:sqs:us-east-1:123456789012:orders"}


def test_the_standardwebhooks_library_verifies_a_delivery(world, submit, monkeypatch):
    class SteppedDatetime(datetime):
        @classmethod
        def now(cls, tz=None):
            return cls.fromtimestamp(world.clock.now() / 1000, tz)

    monkeypatch.setattr(webhooks, "datetime", SteppedDatetime)
    verifier = Webhook(world.action()["signingSecret"])
    submit(payload={"text": "héllo 🎉"}, delay="10m")
    world.advance("10m")
    (call,) = world.receiver.calls
    assert verifier.verify(call.body, call.headers) == {"text": "héllo 🎉"}
    with pytest.raises(WebhookVerificationError):
        verifier.verify(call.body + b" ", call.headers)


def test_a_delivery_says_whose_it_is_and_when_it_was_due(world):
    acme = world.member("acme")
    acme.action(target=GUARDED)
    acme.put("/schedules/pulse", action="chat/send", every="30s")
    world.advance("30s")
    (call,) = world.receiver.calls
    assert {k: v for k, v in call.headers.items() if k.startswith(("duetime-", "x-"))} == {
        "duetime-tenant": "acme",
        "duetime-attempt": "1",
        "duetime-scheduled-for": "2027-03-01T08:00:30Z",
        "duetime-schedule-id": "pulse",
        "x-api-key": "header-secret",
    }


def test_a_later_put_replaces_the_terms_and_keeps_the_secret(world):
    first, second = world.action(timeoutSeconds=5), world.action()
    assert (second["timeoutSeconds"], second["signingSecret"]) == (30, first["signingSecret"])
    assert world.action("chat/other")["signingSecret"] != first["signingSecret"]


def test_a_waiting_job_goes_to_the_actions_current_target(world, submit):
    submit(delay="20s")
    world.action(target={"type": "HTTP", "url": " https://moved.example/ ", "method": "put"})
    world.advance("20s")
    assert [call.url for call in world.receiver.calls] == ["https://moved.example/"]


@pytest.mark.parametrize("role", ["viewer", "editor"])
def test_reads_below_manager_show_no_credentials(world, role):
    secret = world.action(target=GUARDED)["signingSecret"]
    reader = world.member("default", role)
    for action in (reader.get("/actions/chat/send"), *reader.items("/actions")):
        assert action["target"]["url"] == "https://receiver.example:8443"
        assert action["target"]["headers"] == {"X-Api-Key": "[hidden]"}
        assert secret not in json.dumps(action)
    action = world.member("default", "manager").get("/actions/chat/send")
    assert (action["target"]["url"], action["signingSecret"]) == (GUARDED["url"], secret)


def test_credentials_that_a_receiver_echoes_stay_out_of_the_job(world, submit):
    world.action(target=GUARDED)
    world.receiver.default = (400, b"pass@word-1 /hooks/T0KEN query/secret header-secret", None)
    job_id = submit()
    world.advance()
    assert world.job(job_id)["attempts"][0]["response"] == " ".join(["[hidden]"] * 4)


def test_bad_terms_are_refused_by_field_without_echoing_credentials(world):
    for terms, field in [
        ({"target": GUARDED | {"url": "ftp://robot:hunter2@receiver.example"}}, "target.url"),
        ({"target": GUARDED | {"headers": {"A": "hunter2\r\nB: c"}}}, "target.headers"),
        ({"target": GUARDED | {"headers": {"Webhook-Id": "hunter2"}}}, "target.headers"),
        ({"target": {"type": "python", "handler": "hunter2:run"}}, "target"),
        ({"target": {"url": "https://receiver.example/hunter2"}}, "target"),
        ({"target": QUEUE | {"type": "lambda"}}, "target.arn"),
        ({"timeoutSeconds": 841}, "timeoutSeconds"),
        ({"timeoutSeconds": 604_801, "completion": "callback"}, "timeoutSeconds"),
    ]:
        answer = world.call("PUT", "/actions/a/b", {"target": GUARDED, **terms})
        assert (answer.status, answer.error["field"]) == (400, field)
        assert "hunter2" not in answer.text


def test_a_tenant_cannot_register_a_loopback_url_or_an_aws_target(world):
    acme = world.member("acme")
    for host in ("127.0.0.1", "localhost", "[::1]"):
        target = {"type": "http", "url": f"http://{host}/hook"}
        answer = acme.call("PUT", "/actions/a/b", {"target": target})
        assert answer.error["code"] == "ADDRESS_NOT_ALLOWED"
    assert acme.call("PUT", "/actions/a/b", {"target": QUEUE}).status == 403


def test_echo_can_be_read_but_not_changed(world):
    assert world.get("/actions/system/echo")["target"] == {"type": "echo"}
    assert world.call("PUT", "/actions/system/echo", {"target": GUARDED}).status == 409
    assert world.call("DELETE", "/actions/system/echo").status == 409
    assert [action["name"] for action in world.items("/actions")] == ["chat/send"]


@pytest.mark.parametrize(
    ("user", "terms"), [("/schedules/s", {"every": "1h", "enabled": False}), ("/works/w", {})]
)
def test_an_action_in_use_cannot_be_deleted(world, user, terms):
    world.put(user, action="chat/send", **terms)
    world.let_indexes_catch_up()
    answer = world.call("DELETE", "/actions/chat/send")
    assert (answer.status, answer.error["code"]) == (409, "ACTION_IN_USE")
    world.delete(user)
    world.delete("/actions/chat/send")
    assert world.call("GET", "/actions/chat/send").status == 404


def test_a_job_whose_action_has_gone_fails_with_that_reason(world, submit):
    job_id = submit(delay="5s")
    world.delete("/actions/chat/send")
    world.advance("5s")
    job = world.job(job_id)
    assert (job["status"], job["error"]) == ("failed", "the action chat/send no longer exists")
