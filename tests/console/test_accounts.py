"""Actions, keys and tenants."""

import re

from tests.console.tab import signed_in
from tests.worlds.world import User

ACTION = {"name": "mail/send", "target.url": "https://receiver.example/mail"}


def register(tab, **fields):
    tab.open("/new/action")
    return tab.submit("/new/action", ACTION | fields)


def test_an_action_is_registered_tested_once_and_deleted(world, tab):
    register(tab, **{"target.headers": "X-Team: tea\r\n\r\nX-Link : https://a.example\r\n"})
    headers = world.get("/actions/mail/send")["target"]["headers"]
    assert headers == {"X-Team": "tea", "X-Link": "https://a.example"}
    world.receiver.default = 503
    job = tab.submit("/actions/mail/send/test").url
    world.advance("1m")
    assert [call.payload for call in world.receiver.calls] == [{"test": True}]
    assert "mail/send Failed" in tab.go(job).text
    tab.open("/actions/mail/send")
    assert "mail/send" not in tab.submit("/actions/mail/send/delete").text


def test_an_actions_errors_are_at_their_fields(local):
    tab = signed_in(local, local.member("acme", "manager").key)
    assert "private" in register(tab, **{"target.url": "http://10.0.0.1"}).errors["target.url"]
    assert "Line 1" in register(tab, **{"target.headers": "oops"}).errors["target.headers"]
    assert "service/action" in register(tab, name="send").errors["name"]
    assert register(tab).status == 200
    assert "is taken" in register(tab).errors["name"]


def test_saving_an_action_or_a_work_untouched_changes_nothing(local, here):
    target = {"type": "http", "url": "https://u:p@r.example/a", "method": "PUT"}
    terms = {"retry": {"backoff": 1.5}, "timeoutSeconds": 9, "shared": True, "managedBy": "a.yaml"}
    local.action(target=target | {"headers": {"A": "b: c"}}, completion="callback", **terms)
    local.action("a/b", target={"type": "sqs", "arn": "arn:aws:sqs:us-east-1:123456789012:q"})
    local.put("/works/a", action="chat/send", lastRequestData="tea", sourceRepository={"id": 1})
    local.put("/works/b", action="chat/send", name="B", sourceRepository="acme/site")
    local.put("/works/c", action="chat/send", sourceRepository="[odd]")
    for path in ("/actions/chat/send", "/actions/a/b", "/works/a", "/works/b", "/works/c"):
        before = local.get(path)
        here.open(f"{path}/edit")
        assert here.submit(f"{path}/edit").status == 200
        assert local.get(path) == before


def test_a_new_key_is_shown_once_and_can_be_revoked(world, tab):
    tab.open("/keys")
    (key,) = re.findall(r"dt_\w+", tab.submit("/keys", name="CI", role="editor").text)
    assert User(world, key).call("GET", "/jobs").status == 200
    assert key not in tab.open("/keys").html
    assert "No keys yet" in tab.submit("/keys/revoke").text
    assert User(world, key).call("GET", "/jobs").status == 401


def test_the_key_made_after_a_new_tenant_is_that_tenants(world, tab):
    tab.open("/tenants")
    assert "New key for acme" in tab.submit("/tenants", id="acme", plan="free").text
    tab.submit("/keys", role="owner")
    assert [len(each.items("/keys")) for each in (world, world.within("acme"))] == [0, 1]
    tab.open("/tenants")
    assert "is taken" in tab.submit("/tenants", id="acme").errors["id"]


def test_the_operator_switches_tenant_and_acts_in_it(world, tab):
    world.put("/tenants/acme")
    tab.open("/tenants")
    assert tab.submit("/tenants/switch", tenant="nobody").status == 404
    tab.submit("/tenants/switch", tenant="acme")
    tab.open("/new/job")
    tab.submit("/new/job", action="system/echo")
    assert [len(each.items("/jobs")) for each in (world, world.within("acme"))] == [0, 1]


def test_a_tenants_plan_is_changed_and_removed(world, tab):
    world.put("/tenants/acme", plan="free", notifyAction="chat/send")
    assert "Per use: $5.00 a run" in tab.open("/tenants/acme").text
    for chosen, plan in (("premium", "premium"), ("", None)):
        tab.submit("/tenants/acme/plan", plan=chosen)
        tenant = world.get("/tenants/acme")
        assert (tenant["plan"], tenant["notifyAction"]) == (plan, "chat/send")


def test_actions_works_and_tenants_are_searched_beyond_their_first_page(local, here):
    for name in (*(f"a{number}" for number in range(60)), "zebra"):
        local.action(f"{name}/send")
        local.put(f"/works/{name}", action="chat/send")
        local.put(f"/tenants/{name}")
    for path in ("/actions", "/works", "/tenants"):
        text = here.open(f"{path}?search=+ZEB").text
        assert ("zebra" in text, "a59" in text) == (True, False)
        assert "Nothing matches" in here.open(f"{path}?search=yak").text


def test_deleting_a_tenant_takes_its_id_and_signs_out_only_its_own_users(world, tab):
    owner = signed_in(world, world.member("acme").key)
    tab.open("/tenants/acme")
    tab.submit("/tenants/switch", tenant="acme")
    tab.open("/tenants/acme")
    assert "Nothing was deleted" in tab.submit("/tenants/acme/delete", confirmation="yes").text
    text = tab.submit("/tenants/acme/delete", confirmation="acme").text
    assert ("Operator in default" in text, "acme" in text) == (True, False)
    assert owner.open().url == "/console/login"
