"""The pure rules of flow control, as tables. Times are milliseconds from NOW."""

import pytest
from msgspec.structs import replace

from duetime.core.rates import checked_rate
from duetime.core.records.actions import ECHO, Limits
from duetime.core.records.gates import Gate
from duetime.core.rules import admission, health
from duetime.core.rules.attempts import Outcome
from duetime.service.engine.flow.capacity import FIRST_LIMIT, Load

NOW = 1_800_000_000_000
KEYS = list("abcde")
OK, ERROR, OUTAGE = Outcome(), Outcome("no"), Outcome("down", kind="outage", http_status=503)
THROTTLE, TIMEOUT = Outcome("later", kind="throttled"), Outcome("slow", kind="timeout")


def action(paused=False, **limits):
    spec = replace(ECHO.spec, limits=Limits(**limits))
    return replace(ECHO, spec=spec, paused_at=NOW if paused else None)


def gate(**fields):
    return Gate(tenant="t", id="a/b", **fields)


@pytest.mark.parametrize(
    ("written", "plain"),
    [("10/s", "10/s"), (" 100 / Min ", "100/m"), ("5 per hour", "5/h"), ("0.50/sec", "0.5/s")],
)
def test_rates_as_users_type_them(written, plain):
    assert checked_rate(written) == plain


@pytest.mark.parametrize("written", ["10", 10, "", "0/s", "-1/s", "1/d", "1/ms", "1/2s", "1e3/s"])
def test_what_is_no_rate_is_refused_with_an_example(written):
    with pytest.raises(ValueError, match="write it like 10/s"):
        checked_rate(written)


@pytest.mark.parametrize(
    ("limited", "before", "starts", "look_again", "reason"),
    [
        (action(paused=True), gate(), [], 60_000, "resume"),
        (action(), gate(held_until=NOW + 900), [], 900, "throttle"),
        (action(concurrency=2), gate(), [0, 0], 60_000, "concurrency"),
        (action(concurrency=2), gate(places={"x": NOW + 7}), [0], 7, "concurrency"),
        (action(concurrency=1), gate(places={"x": NOW + 7, "y": NOW + 9}), [], 7, "concurrency"),
        (action(rate="10/s"), gate(), [0, 103, 206], 184, "rate"),
        (action(rate="10/s"), gate(last_start=NOW - 9_000), [0, 103, 206], 184, "rate"),
        (action(rate="10/s"), gate(last_start=NOW + 100), [203], 181, "rate"),
        (action(rate="1/m"), gate(last_start=NOW - 30), [], 59_875, "rate"),
        (action(rate="10/s", concurrency=2), gate(), [0, 103], 60_000, "concurrency"),
        (action(), gate(has_waiting=True), [0] * 5, 0, "capacity"),
    ],
)
def test_who_starts_and_when_the_gate_looks_again(limited, before, starts, look_again, reason):
    assert not admission.is_open(limited, before, NOW)
    after, admitted = admission.admit(limited, before, KEYS, NOW)
    assert admitted == {key: NOW + at for key, at in zip(KEYS, starts, strict=False)}
    assert admission.with_waiting(limited, after, NOW).admit_at == NOW + look_again
    assert admission.waiting_for(limited, after, NOW) == reason


def test_a_job_is_not_given_a_second_place():
    _, admitted = admission.admit(action(concurrency=3), gate(places={"a": NOW + 9}), KEYS, NOW)
    assert list(admitted) == ["b", "c"]


@pytest.mark.parametrize(
    ("last_parked", "look_again"),
    [(0, 250), (-4_000, 4_000), (4_000, 4_000), (-3_600_000, None)],
)
def test_an_empty_gate_looks_again_ever_more_rarely(last_parked, look_again):
    after = admission.with_none_waiting(gate(parked_at=NOW + last_parked), NOW)
    assert after.admit_at == (look_again and NOW + look_again)


@pytest.mark.parametrize(
    ("before", "started", "retry_after", "held_for"),
    [
        (gate(), -10, 0, 1_000),
        (gate(hold=4_000, held_until=NOW - 20), -10, 0, 8_000),
        (gate(hold=4_000, held_until=NOW - 5), -10, 0, 4_000),
        (gate(hold=32_000), -10, 0, 60_000),
        (gate(hold=32_000), -10, 2_000, 2_000),
        (gate(), -10, 3_600_000, 60_000),
        (gate(hold=1_000, held_until=NOW + 30_000), -10, 2_000, 30_000),
    ],
)
def test_how_long_a_throttle_holds_the_action(before, started, retry_after, held_for):
    assert admission.throttled(before, NOW + started, retry_after, NOW).held_until == NOW + held_for


@pytest.mark.parametrize(
    ("outcomes", "failing", "timers"),
    [
        ([OUTAGE], False, set()),
        ([ERROR, ERROR, OK, ERROR], False, set()),
        ([ERROR] * 3, True, {"notify_at"}),
        ([OUTAGE] * 2, False, {"probe_at"}),
        ([OUTAGE] * 3, True, {"notify_at", "probe_at"}),
        ([OUTAGE, OUTAGE, OK], False, set()),
        ([OUTAGE, TIMEOUT, ERROR, OK], False, {"release_at"}),
    ],
)
def test_what_outcomes_do_to_an_actions_health(outcomes, failing, timers):
    after = gate()
    for each in outcomes:
        after = (
            health.failed(after, each, NOW) if each.error else health.succeeded(after, False, NOW)
        )
    assert (after.failing, {name for name in Gate.TIMERS if getattr(after, name)}) == (
        failing,
        timers,
    )


@pytest.mark.parametrize(
    ("more", "recovered", "next_part"),
    [(True, -9_000, 1_000), (False, -9_000, None), (False, -1_000, 55_000)],
)
def test_what_follows_a_release(more, recovered, next_part):
    before = gate(release_at=NOW, released_at=NOW - 5_000, status_since=NOW + recovered)
    assert health.released(before, more, NOW).release_at == (next_part and NOW + next_part)


@pytest.mark.parametrize(
    ("concurrency", "limit", "peak", "outcome", "learned"),
    [
        (None, FIRST_LIMIT, FIRST_LIMIT, OK, FIRST_LIMIT + 1),
        (None, FIRST_LIMIT + 1, FIRST_LIMIT, OK, FIRST_LIMIT + 2),
        (None, FIRST_LIMIT, 3, OK, FIRST_LIMIT),
        (None, 1024, 1024, OK, 1024),
        (None, FIRST_LIMIT, 10, THROTTLE, 9),
        (None, 10, 10, OUTAGE, 9),
        (None, 10, 10, TIMEOUT, 9),
        (None, 10, 10, ERROR, 10),
        (None, 1, 1, TIMEOUT, 1),
        (3, 3, 3, OK, 3),
        (3, 3, 3, THROTTLE, 2),
        (3, 2, 2, OK, 3),
    ],
)
def test_what_an_answer_teaches_about_concurrency(concurrency, limit, peak, outcome, learned):
    load = Load(action(concurrency=concurrency), 64, limit, peak=peak)
    load.learn(outcome)
    assert load.limit == learned
