"""Actions' limits, status and pause."""

import pytest

from tests.console.tab import signed_in

ACTION = "/actions/chat/send"


def test_limits_are_set_shown_and_removed(world, tab):
    tab.open(f"{ACTION}/edit")
    assert "10/s" in tab.submit(f"{ACTION}/edit", {"limits.rate": "ten"}).errors["limits.rate"]
    page = tab.submit(f"{ACTION}/edit", {"limits.rate": "10/s", "limits.concurrency": "3"})
    assert "Limits 3 at once, 10/s" in page.text
    tab.open(f"{ACTION}/edit")
    tab.submit(f"{ACTION}/edit", {"limits.rate": "", "limits.concurrency": ""})
    assert world.get(ACTION)["spec"] == {}


def test_a_paused_action_says_so_and_so_do_its_jobs(world, tab):
    tab.open(ACTION)
    assert "chat/send Paused" in tab.submit(f"{ACTION}/pause").text
    job_id = world.post("/jobs", action="chat/send")["jobId"]
    world.advance("2m")
    assert "waiting for its action to be resumed" in tab.open(f"/jobs/{job_id}").text
    text = tab.open().text
    assert "chat/send is paused" in text
    assert "1 job of chat/send has waited over a minute" in text
    tab.open(ACTION)
    assert "chat/send OK" in tab.submit(f"{ACTION}/resume").text
    world.advance("5s")
    assert "Nothing needs attention" in tab.open().text


def test_a_failing_action_is_told_to_its_tenant_and_to_the_operator(world, tab):
    acme = world.member("acme")
    acme.action()
    world.receiver.default = 503
    acme.post("/jobs/batch", jobs=[{"action": "chat/send"}] * 3)
    world.advance("2m")
    own = signed_in(world, acme.key)
    assert "chat/send is failing The target answered HTTP 503" in own.page.text
    assert "Failing since" in own.click("chat/send is failing").text
    assert "Action failing: chat/send" in own.open("/notifications").text
    tab.open()
    assert "3 jobs of chat/send failed, and await" in tab.click("acme: chat/send is failing").text
    world.receiver.default = 200
    world.advance("5m")
    assert "is failing" not in tab.open().text + own.open().text


def test_a_failing_action_that_nothing_calls_any_more_needs_no_attention(world, tab):
    world.receiver.default = 404
    world.put("/schedules/pulse", action="chat/send", every="5s")
    world.advance("20s")
    assert "chat/send is failing" in tab.open().text
    world.delete("/schedules/pulse")
    assert "Nothing needs attention" in tab.open().text


def test_a_job_that_is_throttled_again_and_again_needs_attention(world, tab):
    world.receiver.default = 429
    world.post("/jobs", action="chat/send")
    world.advance("10m")
    assert "has waited over a minute Waiting for the target" in tab.open().text


@pytest.mark.parametrize("page", ["/schedules/daily", "/works/blog"])
def test_a_schedules_page_says_what_holds_it_up(world, tab, page):
    world.put("/schedules/daily", action="chat/send", every="1d")
    world.put("/works/blog", action="chat/send", sourceRepository="acme/blog")
    world.put("/works/blog/schedule", cadence="daily")
    assert "awaits a retry" not in tab.open(page).text
    world.receiver.default = 503
    job_id = world.post(page + ("/schedule/run" if "works" in page else "/run"))["jobId"]
    world.advance("2s")
    world.post("/actions/chat/send/pause")
    assert "Its action is paused" in tab.open(page).text
    assert tab.click("See its attempts").url == f"/console/jobs/{job_id}"


def test_a_list_says_that_a_job_awaits_a_callback(world, tab):
    world.action(completion="callback")
    world.post("/jobs", action="chat/send")
    world.advance("2s")
    assert "Awaits a callback" in tab.open("/jobs").text
