"""An erased job leaves no record that holds its payload, or what its target answered."""

import pytest

from duetime.service.ports import Row, Write

SECRET = "ada@example.com"
LARGE = {"to": SECRET, "text": "x" * 5000}


@pytest.fixture
def holders(stored):
    """The kinds of the records that hold the secret."""
    return lambda: sorted(key.split("/")[0] for key, text in stored().items() if SECRET in text)


@pytest.mark.parametrize("payload", [SECRET, LARGE])
@pytest.mark.parametrize("wait", ["0s", "1m"])
def test_nothing_of_a_pending_or_finished_job_is_left(world, submit, stored, found, payload, wait):
    before = set(stored())
    job_id = submit(action="system/echo", payload=payload, key=SECRET, tags=[SECRET], delay="1m")
    world.advance(wait)
    assert world.delete(f"/jobs/{job_id}") == {"deleted": True}
    assert [key for key in stored().keys() - before if "heartbeat" not in key] == []
    assert found(f"key={SECRET}") == found(f"tag={SECRET}") == []
    assert world.call("DELETE", f"/jobs/{job_id}").status == 404


def test_an_erase_wins_against_a_start_that_has_read_the_job(world, submit):
    job_id = submit(payload=LARGE)
    world.before_commit(lambda: world.delete(f"/jobs/{job_id}"), "job/")
    world.advance("5m")
    assert (world.receiver.calls, world.items("/jobs")) == ([], [])


def test_a_running_job_is_refused_and_its_result_goes_with_it_later(world, submit, holders):
    world.action(completion="callback")
    job_id = submit()
    world.advance()
    assert "abort it first" in world.call("DELETE", f"/jobs/{job_id}").error["message"]
    world.report(world.receiver.calls[0], "complete", result=LARGE)
    assert holders() == ["blob"]
    world.delete(f"/jobs/{job_id}")
    assert holders() == []


@pytest.mark.parametrize("retried", [False, True])
def test_a_notification_stops_quoting_the_error(world, submit, holders, retried):
    world.action(completion="callback", retry={"maxAttempts": 1})
    world.put("/tenants/default", notifyAction="system/echo")
    job_id = submit()
    world.advance()
    world.report(world.receiver.calls[0], "fail", error=f"no mailbox {SECRET}")
    if retried:
        world.advance("2h")
        world.post(f"/jobs/{job_id}/retry")
    assert "notification" in holders()
    world.delete(f"/jobs/{job_id}")
    assert holders() == []
    assert "erased with its job" in world.items("/notifications")[0]["message"]


def test_a_failing_action_stops_quoting_the_error(world, submit, holders):
    world.action(completion="callback", retry={"delaySeconds": 10, "backoff": 1})
    job_id = submit()
    for _ in range(4):
        world.advance("20s")
        world.report(world.receiver.calls[-1], "fail", error=f"no mailbox {SECRET}")
    world.post(f"/jobs/{job_id}/cancel")
    world.advance("5m")
    assert holders() == ["gate", "job", "notification"]
    world.delete(f"/jobs/{job_id}")
    assert holders() == []


@pytest.mark.parametrize("attempts", [1, 2], ids=["it failed", "it gave way"])
def test_a_paused_schedule_stops_quoting_the_error(world, holders, attempts):
    world.action(completion="callback", retry={"maxAttempts": attempts, "delaySeconds": 600})
    world.put("/tenants/default", notifyAction="system/echo")
    world.put("/schedules/s", action="chat/send", every="1m", maxFailureBeforePause=1)
    world.advance("1m")
    (call,) = world.receiver.calls
    world.report(call, "fail", error=f"no mailbox {SECRET}")
    world.advance("2m")
    assert SECRET in world.get("/schedules/s")["statusReason"]
    world.delete(f"/jobs/{call.job_id}")
    assert holders() == []
    schedule = world.get("/schedules/s")
    assert schedule["status"] == "paused"
    assert schedule["statusReason"] == "a failure: the error was erased with its job"


def test_a_schedules_payload_stays_until_nothing_else_shows_it(world, holders):
    world.put("/schedules/s", action="chat/send", every="10s", payload=LARGE)
    world.advance("30s")
    first, second, third = (call.job_id for call in world.receiver.calls)
    world.delete(f"/jobs/{first}")
    assert world.get("/schedules/s")["payload"] == LARGE
    world.delete("/schedules/s")
    world.let_indexes_catch_up()
    world.delete(f"/jobs/{third}")
    assert world.job(second)["payload"] == LARGE
    world.delete(f"/jobs/{second}")
    assert holders() == []


def test_a_schedules_unfinished_job_must_be_cancelled_first(world):
    world.put("/schedules/s", action="chat/send", every="1d")
    job_id = world.post("/schedules/s/run")["jobId"]
    assert "cancel it first" in world.call("DELETE", f"/jobs/{job_id}").error["message"]


def test_an_erased_jobs_keys_are_free_again(world, submit, found):
    request = {"key": "k", "tags": ["t"], "idempotencyKey": "once", "delay": "1m"}
    world.delete(f"/jobs/{submit(**request, payload=1)}")
    job_id = submit(**request, payload=2)
    world.advance("5m")
    assert (found("tag=t"), [call.payload for call in world.receiver.calls]) == ([job_id], [2])


def test_a_damaged_job_can_be_erased_and_does_not_hold_its_key(world, submit):
    job_id = submit(key="k", delay="1h")
    ((key, (version, _)),) = world.store.get([f"job/default/{job_id}"]).items()
    assert world.store.commit([[Write(key, version, Row(1, b"damaged"))]]) == [True]
    assert submit(key="k", delay="1h") != job_id
    world.delete(f"/jobs/{job_id}")
    assert world.store.get([key]) == {}
