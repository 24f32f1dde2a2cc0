"""What the real HTTP sender puts on the wire, and the payloads that it can't."""

import json
from base64 import b64encode

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from duetime.core.limits import FOREVER
from duetime.core.records.actions import RetiringSecret
from tests.targets.wire import SECRET, exchange

FORM = {"content-TYPE": "Application/X-WWW-Form-Urlencoded; charset=utf-8"}
TEXT = {"Content-Type": "text/plain"}
TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"


@pytest.mark.parametrize(
    ("headers", "payload", "body"),
    [
        ({}, '"hi"', b'"hi"'),
        (TEXT, r'"a \"b\"\né"', 'a "b"\né'.encode()),
        (TEXT, "{}", b""),
        (
            FORM,
            '{"to":"+1 é&","n":1.5,"on":true,"no":null}',
            b"to=%2B1+%C3%A9%26&n=1.5&on=true&no=",
        ),
        (FORM, f'{{"id":[1,{10**30}],"none":[]}}', b"id=1&id=%d" % 10**30),
    ],
)
def test_the_body_follows_the_content_type_and_is_signed_as_sent(headers, payload, body):
    _, (seen,) = exchange(headers=headers, payload=payload.encode())
    assert seen.body == body
    assert seen.headers["content-type"] == next(iter(headers.values()), "application/json")
    Webhook(SECRET).verify(seen.body, seen.headers, json_parse=False)


@pytest.mark.parametrize(
    ("path", "payload", "sent"),
    [
        ("/a?sig=%7E", b'{"q":"x y&#","n":[1,2]}', "/a?sig=%7E&q=x%20y%26%23&n=1&n=2"),
        ("", b'{"q":1}', "/?q=1"),
        ("/a#part", b"{}", "/a"),
    ],
)
def test_a_get_has_its_payload_in_the_query_and_no_body(path, payload, sent):
    _, (seen,) = exchange(url="http://127.0.0.1:{port}" + path, method="GET", payload=payload)
    assert seen.line == f"GET {sent} HTTP/1.1"
    assert not {"content-length", "content-type", "transfer-encoding"} & seen.headers.keys()
    Webhook(SECRET).verify(b"", seen.headers, json_parse=False)


@pytest.mark.parametrize(
    ("target", "payload", "cause"),
    [
        ({"headers": TEXT}, {"a": 1}, "give a string"),
        ({"headers": {"Content-Type": "text/plain; charset=latin1"}}, "é", "UTF-8"),
        ({"headers": FORM}, [1], "give an object"),
        ({"headers": FORM}, {"user": {"id": 1}}, "'user' is nested"),
        ({"headers": FORM}, {"k" * 100_000: [1] * 50_000}, "past 256 KB"),
        ({"method": "GET"}, {"rows": [[1]]}, "'rows' is nested"),
        ({"method": "GET"}, {"the key": 1}, "has the parameter 'the key'"),
        ({"method": "GET"}, {"q": "x" * 8000}, "8,000 characters"),
    ],
)
def test_a_payload_that_cannot_be_sent_is_refused(world, target, payload, cause):
    world.action(target={"type": "http", "url": "https://receiver.example/?the+key=", **target})
    body = {"action": "chat/send", "payload": payload}
    for answer in (
        world.call("POST", "/jobs", body),
        world.call("PUT", "/schedules/s", body | {"every": "1h"}),
    ):
        assert answer.error["field"] == "payload"
        assert cause in answer.error["message"]


def test_a_payload_that_no_longer_fits_its_action_fails_unsent_with_the_reason():
    outcome, seen = exchange(headers=TEXT, payload=b'{"a":1}')
    assert (outcome.retryable, seen) == (False, [])
    assert "the action has changed" in outcome.error


def test_a_notification_reaches_a_text_action_as_json_text():
    _, (seen,) = exchange(headers=TEXT, payload=b'{"a":1}', job={"origin": "notification"})
    assert json.loads(seen.body) == {"a": 1}


@pytest.mark.parametrize("password", ["пароль-1", "%D0%BF%D0%B0%D1%80%D0%BE%D0%BB%D1%8C-1"])
def test_a_password_in_any_script_is_sent_as_utf_8_and_hidden_in_the_response(password):
    token = b64encode("ann:пароль-1".encode())
    echo = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(token), token)
    outcome, (seen,) = exchange(echo, url=f"http://ann:{password}@127.0.0.1:{{port}}/")
    assert seen.headers["authorization"] == f"Basic {token.decode()}"
    assert outcome.response == "[hidden]"


def test_a_retiring_secret_signs_too_until_its_time():
    old = "whsec_" + "b" * 32
    _, (during,) = exchange(retiring_secrets=(RetiringSecret(old, FOREVER),))
    _, (after,) = exchange(retiring_secrets=(RetiringSecret(old, 1),))
    for secret, seen in ((SECRET, during), (old, during), (SECRET, after)):
        assert Webhook(secret).verify(seen.body, seen.headers) == {}
    with pytest.raises(WebhookVerificationError):
        Webhook(old).verify(after.body, after.headers)


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (TRACE, TRACE),
        (f" {TRACE.upper()} ", TRACE),
        (f"00-{'0' * 32}-00f067aa0ba902b7-01", None),
        (f"{TRACE}\r\nInjected: 1", None),
    ],
)
def test_a_valid_traceparent_goes_with_every_attempt(world, given, sent):
    world.receiver.answers = [500]
    assert world.call("POST", "/service/chat/send", {}, {"traceparent": given}).status == 200
    world.advance("1m")
    assert [call.headers.get("traceparent") for call in world.receiver.calls] == [sent, sent]
