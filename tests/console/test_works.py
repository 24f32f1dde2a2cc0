"""Works, and what a user is told before being charged."""

import pytest

from tests.console.tab import crawl, signed_in

SCHEDULE = "/works/blog/schedule"


@pytest.fixture
def acme(world):
    """An editor on the free plan, with a work that isn't scheduled yet."""
    world.action("site/generate", shared=True)
    user = world.member("acme", "editor", plan="free")
    user.put("/works/blog", name="Tea blog", action="site/generate", sourceRepository="acme/blog")
    return user


@pytest.fixture
def tab(world, acme):
    tab = signed_in(world, acme.key)
    tab.open("/works/blog")
    return tab


def buttons(page):
    return {path.rpartition("/")[2] for path in page.forms} & {"run", "pause", "resume"}


def test_a_work_is_made_scheduled_paused_cancelled_and_deleted(tab):
    tab.open("/new/work")
    tab.submit("/new/work", id="shop", action="site/generate", sourceRepository="acme/shop")
    assert "required" in tab.submit("/works/shop/schedule").errors["cadence"]
    assert "shop Active" in tab.submit("/works/shop/schedule", cadence="weekly").text
    assert tab.open("/schedules/work:shop").url == "/console/works/shop"
    for button, status in (("pause", "Paused"), ("resume", "Active"), ("cancel", "Cancelled")):
        assert f"shop {status}" in tab.submit(f"/works/shop/{button}").text
    assert "shop" not in tab.submit("/works/shop/delete").text


def test_the_price_is_shown_before_the_first_charge(world, acme, tab):
    assert "Weekly Included Monthly Included" in tab.page.text
    assert "Pay per use Hourly $5.00 a run" in tab.page.text
    assert "Run now for $5.00?" in tab.submit(SCHEDULE, cadence="daily:usage").text
    tab.submit("/works/blog/run")
    world.advance("2s")
    assert "Total for March 2027 $5.00" in tab.open("/usage").text
    assert "Total for February 2027 $0.00" in tab.open("/usage?month=2027-02").text
    assert "$5.00 for each successful run" in tab.open("/new/schedule").text
    assert "acme free, 1 active schedule Fine $5.00" in signed_in(world).open("/tenants").text


@pytest.mark.parametrize("cancelled_between", [False, True])
def test_an_included_tile_is_never_charged(world, acme, tab, cancelled_between):
    tab.submit(SCHEDULE, cadence="daily:usage")
    if cancelled_between:
        tab.submit("/works/blog/cancel")
    assert "Run now for" not in tab.submit(SCHEDULE, cadence="weekly").text
    tab.submit("/works/blog/run")
    world.advance("2s")
    assert [entry["amountCents"] for entry in acme.items("/usage")] == [0]


def test_saving_a_paid_work_untouched_keeps_it_paid(acme, tab):
    before = acme.put(SCHEDULE, cadence="weekly", billingMode="usage")
    tab.open("/works/blog")
    tab.submit(SCHEDULE)
    assert acme.get(SCHEDULE) == before


def test_after_a_plans_pause_an_allowed_cadence_resumes_the_work(world, acme, tab):
    world.put("/tenants/acme", plan="premium")
    acme.put(SCHEDULE, cadence="hourly")
    world.put("/tenants/acme", plan="free")
    world.advance("61m")
    page = tab.open("/works/blog")
    assert "Paused automatically. The free plan doesn't allow 'hourly'" in page.text
    assert (buttons(page), "billingMode" in page.text) == (set(), False)
    page = tab.submit(SCHEDULE, cadence="weekly")
    assert ("Tea blog Active" in page.text, "Paused automatically" in page.text) == (True, False)


def test_a_work_offers_only_the_buttons_that_would_work(world, tab):
    assert buttons(tab.submit(SCHEDULE, cadence="weekly")) == {"run", "pause"}
    assert buttons(tab.submit("/works/blog/pause")) == {"resume"}
    assert "Tea blog Paused" in tab.submit(SCHEDULE, cadence="monthly").text
    tab.submit("/works/blog/resume")
    tab.submit("/works/blog/run")
    world.advance("2s")
    page = tab.open("/works/blog")
    assert buttons(page) == {"pause"}
    assert "wait until Mar 08, 08:00:00 UTC , or choose to pay per use" in page.text


def test_a_failure_names_its_work(world, acme, tab):
    world.receiver.default = 404
    acme.put(SCHEDULE, cadence="weekly")
    acme.post(f"{SCHEDULE}/run")
    world.advance("1h")
    assert "Job failed: Tea blog" in tab.open("/notifications").text


@pytest.mark.parametrize("later", ["1s", "30d 1h"])
def test_no_link_leads_to_a_deleted_work_or_an_expired_job(world, acme, tab, later):
    world.receiver.answers = [404]
    acme.put(SCHEDULE, cadence="weekly", billingMode="usage")
    for _ in range(2):
        job_id = acme.post(f"{SCHEDULE}/run")["jobId"]
        world.advance("2s")
    acme.delete("/works/blog")
    world.stall(later)
    tab.sign_in(acme.key)
    assert {url for url, page in crawl(tab).items() if page.status != 200} == set()
    assert "blog (deleted)" in tab.open("/usage").text
    assert ("kept for 30 days" in tab.open(f"/jobs/{job_id}").text) == (later != "1s")


def test_a_csv_is_named_after_its_tenant_and_month(world, acme, tab):
    acme.put(SCHEDULE, cadence="weekly")
    acme.post(f"{SCHEDULE}/run")
    world.advance("2s")
    file = tab.open("/usage.csv")
    assert file.html == acme.call("GET", "/usage?format=csv").text
    assert file.headers["Content-Disposition"] == 'attachment; filename="usage-acme-2027-03.csv"'


@pytest.mark.parametrize("month", ["2000-01", "2199-12"])
def test_the_first_and_last_months_have_pages_whose_links_work(here, month):
    page = here.open(f"/usage?month={month}")
    months = [link for link in page.links if "month=" in link]
    assert [each.status for each in (page, *map(here.go, months))] == [200, 200]


def test_a_work_takes_a_calendar_within_its_plan_and_gives_it_up_whole(acme, tab):
    calendar = "/works/blog/calendar"
    tab.click("Choose days and times")
    assert "choose to pay per use" in tab.submit(calendar).errors["times"]
    page = tab.submit(calendar, repeat="monthly", onClosedDay="next", maxRuns="9")
    assert "At 09:00 on day 1 of the month" in page.text
    before = acme.get(SCHEDULE)
    tab.submit(SCHEDULE)
    tab.click("Edit the calendar")
    tab.submit(calendar)
    assert acme.get(SCHEDULE) == before
    tab.open(calendar)
    tab.submit(calendar, maxRuns="")
    assert acme.get(SCHEDULE)["schedule"]["maxRuns"] is None
    tab.submit(SCHEDULE, cadence="weekly")
    assert acme.get(SCHEDULE)["schedule"]["spec"] == {"cadence": "weekly"}


def test_with_schedules_off_the_list_of_works_promises_no_run(here):
    here.world.put("/works/blog", action="chat/send", sourceRepository="acme/blog")
    here.world.put("/works/blog/schedule", cadence="daily")
    assert "Mar 02" in here.open("/works").text
    here.world.restart(SCHEDULED_UPDATES_ENABLED="false")
    text = here.open("/works").text
    assert ("Schedules are turned off" in text, "Mar 02" in text) == (True, False)
