"""Answers and edits that must not mislead."""

from duetime.core.records.actions import Action


def test_repeating_the_request_of_a_cancelled_job_says_that_it_is_not_scheduled(world):
    request = {"action": "chat/send", "delay": "1h", "idempotencyKey": "order-1"}
    first = world.post("/jobs", **request)
    world.post(f"/jobs/{first['jobId']}/cancel")
    again = world.post("/jobs", **request)
    assert (first["scheduled"], again["scheduled"], again["status"]) == (True, False, "cancelled")


def test_the_action_that_takes_a_tenants_notifications_cannot_be_deleted(world):
    world.put("/tenants/default", notifyAction="chat/send")
    assert "notifyAction" in world.call("DELETE", "/actions/chat/send").error["message"]
    world.put("/tenants/default", notifyAction=None)
    assert world.call("DELETE", "/actions/chat/send").status == 200


def test_a_managers_edit_keeps_a_private_target_reachable_only_if_it_is_unchanged(local):
    def may_reach_private_hosts():
        return local.installation.runtime.read().require(Action, "default", "chat/send").trusted

    manager = local.member("default", role="manager")
    target = {"type": "http", "url": "http://build.internal/hook"}
    local.put("/actions/chat/send", target=target)
    manager.put("/actions/chat/send", target=target, timeoutSeconds=5)
    assert manager.call("PATCH", "/actions/chat/send", {"timeoutSeconds": 6}).status == 200
    assert may_reach_private_hosts()
    manager.put("/actions/chat/send", target=target | {"url": "http://build.internal/other"})
    assert not may_reach_private_hosts()
