import json
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from standardwebhooks import Webhook

from duetime import Conflict, Delivery, Invalid, Unauthorized
from duetime.client.transport import InProcess


@pytest.fixture
def delivered(world, monkeypatch):
    """The secret and the call of a callback job. Its reports go to the world."""

    class Back(InProcess):
        def __init__(self, url, timeout):
            super().__init__(world.handle, lambda: None)
            self.base = urlsplit(url).path

        def send(self, call):
            return super().send(call._replace(path=self.base + call.path))

    monkeypatch.setattr("duetime.client.receiver.Http", Back)
    # A signature holds only near the real time, which the world's clock is not.
    monkeypatch.setattr("standardwebhooks.webhooks._verify_timestamp", _as_signed)
    secret = world.action(completion="callback")["signingSecret"]
    world.post("/jobs", action="chat/send", payload={"n": 2**70})
    world.advance("1s")
    return secret, world.receiver.calls[0]


def _as_signed(timestamp):
    return datetime.fromtimestamp(int(timestamp), UTC)


def test_a_delivery_is_verified_and_completed(world, delivered):
    secret, call = delivered
    headers = {name.title(): value for name, value in call.headers.items()}
    delivery = Delivery.verify(secret, call.body, headers)
    assert (delivery.job_id, delivery.attempt, delivery.payload) == (call.job_id, 1, {"n": 2**70})
    assert delivery.callback.token not in repr(delivery)
    assert delivery.heartbeat().status == "running"
    assert delivery.complete({"rows": 3}, history_id="h1").status == "succeeded"
    assert world.job(call.job_id)["result"] == {"rows": 3}
    with pytest.raises(Conflict):
        delivery.heartbeat()


def test_a_failure_is_reported_with_its_exception(world, delivered):
    secret, call = delivered
    assert Delivery.verify(secret, call.body, call.headers).fail(KeyError("x")).status == "pending"
    assert world.job(call.job_id)["attempts"][0]["error"] == "KeyError: 'x'"


def test_what_was_not_sent_by_duetime_is_refused(delivered):
    secret, call = delivered
    for body, changed in [
        (b'{"n": 1}', {}),
        (call.body, {"webhook-signature": ""}),
        (call.body, {"duetime-attempt": "first"}),
        (call.body, {"duetime-callback-url": "https://other.example/callbacks/a/b"}),
    ]:
        own = call.headers["duetime-callback-url"].partition("/callbacks")[0]
        with pytest.raises(Unauthorized):
            Delivery.verify(secret, body, call.headers | changed, duetime_url=own)


def test_any_secret_of_a_list_will_do(delivered):
    secret, call = delivered
    other = "whsec_" + "A" * 32
    assert Delivery.verify([other, f"{secret}\n"], call.body, call.headers).job_id == call.job_id
    with pytest.raises(Unauthorized):
        Delivery.verify([other], call.body, call.headers)


@pytest.mark.parametrize("secret", [None, "", " ", [], [None], "whsec_", "whsec_A", "é", "dt_a"])
def test_a_missing_or_malformed_secret_is_the_receivers_own_error(secret):
    with pytest.raises(Invalid, match="signing secret"):
        Delivery.verify(secret, b"{}", {})


@pytest.mark.parametrize(
    ("content_type", "body", "payload"),
    [
        ("Text/Plain; charset=utf-8", "é 1", "é 1"),
        ("application/x-www-form-urlencoded", "a=1&b=x+y&b=", {"a": "1", "b": ["x y", ""]}),
        ("", "", None),
    ],
)
def test_a_payload_is_read_as_its_content_type_says(delivered, content_type, body, payload):
    secret, call = delivered
    sent_at = _as_signed(call.headers["webhook-timestamp"])
    signature = Webhook(secret).sign(call.job_id, sent_at, body)
    headers = call.headers | {"content-type": content_type, "webhook-signature": signature}
    assert Delivery.verify(secret, body.encode(), headers).payload == payload


def test_an_envelope_is_read_as_a_map_or_as_text():
    envelope = {"jobId": "j", "tenantId": "t", "attempt": 1, "scheduledFor": 2e9, "payload": None}
    delivery = Delivery.from_envelope(envelope)
    assert delivery == Delivery.from_envelope(json.dumps(envelope))
    with pytest.raises(Invalid, match="takes no reports"):
        delivery.complete()
