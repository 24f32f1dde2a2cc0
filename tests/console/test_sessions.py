import pytest

from duetime.console import sign_in_link
from tests.console.tab import Tab, signed_in


def link_of(local):
    return sign_in_link(local.installation.api, "http://127.0.0.1:5314")


def test_a_stranger_signs_in_and_arrives_at_the_page_they_wanted(world):
    tab = Tab(world)
    assert "Sign in" in tab.open("/jobs?status=failed").text
    assert tab.submit("/login", key=f" Bearer {world.key}\n").url == "/console/jobs?status=failed"


def test_the_root_leads_to_the_console(tab):
    assert tab.go("/").url == "/console"


@pytest.mark.parametrize("wanted", ["https://other.example", "@other.example", "/\r\nX: y", "\\x"])
def test_signing_in_never_leads_off_the_console(local, wanted):
    assert Tab(local).post("/login", {"key": local.key, "next": wanted}).url == "/console"


def test_a_wrong_key_is_refused_and_not_shown_again(world):
    tab = Tab(world)
    page = tab.sign_in("dt_nobody_secret")
    assert (page.status, tab.cookies) == (401, {})
    assert "unknown or revoked" in page.text
    assert "dt_nobody_secret" not in page.html


def test_the_cookie_is_guarded_and_is_no_api_key(world):
    (cookie,) = Tab(world).send("POST", "/console/login", f"key={world.key}".encode()).cookies
    value, *attributes = cookie.split("; ")
    assert {"HttpOnly", "Secure", "SameSite=Lax", "Path=/console"} <= set(attributes)
    assert world.key not in value
    bearer = {"Authorization": f"Bearer {value.partition('=')[2]}"}
    assert world.call("GET", "/jobs", headers=bearer).status == 401


def test_the_cookie_works_over_plain_http_too(local):
    tab = Tab(local, Host="10.0.0.5:5314", Origin="http://10.0.0.5:5314")
    assert (
        "Secure" not in tab.send("POST", "/console/login", f"key={local.key}".encode()).cookies[0]
    )


def test_the_cookie_does_not_open_the_api(tab):
    assert tab.send("GET", "/jobs").status == 401


def test_servers_on_two_ports_use_two_cookies(local):
    tab = Tab(local)
    for port in (5314, 5315):
        tab.headers["Host"] = f"127.0.0.1:{port}"
        tab.sign_in(local.key)
    tab.headers["Host"] = "127.0.0.1:5314"
    assert (len(tab.cookies), tab.open().url) == (2, "/console")


def test_a_session_outlives_the_process(world, tab):
    world.restart()
    assert tab.open().url == "/console"


def test_a_session_dies_with_its_key(world):
    key = world.post("/keys", role="editor")
    tab = signed_in(world, key["key"])
    world.delete(f"/keys/{key['keyId']}")
    assert tab.open().url == "/console/login"


def test_a_new_operator_key_ends_sessions_and_links(local, here):
    link = link_of(local)
    local.folder.key_file.write_text("another-operator-key")
    local.restart()
    assert here.open().url == "/console/login"
    assert Tab(local).go(link).status == 401


def test_a_session_lasts_a_week(world, tab):
    world.stall("167h")
    assert tab.open().url == "/console"
    world.stall("1h")
    assert tab.open().url == "/console/login"


def test_signing_out_ends_the_session_and_not_only_the_cookie(tab):
    kept = dict(tab.cookies)
    assert tab.submit("/logout").url == "/console/login"
    tab.cookies = kept
    assert tab.open().url == "/console/login"


def test_the_link_signs_the_operator_in_once(local):
    link, first = link_of(local), Tab(local)
    assert link.startswith("http://127.0.0.1:5314/console/login?token=")
    assert "Operator in default" in first.go(link).text
    assert first.go(link).url == "/console"
    second = Tab(local).go(link)
    assert (second.status, "has been used" in second.text) == (401, True)


def test_of_two_who_race_for_a_link_one_gets_in(local):
    link, rival, slow = link_of(local), Tab(local), Tab(local)
    local.before_commit(lambda: rival.go(link), touching="session/")
    assert (slow.go(link).status, rival.page.url) == (401, "/console")


def test_the_link_expires_and_is_no_session_itself(local, here):
    link, (name,) = link_of(local), here.cookies
    here.cookies[name] = link.partition("token=")[2]
    assert here.open().url == "/console/login"
    local.stall("1h")
    assert Tab(local).go(link).status == 401


def test_a_session_is_no_link(local):
    viewer = signed_in(local, local.post("/keys", role="viewer")["key"])
    (token,) = viewer.cookies.values()
    assert Tab(local).open(f"/login?token={token}").status == 401


def test_behind_a_proxys_prefix_every_address_has_the_prefix(local):
    local.restart(DUETIME_PUBLIC_URL="https://tools.example/duetime/")
    assert link_of(local).startswith("https://tools.example/duetime/console/login?")
    page = Tab(local, "/duetime/console", Origin="https://tools.example").sign_in(local.key)
    addresses = [*page.forms, *(a.get("href") or a.get("src") or "#" for _, a in page.elements)]
    assert all(each.startswith(("/duetime/console", "#")) for each in addresses)


def test_signing_out_works_from_a_tab_opened_before_a_switch_or_a_new_sign_in(world, tab):
    world.put("/tenants/acme")
    stale = {"csrf": tab.csrf}
    tab.post("/tenants/switch", stale | {"tenant": "acme"})
    for _ in range(2):
        kept = dict(tab.cookies)
        assert tab.post("/logout", stale).url == "/console/login"
        tab.cookies = kept
        assert tab.open().url == "/console/login"
        tab.sign_in(world.key)


def test_a_form_sent_after_the_session_ended_leads_back_to_that_form(local, here):
    here.open("/new/job")
    local.stall("8d")
    assert "Sign in" in here.submit("/new/job", action="chat/send").text
    assert here.submit("/login", key=local.key).url == "/console/new/job"
