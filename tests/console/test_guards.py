"""Roles, forms from elsewhere, markup in users' text, and bad input."""

import re
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from duetime.console.routes import ROUTES
from tests.console.tab import Tab, crawl, populate, signed_in

MARKUP = "</textarea></title>\"'><img src=x onerror=alert(1)>{{7*7}}"
LISTS = ("/jobs", "/schedules", "/actions", "/works", "/keys", "/tenants")


def posts(job_id):
    """The address of every form that needs a session."""
    ids = {"schedule_id": "daily", "job_id": job_id, "work_id": "blog"}
    ids |= {"service": "chat", "action": "send", "tenant_id": "default"}
    paths = [r.path for r in ROUTES if r.method == "POST" and r.path not in ("/login", "/logout")]
    return [re.sub(r"<(\w+)>", lambda part: ids[part[1]], path) for path in paths]


def everything(world):
    return [world.items(path) for path in LISTS]


def test_every_page_keeps_markup_as_text_under_a_strict_policy(world, tab):
    failed = populate(world, MARKUP)
    pages = crawl(tab)
    assert len(pages) > 20
    assert MARKUP in pages[f"/console/jobs/{failed}"].text
    assert MARKUP in pages["/console/works/blog"].text
    for url, page in pages.items():
        assert page.status == 200, url
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        for tag, attributes in page.elements:
            assert tag not in ("img", "style"), url
            assert tag != "script" or attributes["src"].startswith("/console/static/")
            assert not any(name == "style" or name.startswith("on") for name in attributes), url


@pytest.mark.parametrize("role", ["viewer", "editor", "manager", "owner"])
def test_no_role_is_offered_a_link_that_it_cannot_follow(local, role):
    populate(local.member("acme", plan="premium"))
    pages = crawl(signed_in(local, local.member("acme", role).key))
    assert {url for url, page in pages.items() if page.status != 200} == set()
    assert ("/console/keys" in pages) == (role in ("manager", "owner"))
    assert ("/console/new/job" in pages) == (role != "viewer")
    assert "/console/tenants" not in pages


def test_a_viewer_can_change_nothing_even_with_an_editors_forms(world, tab):
    job_id = populate(world)
    forms = {a: form for page in crawl(tab).values() for a, form in page.forms.items()}
    viewer = signed_in(world, world.post("/keys", role="viewer")["key"])
    before, csrf = everything(world), viewer.csrf
    filled = {"id": "x", "name": "a/b", "action": "chat/send", "tenant": "default", "csrf": csrf}
    filled |= {"from": "2027-01-01T00:00", "to": "2027-01-02T00:00", "keyId": "k"}
    filled |= {"target.url": "https://r.example", "cadence": "daily"}
    for path in posts(job_id):
        if not path.endswith("/preview"):
            assert viewer.post(path, forms.get(f"/console{path}", {}) | filled).status == 403, path
    assert everything(world) == before


def test_only_a_manager_sees_an_actions_secrets(world):
    target = {"type": "http", "url": "https://r.example/s3cret", "headers": {"X-Key": "s3cret"}}
    secret = world.action(target=target)["signingSecret"]
    editor, manager = (
        signed_in(world, world.post("/keys", role=role)["key"]) for role in ("editor", "manager")
    )
    for path in ("/actions", "/actions/chat/send", "/actions/chat/send/edit"):
        assert not re.search("s3cret|whsec_", editor.open(path).html)
    assert secret in manager.open("/actions/chat/send").text


def test_another_tenants_records_are_not_found(world):
    job_id = populate(world)
    tab = signed_in(world, world.member("acme").key)
    for path in (f"/jobs/{job_id}", "/schedules/daily", "/works/blog", "/actions/chat/send"):
        assert tab.open(path).status == 404
    assert tab.post("/tenants/switch", {"csrf": tab.csrf, "tenant": "default"}).status == 403


def test_no_form_works_without_its_own_sessions_token(world, tab):
    paths, before, foreign = posts(populate(world)), everything(world), signed_in(world).csrf
    for path in paths:
        assert [tab.post(path, form).status for form in ({}, {"csrf": foreign})] == [403, 403]
        assert Tab(world).post(path, {"csrf": foreign}).url.startswith("/console/login?next=")
    assert everything(world) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:8000"},
        {"Origin": "null"},
    ],
)
def test_a_form_from_another_site_or_port_is_refused(local, headers):
    tab = Tab(local, Host="127.0.0.1:5314")
    tab.sign_in(local.key)
    tab.headers |= headers
    assert tab.post("/new/job", {"csrf": tab.csrf, "action": "system/echo"}).status == 403
    assert tab.post("/login", {"key": local.key}).status == 403
    assert local.items("/jobs") == []


def test_a_page_left_open_cannot_act_in_the_tenant_switched_to(world, tab):
    world.put("/tenants/acme")
    stale = tab.open("/new/job").forms["/console/new/job"] | {"action": "system/echo"}
    tab.open("/tenants")
    assert "Operator in acme" in tab.submit("/tenants/switch", tenant="acme").text
    assert tab.post("/new/job", stale).status == 403
    assert world.within("acme").items("/jobs") == []


@pytest.mark.parametrize("bad", ["", MARKUP + "\0", "9" * 5000, "0001-01-01T00:00+14:00"], ids=len)
def test_bad_input_in_any_field_is_never_a_server_error(local, here, bad):
    populate(local)
    local.put("/schedules/daily", action="chat/send", every="1d", startAt="2027-04-01T00:00Z")
    forms = {a: form for page in crawl(here).values() for a, form in page.forms.items()}
    good = {"action": "chat/send", "target.url": "https://r.example", "when": "time"}
    good |= {"time": "2027-04-01T00:00", "from": "2027-01-01T00:00", "to": "2027-01-02T00:00"}
    for address, form in forms.items():
        for count, name in enumerate(form.keys() - {"csrf"} if "csrf" in form else ()):
            sent = form | good | {"id": f"n{count}", "name": f"new/n{count}", name: bad}
            answer = here.send("POST", address, urlencode(sent).encode())
            assert answer.status < 500, (address, name)
            assert "<img" not in answer.text


@pytest.mark.parametrize(
    "path",
    [
        "/nowhere",
        "/jobs/%3Cimg%3E",
        "/jobs/a%0D%0Ab/retry/x",
        "/jobs?status=late",
        "/jobs?from=soon&timezone=Mars",
        "/bulk?operation=delete",
        "/bulk?operation=explode&status=failed",
        "/jobs?cursor=%FF",
        "/jobs?scheduleId=a/b",
        "/schedules/%00",
        "/usage?month=2027-13",
        "/usage.csv?month=soon",
        "/find?id=%3Cimg%3E",
        "/static/../site.py",
        pytest.param("/jobs?" + "a=1&" * 200, id="many fields"),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(here, path):
    page = here.open(path)
    assert page.status in (400, 404)
    assert 'role="alert"' in page.html
    assert "<img" not in page.html


def test_a_damaged_record_is_left_out_of_the_overview(local, here):
    key = f"job/default/{populate(local)}"
    local.store._db.execute("UPDATE records SET body = x'00' WHERE key = ?", [key])
    assert here.open().status == 200


def test_mounting_the_console_loads_no_templates():
    script = "import sys, duetime.console; assert 'jinja2' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
