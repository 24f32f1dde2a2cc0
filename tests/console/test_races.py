"""A rival's change that comes while a form is being saved."""

import pytest

from tests.console.tab import signed_in

HOOK = {"type": "http", "url": "https://r.example/hook"}
SCHEDULE = {"action": "chat/send", "every": "1d"}
PAID = SCHEDULE | {"billingMode": "usage"}
WORK = {"action": "chat/send", "sourceRepository": "acme/blog"}
RIVALS = {
    "/actions/mail/send": {"target": HOOK | {"headers": {"X-Key": "rotated"}}},
    "/schedules/daily": PAID,
    "/works/blog": WORK | {"name": "Theirs"},
    "/works/blog/schedule": {"billingMode": "usage"},
}
# The record in the API, the page that has its form, the form's address, and what is typed.
FORMS = [
    ("/actions/mail/send", "/actions/mail/send/edit", "", {"note": "Mine"}),
    ("/actions/mail/send", "/actions/mail/send", "/rotate", {}),
    ("/actions/mail/send", "/actions/mail/send", "/delete", {}),
    ("/schedules/daily", "/schedules/daily/edit", "", {"every": "3d"}),
    ("/schedules/daily", "/schedules/daily", "/run", {}),
    ("/schedules/daily", "/schedules/daily", "/delete", {}),
    ("/works/blog", "/works/blog/edit", "", {"name": "Mine"}),
    ("/works/blog", "/works/blog", "/delete", {}),
    ("/works/blog/schedule", "/works/blog", "/schedule", {"cadence": "weekly"}),
    ("/works/blog/schedule", "/works/blog/calendar", "", {"kind": "cron", "cron": "0 9 * * 1"}),
    ("/works/blog/schedule", "/works/blog", "/run", {}),
    ("/works/blog/schedule", "/works/blog", "/cancel", {}),
]
each_form = pytest.mark.parametrize(
    ("record", "page", "form", "typed"), FORMS, ids=[page + form for _, page, form, _ in FORMS]
)


@pytest.fixture
def acme(world):
    user = world.member("acme", plan="premium")
    user.action()
    user.action("mail/send")
    user.put("/schedules/daily", **SCHEDULE)
    user.put("/works/blog", **WORK)
    user.put("/works/blog/schedule", cadence="daily")
    return user


@pytest.fixture
def tab(world, acme):
    return signed_in(world, acme.key)


def before_the_save(world, rival):
    """The rival's reply goes into the list that this returns."""
    replies = []
    world.before_commit(lambda: replies.append(rival()))
    return replies


@each_form
def test_an_edit_wins(world, acme, tab, record, page, form, typed):
    tab.open(page)
    theirs = before_the_save(world, lambda: acme.put(record, **RIVALS[record]))
    refused = tab.submit(page + form, typed)
    assert (refused.status, "changed elsewhere" in refused.text) == (412, True)
    assert ([acme.get(record)], acme.items("/jobs")) == (theirs, [])


@each_form
def test_a_delete_wins(world, acme, tab, record, page, form, typed):
    tab.open(page)
    before_the_save(world, lambda: acme.delete(record.removesuffix("/schedule")))
    refused = tab.submit(page + form, typed)
    assert (refused.status, "deleted elsewhere" in refused.text) == (412, True)
    assert (acme.call("GET", record).status, acme.items("/jobs")) == (404, [])


@pytest.mark.parametrize(
    ("form", "typed", "record", "body"),
    [
        ("action", {"name": "a/b", "target.url": "https://a.example"}, "/actions/a/b", None),
        ("schedule", {"id": "b", "kind": "every", **SCHEDULE}, "/schedules/b", PAID),
        ("work", {"id": "b", "action": "chat/send"}, "/works/b", WORK),
    ],
)
def test_something_new_does_not_replace_its_namesake(world, acme, tab, form, typed, record, body):
    tab.open(f"/new/{form}")
    theirs = before_the_save(world, lambda: acme.put(record, **body or {"target": HOOK}))
    refused = tab.submit(f"/new/{form}", typed)
    assert (refused.status, [acme.get(record)]) == (409, theirs)
    assert "is taken" in refused.errors["name" if form == "action" else "id"]


def test_a_schedule_that_has_become_paid_is_not_resumed(world, acme, tab):
    acme.post("/schedules/daily/pause")
    tab.open("/schedules/daily")
    before_the_save(world, lambda: acme.put("/schedules/daily", **PAID))
    assert tab.submit("/schedules/daily/resume").status == 412
    assert acme.get("/schedules/daily")["status"] == "paused"


def test_a_backfill_makes_no_more_runs_than_were_confirmed(world, acme, tab):
    daily = {"action": "chat/send", "cron": "0 9 * * *", "billingMode": "usage"}
    acme.put("/schedules/daily", **daily)
    tab.open(form := "/schedules/daily/backfill")
    period = {"from": "2027-02-01T00:00", "to": "2027-02-03T00:00"}
    assert "Start 2 runs" in tab.submit(form, period).text
    before_the_save(world, lambda: acme.put("/schedules/daily", **daily | {"cron": "0 * * * *"}))
    assert (tab.submit(form).status, acme.items("/jobs")) == (412, [])


def test_a_job_that_was_replaced_by_its_key_is_not_edited(world, acme, tab):
    job = {"action": "chat/send", "delay": "1h", "key": "remind"}
    job_id = acme.post("/jobs", **job)["jobId"]
    tab.open(form := f"/jobs/{job_id}/edit")
    before_the_save(world, lambda: acme.post("/jobs", **job, payload="theirs"))
    assert tab.submit(form, payload='"mine"').status == 412
    assert acme.job(job_id)["payload"] == "theirs"


def test_a_retry_that_has_become_paid_is_refused_until_its_price_is_shown(world, acme, tab):
    world.receiver.answers = [(400, b"", None)]
    job_id = acme.post("/schedules/daily/run")["jobId"]
    world.advance("2h")
    tab.open(f"/jobs/{job_id}")
    before_the_save(world, lambda: acme.put("/schedules/daily", **PAID))
    refused = tab.submit(f"/jobs/{job_id}/retry")
    assert (refused.status, acme.job(job_id)["status"]) == (412, "failed")
    assert "Retry for $" in refused.text
    assert tab.submit(f"/jobs/{job_id}/retry").status == 200


@pytest.mark.parametrize(
    ("page", "form", "tenant", "status"),
    [("/tenants/acme", "/plan", "acme", 412), ("/tenants", "", "globex", 409)],
)
def test_a_tenants_plan_is_not_overwritten(world, acme, page, form, tenant, status):
    tab = signed_in(world)
    tab.open(page)
    before_the_save(world, lambda: world.put(f"/tenants/{tenant}", plan="free"))
    assert tab.submit(page + form, id=tenant, plan="").status == status
    assert world.get(f"/tenants/{tenant}")["plan"] == "free"
