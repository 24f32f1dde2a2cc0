"""A form that was opened before its record changed elsewhere."""

import pytest

from tests.console.tab import signed_in

HOOK = {"type": "http", "url": "https://r.example/hook"}
# The record in the API, the page that has its form, the form's address, and a change to it.
FORMS = [
    ("/actions/mail/send", "/edit", "/edit", {"target": HOOK | {"headers": {"X-Key": "rotated"}}}),
    ("/schedules/daily", "/edit", "/edit", {"action": "chat/send", "every": "2d"}),
    ("/works/blog", "/edit", "/edit", {"action": "chat/send", "sourceRepository": "other"}),
    ("/works/blog/schedule", "", "", {"billingMode": "subscription"}),
]


@pytest.fixture
def acme(world):
    user = world.member("acme", plan="premium")
    user.action()
    user.action("mail/send", target=HOOK | {"headers": {"X-Key": "old"}})
    user.put("/schedules/daily", action="chat/send", every="1d")
    user.put("/works/blog", action="chat/send", sourceRepository="acme/blog")
    user.put("/works/blog/schedule", cadence="daily", billingMode="usage")
    return user


@pytest.mark.parametrize(("record", "page", "form", "change"), FORMS, ids=[f[0] for f in FORMS])
def test_a_stale_form_is_refused_until_it_is_loaded_again(world, acme, record, page, form, change):
    tab = signed_in(world, acme.key)
    tab.open(record + page)
    changed = acme.put(record, **change)
    for _ in range(2):
        refused = tab.submit(record + form)
        assert (refused.status, "changed elsewhere" in refused.text) == (412, True)
    assert acme.get(record) == changed
    tab.click("Load the current settings")
    assert "Saved." in tab.submit(record + form).text
    assert acme.get(record)["etag"] == changed["etag"]


@pytest.mark.parametrize("record", ["/actions/mail/send", "/schedules/daily", "/works/blog"])
def test_saving_a_form_does_not_bring_a_deleted_record_back(world, acme, record):
    tab = signed_in(world, acme.key)
    tab.open(f"{record}/edit")
    acme.delete(record)
    page = tab.submit(f"{record}/edit")
    assert (page.status, "deleted elsewhere" in page.text) == (412, True)
    assert acme.call("GET", record).status == 404


def test_a_run_between_opening_and_saving_is_no_conflict(world, acme):
    tab = signed_in(world, acme.key)
    tab.open("/schedules/daily/edit")
    world.advance("25h")
    assert "Saved." in tab.submit("/schedules/daily/edit", every="3d").text


@pytest.mark.parametrize("button", ["run", "delete"])
def test_a_button_is_refused_once_if_its_schedule_has_become_paid(world, acme, button):
    tab = signed_in(world, acme.key)
    tab.open("/schedules/daily")
    acme.put("/schedules/daily", action="chat/send", every="1d", billingMode="usage")
    assert [tab.submit(f"/schedules/daily/{button}").status for _ in range(2)] == [412, 200]


def test_a_secret_is_rotated_with_an_overlap(world, tab):
    old = world.get("/actions/chat/send")["signingSecret"]
    tab.open("/actions/chat/send")
    text = tab.submit("/actions/chat/send/rotate").text
    assert world.get("/actions/chat/send")["signingSecret"] in text
    assert (old in text, "signs too, until Mar 02, 08:00" in text) == (False, True)
    assert "signs too" not in tab.submit("/actions/chat/send/rotate", overlap="0s").text
