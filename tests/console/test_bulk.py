"""Acting on all the jobs that a filter matches."""

import re

from tests.console.tab import signed_in


def job_ids(page):
    return {link.rpartition("/")[2] for link in page.links if "/sched_" in link}


def test_an_attention_row_leads_to_exactly_its_jobs_which_are_retried_together(world, tab):
    world.action("mail/send")
    world.put("/schedules/daily", action="chat/send", every="9d")
    world.receiver.default = 404
    world.post("/jobs", action="chat/send")
    world.advance("25h")
    tickets = world.post("/jobs/batch", jobs=[{"action": "chat/send"}] * 40)["items"]
    world.post("/jobs", action="mail/send")
    world.post("/schedules/daily/run")
    world.advance("5s")
    tab.open()
    assert job_ids(tab.click("40 jobs of chat/send failed")) == {each["jobId"] for each in tickets}
    world.receiver.default, world.receiver.calls = 200, []
    assert "Retry 40 jobs?" in tab.click("Retry all").text
    world.advance("5s")
    assert world.receiver.calls == []
    assert "Retried 40 of 40 jobs" in tab.submit("/bulk").text
    world.advance("5s")
    assert len(world.receiver.calls) == 40


def test_without_the_script_a_long_count_and_change_go_on_by_their_button(local, here):
    local.post("/jobs/batch", jobs=[{"action": "chat/send", "delay": "1d", "tags": ["a"]}] * 700)
    here.open("/jobs?tag=a")
    pages = [here.click("Erase all"), *(here.submit("/bulk") for _ in range(3))]
    assert [re.search(r"<h2>(.*)</h2>", page.html)[1] for page in pages] == [
        "Counting: 500 jobs so far",
        "Erase 700 jobs?",
        "Erased 500 of 700 jobs so far",
        "Erased 700 of 700 jobs",
    ]
    assert local.items("/jobs") == []


def test_a_backfill_on_a_paused_schedule_is_stopped(world, tab):
    world.action(completion="callback")
    world.put("/schedules/hourly", action="chat/send", cron="0 * * * *", enabled=False)
    world.post("/schedules/hourly/backfill", **{"from": "2027-02-24T04:00Z", "to": world.now})
    world.advance("2s")
    assert "124 jobs of a backfill" in tab.open("/schedules/hourly").text
    assert "Cancel 124 jobs?" in tab.click("Stop the backfill").text
    tab.submit("/bulk")
    world.report(world.receiver.calls[0], "complete")
    world.advance("1m")
    assert (len(world.receiver.calls), "of a backfill" in tab.open("/schedules/hourly").text) == (
        1,
        False,
    )


def test_a_bulk_retry_tells_its_price_and_what_the_plan_refused(world):
    acme = world.member("acme", plan="free")
    acme.action()
    acme.put("/schedules/weekly", action="chat/send", cadence="weekly")
    world.receiver.default = 404
    acme.post("/schedules/weekly/run")
    world.advance("2s")
    tab = signed_in(world, acme.key)
    tab.open("/jobs?status=failed")
    assert "$5.00 at most" in tab.click("Retry all").text
    assert (
        "Retried 0 of 1 job Some were refused. The first: The free plan" in tab.submit("/bulk").text
    )
