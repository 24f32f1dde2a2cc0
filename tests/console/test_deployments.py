"""The console where it is really deployed: on AWS, behind a proxy, and as the clocks change."""

import pytest

from tests.console.tab import Tab, crawl, populate, signed_in


@pytest.fixture
def lagging(cloud, monkeypatch):
    """The operator's tab on AWS, where indexes are up to half a minute behind their table."""
    cloud.action()
    tab = signed_in(cloud)
    cloud.faults.index_lag = 30_000
    monkeypatch.setattr(cloud, "let_indexes_catch_up", lambda: None)
    return tab


def test_what_was_just_saved_opens_before_the_indexes_have_it(cloud, lagging):
    lagging.open("/new/schedule?action=chat/send")
    assert "report Active" in lagging.submit("/new/schedule", id="report").text
    assert "report Paused" in lagging.submit("/schedules/report/pause").text
    assert "chat/send" in lagging.submit("/schedules/report/run").text
    assert {page.status for page in crawl(lagging).values()} == {200}


def test_a_lagging_index_never_shows_a_record_as_it_no_longer_is(cloud, lagging):
    cloud.receiver.answers = [404]
    job_id = cloud.post("/jobs", action="chat/send")["jobId"]
    cloud.put("/schedules/report", action="chat/send", every="1d")
    cloud.advance("1m")
    assert job_id in lagging.open("/jobs?status=failed").text
    cloud.post(f"/jobs/{job_id}/retry")
    cloud.delete("/schedules/report")
    assert job_id not in lagging.open("/jobs?status=failed").text
    assert "report" not in lagging.open("/schedules").text
    assert "chat/send failed" not in lagging.open().text


def test_an_action_that_the_index_lacks_can_be_put_on_a_schedule(cloud, lagging):
    cloud.action("mail/send")
    lagging.open("/actions/mail/send")
    lagging.click("Put on a schedule")
    lagging.submit("/new/schedule", id="digest")
    assert cloud.get("/schedules/digest")["action"] == "mail/send"


def test_behind_a_proxys_path_and_https_everything_stays_under_that_path(world):
    world.restart(DUETIME_PUBLIC_URL="https://tools.example/duetime")
    job_id = populate(world)
    root, proxied = "/duetime/console", {"Host": "10.0.0.5:5314", "X-Forwarded-Proto": "https"}
    tab = Tab(world, root, Origin="https://tools.example", **proxied)
    (cookie,) = tab.send("POST", f"{root}/login", f"key={world.key}".encode()).cookies
    assert {"Secure", f"Path={root}"} <= set(cookie.split("; "))
    for url, page in crawl(tab).items():
        named = (a.get(name) for _, a in page.elements for name in ("href", "src", "data-source"))
        assert page.status == 200, url
        assert all(each.startswith((root, "#")) for each in (*page.forms, *filter(None, named)))
    tab.open(f"/jobs/{job_id}")
    assert tab.submit(f"/jobs/{job_id}/retry").url == f"{root}/jobs/{job_id}?done=retried"
    assert tab.submit("/logout").url == f"{root}/login"


@pytest.mark.parametrize(
    ("eve", "runs"),
    [
        ("2027-03-26T12:00Z", ["Mar 27, 01:30", "Mar 28, 01:00", "Mar 29, 00:30"]),
        ("2027-10-29T12:00Z", ["Oct 30, 00:30", "Oct 31, 00:30", "Nov 01, 01:30"]),
    ],
    ids=["forward", "back"],
)
def test_a_schedule_made_and_saved_again_runs_as_the_clocks_change(world, eve, runs):
    world.advance_to(eve)
    tab = signed_in(world)
    tab.open("/new/schedule?action=chat/send")
    tab.submit("/new/schedule", id="night", kind="cron", cron="30 2 * * *", timezone="Europe/Paris")
    for _ in range(3):
        world.advance("1d")
        tab.open("/schedules/night/edit")
        history = tab.submit("/schedules/night/edit").text
    assert len(world.receiver.calls) == 3
    assert all(f"Succeeded {run}:00 UTC" in history for run in runs)
