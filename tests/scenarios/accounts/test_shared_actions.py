"""One generator serves every tenant's works, and can't be run unbilled."""

import pytest

TARGET = {"target": {"type": "http", "url": "https://receiver.example/"}}


def test_a_tenant_sees_only_the_name_of_a_shared_action(acme):
    for action in (acme.get("/actions/site/generate"), *acme.items("/actions")):
        shown = {name: value for name, value in action.items() if value is not None}
        assert shown == {"name": "site/generate", "shared": True, "status": "ok", "spec": {}}


def test_nothing_but_a_work_can_run_a_shared_action(acme):
    job = {"action": "site/generate"}
    for request in [
        ("POST", "/service/site/generate"),
        ("POST", "/jobs", job),
        ("POST", "/jobs/batch", {"jobs": [job]}),
        ("PUT", "/schedules/s", job | {"cadence": "daily"}),
        ("PUT", "/tenants/acme", {"notifyAction": "site/generate"}),
    ]:
        assert "shared for works alone" in acme.call(*request).error["message"]


def test_a_work_cannot_use_an_action_that_is_not_shared(acme):
    assert acme.call("PUT", "/works/w", {"action": "chat/send"}).error["code"] == "UNKNOWN_ACTION"


def test_only_the_operator_shares_or_changes_a_shared_action(world, acme):
    owner, shared = world.member("default"), TARGET | {"shared": True}
    assert owner.call("PUT", "/actions/a/b", shared).status == 403
    assert owner.call("PUT", "/actions/site/generate", TARGET).status == 403
    assert owner.call("DELETE", "/actions/site/generate").status == 403
    assert owner.get("/actions/site/generate")["signingSecret"] is None
    assert world.within("acme").call("PUT", "/actions/a/b", shared).status == 400
    assert acme.call("DELETE", "/actions/site/generate").status == 404


def test_a_shared_action_in_use_can_be_neither_deleted_nor_unshared(world, acme):
    acme.work()
    world.let_indexes_catch_up()
    assert world.call("DELETE", "/actions/site/generate").status == 409
    assert world.call("PUT", "/actions/site/generate", TARGET).status == 409


@pytest.mark.usefixtures("long_work")
def test_a_tenant_cannot_abort_its_way_out_of_a_charge(world, acme):
    acme.work(cadence="daily", billingMode="usage", startAt=world.now)
    world.advance()
    (call,) = world.receiver.calls
    assert acme.call("POST", f"/jobs/{call.job_id}/abort").status == 403
    world.within("acme").post(f"/jobs/{call.job_id}/abort")
    assert world.report(call, "complete").status == 409
    assert acme.charges == []


def test_a_shared_actions_raw_responses_are_for_the_operator_alone(world, acme):
    world.receiver.answers = [(500, b"internal trace", None)]
    acme.work(cadence="daily", startAt=world.now)
    world.advance()
    path = f"/jobs/{world.receiver.calls[0].job_id}"
    assert "internal trace" in world.within("acme").call("GET", path).text
    assert "internal trace" not in acme.call("GET", path).text
    acme.put("/works/blog", action="system/echo", lastRequestData={})
    world.advance("15m")
    assert acme.get(path)["status"] == "succeeded"
    assert "internal trace" not in acme.call("GET", path).text
