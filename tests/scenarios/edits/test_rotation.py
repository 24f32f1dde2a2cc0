from base64 import b64encode
from datetime import datetime
from unittest.mock import patch

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from duetime.core.times import to_datetime

ROTATE = "/actions/chat/send/rotate-secret"
CHOSEN = "whsec_" + b64encode(bytes(range(32))).decode()


def verifies(secret, call):
    """By the library that receivers use, at the time of the call."""
    with patch("standardwebhooks.webhooks.datetime", wraps=datetime) as clock:
        clock.now.return_value = to_datetime(call.at)
        try:
            Webhook(secret).verify(call.body, call.headers)
        except WebhookVerificationError:
            return False
    return True


def accepted(world, *secrets):
    world.post("/service/chat/send")
    world.advance("2s")
    return [verifies(secret, world.receiver.calls[-1]) for secret in secrets]


@pytest.fixture
def old(world):
    return world.action()["signingSecret"]


def test_a_rotation_under_load_fails_no_delivery(world, old):
    """The rotation comes during a delivery, and the receiver changes over a while later."""
    held = {"receiver": old}

    def receive(call):
        count = len(world.receiver.calls)
        if count == 25:
            held["new"] = world.post(ROTATE, overlap="15s")["signingSecret"]
        if count == 75:
            held["receiver"] = held["new"]
        return 200 if verifies(held["receiver"], call) else 401

    world.receiver.default = receive
    world.put("/schedules/tick", action="chat/send", every="5s")
    world.post("/jobs/batch", jobs=[{"action": "chat/send", "delay": n * 200} for n in range(150)])
    world.advance("32s")
    assert [job["status"] for job in world.items("/jobs")] == ["succeeded"] * 156
    assert len(world.receiver.calls) == 156
    assert not verifies(old, world.receiver.calls[-1])


def test_both_secrets_sign_for_a_day_by_default(world, old):
    reply = world.post(ROTATE)
    assert reply["overlapEndsAt"] == "2027-03-02T08:00:00Z"
    world.action(note="A PUT keeps both")
    world.stall("23h59m")
    assert accepted(world, old, reply["signingSecret"]) == [True, True]
    world.stall("1m")
    assert accepted(world, old, reply["signingSecret"]) == [False, True]
    assert world.get("/actions/chat/send")["overlapEndsAt"] is None


def test_no_overlap_ends_every_earlier_secret_at_once(world, old):
    second = world.post(ROTATE)["signingSecret"]
    assert accepted(world, old) == [True]
    third = world.post(ROTATE, overlap="0s")["signingSecret"]
    assert accepted(world, old, second, third) == [False, False, True]


def test_repeating_a_rotation_leaves_the_receivers_secret_valid(world, old):
    secrets = [world.post(ROTATE)["signingSecret"] for _ in range(5)]
    assert world.call("POST", ROTATE).status == 409
    assert accepted(world, old, *secrets) == [True] * 6


def test_a_chosen_secret_can_be_sent_again_to_end_the_overlap(world, old):
    for typed in (CHOSEN, f" {CHOSEN.rstrip('=')}\n"):
        assert world.post(ROTATE, secret=typed)["signingSecret"] == CHOSEN
    assert accepted(world, old, CHOSEN) == [True, True]
    assert len(world.receiver.calls[-1].headers["webhook-signature"].split()) == 2
    world.post(ROTATE, secret=CHOSEN, overlap="0s")
    assert accepted(world, old, CHOSEN) == [False, True]


@pytest.mark.parametrize("secret", ["hunter2", CHOSEN[6:], CHOSEN[:22], CHOSEN + "!", "whsec_é"])
def test_a_bad_secret_is_refused_without_being_shown(world, old, secret):
    error = world.call("POST", ROTATE, {"secret": secret}).error
    assert error["field"] == "secret"
    assert secret not in error["message"]


def test_of_two_rotations_with_one_etag_one_is_refused(world, old):
    headers = {"If-Match": world.get("/actions/chat/send")["etag"]}
    world.before_commit(lambda: world.call("POST", ROTATE, headers=headers), "action/")
    assert world.call("POST", ROTATE, headers=headers).status == 412
