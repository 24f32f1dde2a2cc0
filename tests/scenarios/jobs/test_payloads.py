"""A payload arrives as the same JSON value, up to the stated limits."""

import json
from functools import reduce

LARGEST = "x" * (256 * 1024 - 2)
AWKWARD = {
    "integers": [2**53 + 1, -(10**40), 0],
    "floats": [0.1, 1.0, -0.0, 1e-320, 1.7976931348623157e308],
    "": ["", None, [], {}, False],
    "text": 'é 你好 🎉 \x00 \u2028 "quoted" \\ Infinity',
}


def nested(levels):
    return reduce(lambda inner, _: [inner], range(levels), 0)


def test_awkward_values_survive_delivery_and_reading(world):
    ticket = world.post("/jobs", action="chat/send", payload=AWKWARD, idempotencyKey="k")
    world.advance()
    # As text, since 1 == 1.0 and 0.0 == -0.0.
    assert json.dumps(world.receiver.calls[0].payload) == json.dumps(AWKWARD)
    assert json.dumps(world.job(ticket["jobId"])["payload"]) == json.dumps(AWKWARD)


def test_a_payload_need_not_be_an_object(world):
    for body in (b"null", b'"delay"', b'["time"]', b"0"):
        assert world.call("POST", "/service/chat/send", body).status == 200
        world.advance()
        assert world.receiver.calls[-1].body == body


def test_payloads_at_the_limits_are_delivered(world):
    for payload in (LARGEST, nested(32)):
        world.post("/jobs", action="chat/send", payload=payload)
        world.advance()
        assert world.receiver.calls[-1].payload == payload


def test_payloads_over_the_limits_are_refused_by_name(world):
    for body, status, limit in [
        (json.dumps(LARGEST + "x"), 413, "256 KB"),
        (json.dumps("é" * 140_000), 413, "256 KB"),
        (json.dumps(nested(33)), 400, "32 levels"),
        ("[" * 100_000 + "]" * 100_000, 400, "32 levels"),
        ("[1e999]", 400, "too large for a float"),
        ("[NaN]", 400, "not JSON"),
    ]:
        answer = world.call("POST", "/service/chat/send", body.encode())
        assert answer.status == status
        assert limit in answer.error["message"]
    assert world.items("/jobs") == []


def test_a_large_payload_outlives_the_retention_that_a_manual_retry_cut_short(world):
    world.receiver.answers = [400, 503]
    payload, retry = "x" * 5000, {"delaySeconds": 7200}
    job_id = world.post("/jobs", action="chat/send", payload=payload, retry=retry)["jobId"]
    world.advance()
    world.stall("29d 23h")
    world.post(f"/jobs/{job_id}/retry")
    world.advance("2h")
    assert [call.payload for call in world.receiver.calls] == [payload] * 3
    assert world.job(job_id)["payload"] == payload
