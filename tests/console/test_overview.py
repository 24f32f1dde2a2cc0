import pytest

from duetime.console.chart import chart
from duetime.core.limits import HOUR, MINUTE, SECOND
from duetime.service.usecases.attention import HEAD
from duetime.service.usecases.overview import RecentRuns, Result
from tests.console.tab import crawl, populate, signed_in


def test_empty_pages_say_what_to_do_first(here):
    here.world.delete("/actions/chat/send")
    assert "Try a job" in here.open().text
    for path in ("/schedules", "/jobs", "/actions", "/works"):
        assert " the first" in here.open(path).text


def test_a_healthy_tenant_sees_its_runs_and_what_is_next(world, tab):
    world.put("/schedules/pulse", action="chat/send", every="10s")
    world.post("/jobs", action="chat/send", delay="1h")
    world.advance("35s")
    text = tab.open().text
    assert "Nothing needs attention" in text
    assert "3 succeeded 0 failed" in text
    assert text.index("pulse Every 10 seconds") < text.index("chat/send One job in 59 min")


def test_what_is_next_is_found_among_many_schedules(local, here):
    for number in range(110):
        local.put(f"/schedules/a{number}", action="chat/send", every="1d")
    local.put("/schedules/zulu", action="chat/send", every="1h")
    assert "All schedules zulu Every hour in 1 h" in here.open().text


def test_a_failure_needs_attention_until_it_is_put_right(world, tab):
    world.receiver.answers = [404]
    job_id = world.post("/jobs", action="chat/send")["jobId"]
    world.advance("2s")
    assert "1 job of chat/send failed The target answered HTTP 404" in tab.open().text
    world.post(f"/jobs/{job_id}/retry")
    world.advance("2s")
    assert "Nothing needs attention" in tab.open().text


def test_a_failure_is_news_for_a_day_however_old_its_job(local, here):
    local.action("old/order")
    local.receiver.default = 404
    local.post("/jobs", action="old/order", delay="3d")
    local.post("/jobs/batch", jobs=[{"action": "chat/send"}] * HEAD)
    local.advance("3d")
    text = here.open().text
    assert ("old/order failed" in text, "chat/send failed" in text) == (True, False)


def test_only_an_automatic_pause_needs_attention(world, tab):
    world.receiver.default = 401
    world.put("/schedules/broken", action="chat/send", every="5s", maxFailureBeforePause=2)
    world.put("/schedules/resting", action="chat/send", every="5s", enabled=False)
    world.advance("20s")
    text = tab.open().text
    assert "Needs attention 1 broken was paused automatically 2 failures in a row" in text


def test_an_outage_shows_as_overdue_jobs_and_schedules(world, tab):
    world.post("/jobs", action="chat/send", delay="1m")
    world.put("/schedules/pulse", action="chat/send", every="1m")
    world.stall("10m")
    world.post("/jobs", action="chat/send", time="2027-01-01T00:00Z")
    text = tab.open().text
    assert "1 job of chat/send is overdue" in text
    assert "pulse Every minute Overdue" in text


def test_jobs_that_meet_an_outage_need_attention_long_before_they_fail(world, tab):
    world.receiver.default = 503
    world.post("/jobs/batch", jobs=[{"action": "chat/send"}] * 40)
    world.put("/schedules/daily", action="chat/send", cron="1 8 * * *")
    world.advance("5m")
    text = tab.open().text
    assert "40 jobs of chat/send failed, and await a retry The target answered HTTP 503" in text
    assert "1 job of daily failed, and awaits a retry" in text
    assert "41 awaiting a retry" in text
    world.receiver.default = 200
    world.advance("1h")
    assert "Nothing needs attention" in tab.open().text


def test_a_schedule_that_skips_most_runs_needs_attention_until_it_keeps_up(world, tab):
    world.action(completion="callback")
    world.put("/schedules/slow", action="chat/send", every="1m")
    world.advance("61s")
    for _ in range(3):
        world.advance("270s")
        assert "slow skipped" in tab.open().text
        world.report(world.receiver.calls[-1], "complete")
        world.advance("30s")
    assert "slow skipped 8 of its last 10 runs" in tab.open().text
    world.report(world.receiver.calls[-1], "complete")
    world.action()
    world.advance("2m")
    assert "Nothing needs attention" in tab.open().text


def test_runs_stuck_behind_a_failing_backfill_need_attention(world, tab):
    world.put("/schedules/hourly", action="chat/send", cron="0 * * * *")
    world.receiver.default = 500
    world.post("/schedules/hourly/backfill", **{"from": "2027-02-28T00:00Z", "to": world.now})
    world.advance("121m")
    assert "2 runs of hourly are stuck in its queue Waiting behind a backfill" in tab.open().text


@pytest.mark.parametrize("remedy", ["fixed", "deleted"])
def test_a_row_clears_when_its_cause_is_fixed_or_deleted(world, tab, remedy):
    world.receiver.default = 404
    world.action("mail/send")
    world.put("/schedules/daily", action="chat/send", every="1d")

    def run_both():
        world.post("/schedules/daily/run")
        world.post("/jobs", action="mail/send")
        world.advance("2s")

    run_both()
    assert "Needs attention 2" in tab.open().text
    if remedy == "fixed":
        world.receiver.default = 200
        world.action("mail/send", timeoutSeconds=5)
        world.advance("1s")
        run_both()
    else:
        world.delete("/schedules/daily")
        world.delete("/actions/mail/send")
    assert "Nothing needs attention in default. Some jobs failed" in tab.open().text


def test_a_schedule_that_fails_on_and_off_needs_attention_between_its_failures(world, tab):
    world.receiver.answers = [404, 200, 404]
    world.put("/schedules/flaky", action="chat/send", every="1m")
    world.advance("270s")
    assert "2 jobs of flaky failed" in tab.open().text
    world.advance("9m")
    assert "Nothing needs attention" in tab.open().text


def test_another_jobs_success_does_not_hide_a_job_that_never_ran(world, tab):
    world.receiver.answers = [400]
    for _ in range(2):
        world.post("/jobs", action="chat/send")
        world.advance("2s")
    assert "1 job of chat/send failed" in tab.open().text


def test_the_next_job_is_shown_however_many_are_held(local, here):
    local.put("/schedules/hourly", action="chat/send", cron="0 * * * *")
    local.post("/schedules/hourly/backfill", **{"from": "2027-02-20T00:00Z", "to": local.now})
    local.post("/schedules/hourly/pause")
    local.post("/jobs", action="chat/send", delay="1h")
    assert "All schedules chat/send One job in 1 h" in here.open().text


def test_the_operator_sees_that_another_tenant_is_failing(world, tab):
    acme = world.member("acme")
    acme.action()
    world.receiver.default = 503
    acme.post("/jobs", action="chat/send")
    world.advance("2s")
    text = tab.open("/tenants").text
    assert "acme No plan, 0 active schedules Needs attention 1 job of chat/send failed" in text
    assert "default No plan, 0 active schedules Fine $0.00" in text


def test_a_silent_dispatcher_comes_first(cloud):
    cloud.advance("1m")
    tab = signed_in(cloud)
    assert "silent" not in tab.page.text
    cloud.stall("10m")
    assert "Needs attention 1 The dispatcher is silent" in tab.open().text


def test_with_schedules_turned_off_the_rest_works(local, here):
    populate(local)
    local.restart(SCHEDULED_UPDATES_ENABLED="false")
    assert {page.status for page in crawl(here).values()} == {200}
    assert all("turned off" in here.open(path).text for path in ("/schedules", "/works/blog"))


def test_no_page_reads_more_when_more_is_stored(local, here):
    def reads():
        local.post("/jobs/batch", jobs=[{"action": "system/echo"}] * 700)
        local.post("/jobs/batch", jobs=[{"action": "system/echo", "delay": "1d"}] * 300)
        local.advance("1s")
        get, counts = local.store.get, []
        local.store.get = lambda keys: counts.append(len(keys)) or get(keys)
        for path in ("", "/jobs", "/jobs?status=pending", "/jobs?status=failed", "/usage"):
            assert here.open(path).status == 200
        del local.store.get
        return sum(counts)

    assert reads() == reads()


def test_the_chart_owns_up_to_a_burst_that_it_could_not_read(local, here):
    local.post("/jobs/batch", jobs=[{"action": "system/echo", "delay": "3d"}] * 600)
    local.advance("3d")
    assert "Only the latest 500 runs are counted" in here.open().text


def runs_at(*times, cut_at=None):
    results = [Result(status="succeeded", finished_at=at) for at in times]
    return RecentRuns(results=results, cut_at=cut_at)


def test_the_chart_takes_the_shortest_period_that_shows_every_run():
    now = 100 * HOUR
    drawn = chart(runs_at(now, now - 40 * MINUTE), now)
    assert (drawn.period, drawn.totals["succeeded"], drawn.partial) == ("hour", 2, False)


def test_the_chart_never_passes_off_unread_runs_as_a_quiet_time():
    now = 100 * HOUR
    assert chart(runs_at(now, cut_at=now - 40 * MINUTE), now).period == "15 minutes"
    assert chart(runs_at(now, cut_at=now - SECOND), now).partial
