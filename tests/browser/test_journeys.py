import re
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.steps import click, heading


def test_a_newcomer_follows_the_printed_link_and_watches_a_first_job_run(visitor, server):
    visitor.goto(server.link)
    click(visitor, "Try a job", "link")
    visitor.get_by_label("Payload").fill('{"text": "<img src=x onerror=alert(1)>"}')
    visitor.get_by_label("After a delay").check()
    visitor.get_by_label("Delay", exact=True).fill("1s")
    click(visitor, "Schedule job")
    expect(heading(visitor)).to_contain_text("Succeeded")
    expect(visitor.get_by_label("Response")).to_contain_text("<img src=x")
    assert visitor.locator("img").count() == 0
    assert visitor.evaluate("document.cookie") == ""


def test_a_schedule_is_previewed_corrected_created_paused_and_deleted(page, client):
    click(page, "New schedule", "link")
    preview = page.locator("#preview")
    expect(preview).to_contain_text("Asia/Tokyo")
    page.get_by_label("Cron", exact=True).check()
    page.get_by_label("Cron expression").fill("30 2 * * *")
    page.get_by_label("Time zone", exact=True).select_option("Europe/Paris")
    expect(preview).to_contain_text(re.compile(r"02:30.*Daylight saving", re.S))

    page.get_by_label("Id", exact=True).fill("nightly")
    page.get_by_label("Action", exact=True).select_option("system/echo")
    page.get_by_text("Failures", exact=True).click()
    page.get_by_label("Attempts").fill("99")
    click(page, "Create schedule")
    expect(page.get_by_label("Attempts")).to_be_focused()
    expect(page.get_by_label("Time zone", exact=True)).to_have_value("Europe/Paris")
    page.get_by_label("Attempts").fill("3")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("nightly Active")

    click(page, "Pause")
    expect(heading(page)).to_have_text("nightly Paused")
    click(page, "Delete")
    click(page, "Keep it")
    assert client.schedules.get("nightly").timezone == "Europe/Paris"
    click(page, "Delete")
    click(page, "Delete")
    expect(page.get_by_text("No schedules yet")).to_be_visible()


def test_times_are_typed_and_shown_in_the_viewers_zone_with_utc_at_hand(page, client):
    click(page, "New job", "link")
    page.get_by_label("Action", exact=True).select_option("system/echo")
    page.get_by_label("At a time").check()
    page.get_by_label("Time", exact=True).fill("2099-03-25T21:00")
    page.get_by_role("button", name="Schedule job").dblclick()
    scheduled = page.locator("dd time").first
    expect(scheduled).to_have_text("25 Mar 2099, 21:00:00")
    click(page, "Tokyo time")
    expect(scheduled).to_have_text("25 Mar 2099, 12:00:00")
    assert [job.run_at for job in client.jobs.list()] == [datetime(2099, 3, 25, 12, tzinfo=UTC)]


def test_a_refresh_keeps_what_is_typed_and_the_keyboards_place(page, client):
    first = client.run("system/echo").job_id
    click(page, "Jobs", "link")
    page.get_by_label("Find a job by id, key or tag").fill("sched_")
    row = page.locator(f"a[href$='{first}']")
    row.focus()
    expect(page.get_by_text(client.run("system/echo").job_id)).to_be_visible()
    expect(row).to_be_focused()
    expect(page.get_by_label("Find a job by id, key or tag")).to_have_value("sched_")


def test_an_idle_page_refreshes_more_slowly(page):
    page.clock.install()
    page.reload()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1"))
    # Counted, and never answered, so that no real time is needed.
    page.evaluate("() => { window.asked = 0; fetch = async () => { throw asked++ } }")

    def refreshes_in_a_minute():
        before = page.evaluate("asked")
        page.clock.run_for(60_000)
        return page.evaluate("asked") - before

    assert refreshes_in_a_minute() > 5 * refreshes_in_a_minute() > 0
    expect(page.get_by_text("can't refresh just now")).to_be_visible()


def test_revoking_a_key_signs_its_open_page_out(page, client):
    (key,) = client.keys.list()
    client.keys.delete(key.key_id)
    expect(heading(page)).to_have_text("Sign in")


def test_the_demo_has_real_runs_fits_a_phone_and_leaves_nothing_behind(visitor, demo):
    folder = next(line for line in demo.lines if "--path" in line).split()[2]
    hosts = set()
    visitor.on("request", lambda request: hosts.add(request.url.partition("/console")[0]))
    visitor.set_viewport_size({"width": 360, "height": 740})
    visitor.goto(demo.link)
    expect(visitor.locator(".plot rect.succeeded").first).to_be_visible()
    lists = ["jobs", "schedules", "actions", "works", "usage", "notifications", "keys", "tenants"]
    details = ["schedules/stock-levels", "works/tea-guide", "actions/mail/send"]
    for path in ("", *lists, *details, "new/schedule", "new/job", "new/action"):
        assert visitor.goto(f"{demo.url}/console/{path}").ok
        assert visitor.evaluate("document.documentElement.scrollWidth") == 360, path
    assert hosts == {demo.url}
    assert Path(folder).exists()
    demo.process.terminate()
    assert (demo.process.wait(), Path(folder).exists()) == (0, False)


def test_a_calendar_is_built_by_clicks_and_previewed_month_by_month(page, client):
    click(page, "New schedule", "link")
    page.get_by_label("Id", exact=True).fill("payroll")
    page.get_by_label("Action", exact=True).select_option("system/echo")
    page.get_by_label("By the month").check()
    page.get_by_label("Day of the month").select_option(label="Last day")
    page.get_by_label("Times", exact=True).fill("5pm")
    page.get_by_label("Move to the business day before").check()
    page.get_by_label("Holidays", exact=True).fill("JP")
    expect(page.locator("#holidays option[value=DE-BY]")).to_have_count(1)
    expect(page.locator("#preview")).to_contain_text("JP holidays")
    month = page.locator(".month h3")
    first = month.inner_text()
    click(page, "Next month")
    expect(month).not_to_have_text(first)
    expect(page.locator(".month .runs")).to_contain_text("17:00")
    click(page, "Create schedule")
    expect(heading(page)).to_have_text("payroll Active")
    made = client.schedules.get("payroll")
    assert (made.cron, made.timezone, made.on_closed_day) == (
        "0 17 L * *",
        "Asia/Tokyo",
        "previous",
    )
