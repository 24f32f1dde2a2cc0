import re

import pytest

from duetime.service import paging
from tests.console.tab import signed_in


def create(tab, **fields):
    tab.open("/new/job?action=chat/send")
    return tab.submit("/new/job", fields)


def path_of(page):
    return page.url.removeprefix("/console")


@pytest.mark.parametrize(
    ("fields", "time"),
    [
        ({"when": "now", "delay": "5m"}, "2027-03-01T08:00:00Z"),
        ({"when": "delay", "delay": "10 minutes"}, "2027-03-01T08:10:00Z"),
        (
            {"when": "time", "time": "2027-03-01T21:00", "timezone": "Asia/Shanghai"},
            "2027-03-01T13:00:00Z",
        ),
    ],
)
def test_a_job_is_scheduled_for_the_time_chosen(here, fields, time):
    assert here.world.get(path_of(create(here, **fields)))["runAt"] == time


def test_a_delay_with_no_unit_is_asked_about(here):
    assert "has no unit" in create(here, when="delay", delay="10").errors["delay"]


def test_a_jobs_page_has_its_payload_and_each_response(world, tab):
    world.receiver.answers = [(503, b"come back later", None), (200, b"thanks", None)]
    path = path_of(create(tab, payload='{"text": "tonight"}'))
    world.advance("2s")
    assert "chat/send Retrying" in tab.open(path).text
    world.advance("15s")
    text = tab.open(path).text
    story = ("Attempt 1 failed", "HTTP 503", "come back later", "Attempt 2 succeeded", "thanks")
    assert sorted(story, key=text.index) == list(story)
    assert '"text": "tonight"' in text


def test_cancel_retry_and_abort(world, tab):
    waiting = path_of(create(tab, when="delay", delay="1h"))
    assert "chat/send Cancelled" in tab.submit(f"{waiting}/cancel").text
    world.action(completion="callback")
    world.receiver.answers = [400]
    path = path_of(create(tab))
    for button in ("retry", "abort"):
        world.advance("2s")
        tab.open(path)
        tab.submit(f"{path}/{button}")
    assert "Attempt 2 was aborted" in tab.page.text


def test_a_pending_job_is_moved_edited_and_run_now(world, tab):
    path = path_of(create(tab, when="delay", delay="1h", key="remind:7", tags="a\nb", payload="1"))
    tab.click("Move or edit")
    tab.submit(f"{path}/edit", when="time", time="2027-03-02T09:00", timezone="Asia/Tokyo", tags="")
    job = world.get(path)
    assert (job["runAt"], job["tags"], job["payload"]) == ("2027-03-02T00:00:00Z", [], 1)
    tab.click("Move or edit")
    tab.submit(f"{path}/edit", payload="2")
    assert world.get(path)["runAt"] == job["runAt"]
    tab.submit(f"{path}/run")
    world.advance("2s")
    assert [call.payload for call in world.receiver.calls] == [2]
    tab.open(path)
    assert "No jobs yet" in tab.submit(f"{path}/erase").text


def test_an_edit_does_not_undo_a_replacement_by_key(world, tab):
    path = path_of(create(tab, when="delay", delay="1h", key="remind:7", payload="1"))
    tab.click("Move or edit")
    world.post("/jobs", action="chat/send", key="remind:7", delay="2h", payload=2)
    assert (tab.submit(f"{path}/edit").status, world.get(path)["payload"]) == (412, 2)


def test_a_job_that_awaits_a_retry_is_retried_now(world, tab):
    world.receiver.answers = [(503, b"", "3600")]
    path = path_of(create(tab))
    world.advance("2s")
    assert "No job has failed for good" in tab.open("/jobs?status=failed").text
    tab.open(path)
    tab.submit(f"{path}/retry")
    world.advance("2s")
    assert world.get(path)["status"] == "succeeded"


def test_jobs_are_counted_searched_and_filtered(world, tab):
    world.action("mail/send")
    wanted = world.post("/jobs", action="mail/send", delay="1d", key="k 1", tags=["user:7"])[
        "jobId"
    ]
    world.post("/jobs/batch", jobs=[{"action": "chat/send", "delay": "1h"}] * 3)
    assert "Pending 4 Retrying 0" in tab.open("/jobs").text
    late = "/jobs?from=2027-03-01T18:30&timezone=Asia/Tokyo"
    for path in ("/find?id=k+1", "/find?id=user:7", "/jobs?action=mail/send&tag=", late):
        page = tab.open(path)
        assert [link for link in page.links if "sched_" in link] == [f"/console/jobs/{wanted}"]
        assert " 1 job " in page.text
    assert page.forms["/console/jobs"]["from"] == "2027-03-01T09:30:00"
    tab.open("/actions/chat/send")
    assert " 3 jobs " in tab.click("Its jobs").text
    assert "swap them" in tab.open(f"{late}&to=2027-03-01T00:00").errors["to"]


def test_a_button_pressed_too_late_says_why_on_the_jobs_page(world, tab):
    path = path_of(create(tab, when="delay", delay="5s"))
    world.advance("10s")
    page = tab.submit(f"{path}/cancel")
    assert page.status == 409
    assert "only a pending job can be cancelled" in page.text
    assert "Attempt 1 succeeded" in page.text
    assert path_of(tab.go(page.url)) == path


def test_a_job_is_found_by_its_id_as_pasted(here):
    path = path_of(create(here))
    id = path.removeprefix("/jobs/")
    for pasted in (f"+{id}%0A", f"%22{id}%22", id.removeprefix("sched_")):
        assert path_of(here.open(f"/find?id={pasted}")) == path
    assert "No job has the id, key or tag 'nope'" in here.open("/find?id=nope").text


def test_a_filter_holds_from_page_to_page_and_back(local, here):
    local.post("/jobs/batch", jobs=[{"action": "chat/send", "delay": "1d"}] * 110)
    local.post("/jobs", action="chat/send")
    local.advance()
    pages = [here.open("/jobs?status=pending")]
    pages += [here.click(f"{way} page") for way in ("Next", "Next", "Previous", "Previous")]
    ids = [re.findall(r"sched_\w+", page.text) for page in pages]
    assert [len(each) for each in ids] == [50, 50, 10, 50, 50]
    assert ids == ids[::-1]


def test_a_filter_looks_past_pages_with_no_match(local, here, monkeypatch):
    monkeypatch.setattr(paging, "MAX_SCAN", 2)
    wanted = local.post("/jobs", action="system/echo", delay="1d")["jobId"]
    local.post("/jobs/batch", jobs=[{"action": "chat/send", "delay": "1d"}] * 5)
    for action, text in (("system/echo", wanted), ("no/such", "No job matches")):
        here.open(f"/jobs?action={action}")
        while "data-go-on" in here.page.html:
            assert "None so far" in here.page.text
            here.click("Next page")
        assert (text in here.page.text, "Previous page" in here.page.text) == (True, False)


def test_an_emptied_page_does_not_say_that_the_list_is_empty(local, here):
    local.receiver.default = 404
    local.post("/jobs/batch", jobs=[{"action": "chat/send"}] * 51)
    local.advance("1s")
    here.open("/jobs?status=failed")
    (last,) = set(re.findall(r"sched_\w+", here.click("Next page").text))
    local.post(f"/jobs/{last}/retry")
    text = here.go(here.page.url).text
    assert ("No failed jobs" in text, "Nothing is left on this page" in text) == (False, True)
    assert len(set(re.findall(r"sched_\w+", here.click("Previous page").text))) == 50


def test_a_job_whose_action_is_gone_offers_no_retry(world, tab):
    world.receiver.default = 404
    path = path_of(create(tab))
    world.advance("2s")
    world.delete("/actions/chat/send")
    page = tab.open(path)
    assert f"/console{path}/retry" not in page.forms
    assert "/console/actions/chat/send" not in page.links
    assert "Its action has been deleted" in page.text


def test_a_callback_job_says_until_when_it_waits(world, tab):
    world.action(completion="callback", timeoutSeconds=600)
    path = path_of(create(tab))
    world.advance("2s")
    assert re.search("Awaiting a callback .* by Mar 01, 08:10:00 UTC", tab.open(path).text)


def test_hidden_text_is_explained_with_the_path_for_those_who_may_read_it(world, tab):
    world.action(target={"type": "http", "url": "https://r.example/hooks/orders?key=s3cret-key"})
    world.receiver.default = (404, b"Cannot POST /hooks/orders", None)
    path = path_of(create(tab))
    world.advance("2s")
    assert "/hooks/orders" in tab.open(path).text
    seen = signed_in(world, world.post("/keys", role="editor")["key"]).open(path).text
    assert ("could be a credential" in seen, "/hooks/orders" in seen) == (True, False)


def test_the_path_is_put_back_where_nothing_else_can_have_been_hidden(world, tab):
    world.receiver.default = (404, b"Cannot POST /chat/send", None)
    path = path_of(create(tab))
    world.advance("2s")
    assert "Cannot POST /chat/send" in tab.open(path).text
    viewer = signed_in(world, world.post("/keys", role="viewer")["key"])
    assert "Cannot POST [hidden]" in viewer.open(path).text


def test_the_largest_payloads_page_fits_in_a_lambdas_reply(here):
    payload = [0] * 120_000
    for _ in range(30):
        payload = [payload]
    job_id = here.world.post("/jobs", action="chat/send", payload=payload)["jobId"]
    assert 240_000 < len(here.open(f"/jobs/{job_id}").html) < 3_000_000


def test_jobs_that_wait_say_what_for(here):
    here.world.action(completion="callback")
    here.world.put("/schedules/slow", action="chat/send", every="10s", overlap="queue")
    here.world.advance("25s")
    (queued,) = here.world.items("/jobs?status=pending")
    assert "Waits for an earlier job" in here.open("/jobs").text
    assert "Until an earlier job has finished" in here.open(f"/jobs/{queued['jobId']}").text


def test_running_jobs_are_counted_as_running(world, tab):
    world.action(completion="callback")
    world.post("/jobs", action="chat/send")
    world.put("/schedules/slow", action="chat/send", every="1m")
    world.advance("90s")
    assert "Pending 0 Retrying 0 Running 2" in tab.open("/jobs").text
