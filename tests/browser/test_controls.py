"""What the script adds: drafts, dialogs, zones, and lists that remember."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.browser.steps import click, heading

PAYLOAD = '{"text": "a long while in the typing"}'


def begin_a_job(page):
    click(page, "New job", "link")
    page.get_by_label("Action", exact=True).select_option("system/echo")
    page.get_by_label("Payload").fill(PAYLOAD)


def test_typed_work_survives_back_until_it_is_saved(page):
    begin_a_job(page)
    page.get_by_label("After a delay").check()
    page.get_by_label("Delay", exact=True).fill("1h")
    click(page, "Actions", "link")
    page.go_back()
    expect(page.get_by_label("Payload")).to_have_value(PAYLOAD)
    expect(page.get_by_label("Delay", exact=True)).to_have_value("1h")
    click(page, "Schedule job")
    expect(heading(page)).to_contain_text("Pending")
    click(page, "Overview", "link")
    click(page, "New job", "link")
    expect(page.get_by_label("Payload")).to_have_value("")


def test_typed_work_survives_a_new_sign_in_and_can_be_discarded(page, key):
    begin_a_job(page)
    page.context.clear_cookies()
    click(page, "Schedule job")
    page.get_by_label("API key").fill(key)
    click(page, "Sign in")
    expect(page.get_by_label("Payload")).to_have_value(PAYLOAD)
    click(page, "Discard it")
    expect(page.get_by_label("Payload")).to_have_value("")


def test_a_half_typed_time_that_is_out_of_sight_blocks_nothing(page):
    begin_a_job(page)
    page.get_by_label("At a time").check()
    page.get_by_label("Time", exact=True).press_sequentially("12")
    page.get_by_label("Now", exact=True).check()
    click(page, "Schedule job")
    expect(heading(page)).to_contain_text("Succeeded")


def test_the_job_form_follows_the_utc_switch(page, client):
    begin_a_job(page)
    page.get_by_label("At a time").check()
    expect(page.get_by_label("Time zone", exact=True)).to_have_value("Asia/Tokyo")
    click(page, "Tokyo time")
    page.get_by_label("Time", exact=True).fill("2099-03-25T21:00")
    click(page, "Schedule job")
    expect(heading(page)).to_contain_text("Pending")
    assert [job.run_at for job in client.jobs.list()] == [datetime(2099, 3, 25, 21, tzinfo=UTC)]


def test_a_click_on_a_rows_time_opens_it_and_the_list_keeps_its_filter(page, client):
    job_id = client.jobs.create("system/echo", delay="1h").job_id
    page.goto(f"{page.url}/jobs?status=pending")
    page.locator("tbody time").first.click()
    expect(page).to_have_url(re.compile(job_id))
    page.locator(".crumb").click()
    expect(page).to_have_url(re.compile(r"jobs\?status=pending$"))


def test_a_dialog_holds_the_focus_and_gives_it_back(page, client):
    page.goto(f"{page.url}/jobs/{client.jobs.create('system/echo', delay='1h').job_id}")
    opener = page.get_by_role("button", name="Cancel job").first
    opener.click()
    for key in ["Tab"] * 3 + ["Shift+Tab"] * 3:
        page.keyboard.press(key)
        expect(page.locator("dialog :focus")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()


def test_every_status_tab_is_in_sight_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{page.url}/jobs")
    for tab in page.locator(".tabs a").all():
        expect(tab).to_be_in_viewport(ratio=0.99)


def test_times_on_either_side_of_a_change_of_the_clocks_are_local(browser, page, client):
    for time in ("2030-03-31T00:30Z", "2030-03-31T01:30Z"):
        client.jobs.create("system/echo", time=time)
    signed_in = page.context.storage_state()
    with browser.new_context(timezone_id="Europe/Paris", storage_state=signed_in) as context:
        (paris := context.new_page()).goto(f"{page.url}/jobs?status=pending")
        expect(paris.locator("tbody small time")).to_contain_text(["01:30:00", "03:30:00"])


def test_without_the_script_a_dialog_still_opens_and_its_form_works(browser, page, client):
    job_id = client.jobs.create("system/echo", delay="1h").job_id
    signed_in = page.context.storage_state()
    with browser.new_context(java_script_enabled=False, storage_state=signed_in) as context:
        (plain := context.new_page()).goto(f"{page.url}/jobs/{job_id}")
        click(plain, "Cancel job")
        click(plain, "Cancel job")
        expect(heading(plain)).to_contain_text("Cancelled")


def test_a_bulk_action_counts_and_changes_part_after_part_by_itself(page, client):
    client.jobs.create_many([{"action": "system/echo", "delay": "1d", "tags": ["old"]}] * 1200)
    page.goto(f"{page.url}/jobs")
    page.get_by_label("Tag", exact=True).fill("old")
    page.get_by_label("Action", exact=True).select_option("system/echo")
    click(page, "Filter")
    expect(page).to_have_url(re.compile(r"jobs\?action=system%2Fecho&tag=old$"))
    click(page, "Cancel all", "link")
    click(page, "Cancel 1,200 jobs")
    expect(page.get_by_text("Cancelled 1,200 of 1,200 jobs", exact=True)).to_be_visible()


def test_a_filters_times_are_in_the_viewers_zone(page, client):
    client.jobs.create("system/echo", time="2030-01-01T00:30Z")
    page.goto(f"{page.url}/jobs?from=2030-01-01T00:00:00Z")
    expect(page.get_by_label("From (Tokyo time)")).to_have_value("2030-01-01T09:00")
    page.get_by_label("To (Tokyo time)").fill("2030-01-01T09:15")
    click(page, "Filter")
    expect(page.get_by_text("No job matches")).to_be_visible()
    expect(page.get_by_label("To (Tokyo time)")).to_have_value("2030-01-01T09:15")
