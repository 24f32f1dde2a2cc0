import pytest

NEW = {"id": "report", "action": "chat/send"}


def create(tab, **fields):
    tab.open("/new/schedule")
    return tab.submit("/new/schedule", NEW | fields)


def preview(tab, **fields):
    form = tab.open("/new/schedule").forms["/console/new/schedule"]
    return tab.post("/preview", form | {"kind": "cron"} | fields).text


def test_a_schedule_is_made_as_typed_and_listed_in_plain_english(world, tab):
    page = create(tab, timezone=" europe/paris", payload='{\r\n"n": 1}', endAt="2027-07-01T12:00")
    assert page.url == "/console/schedules/report?done=saved"
    made = world.get("/schedules/report")
    assert (made["payload"], made["endAt"]) == ({"n": 1}, "2027-07-01T10:00:00Z")
    assert "Friday (Europe/Paris), until Jul 01, 10:00:00 UTC" in tab.open("/schedules").text
    assert "report" not in tab.open("/schedules?status=paused").text


@pytest.mark.parametrize(
    ("field", "typed", "told"),
    [
        ("id", "my report", "is not valid"),
        ("id", "taken", "is taken"),
        ("action", "", "required"),
        ("cron", "*/90 * * * *", "90"),
        ("cron", "", "required"),
        ("rrule", "FREQ=SOMETIMES", "SOMETIMES"),
        ("times", "9:75", "not a time of day"),
        ("timezone", "Paris", "Europe/Paris"),
        ("payload", "{'a': 1}", "not JSON"),
        ("maxRuns", "1,000", "not a number"),
        ("retry.maxAttempts", "99", "25"),
        ("missed", "delay", "can't count on"),
        ("startAt", "2027-03-28T02:30", "doesn't exist in Europe/Paris"),
        ("startAt", "2027-10-31T02:30", "happens twice in Europe/Paris"),
    ],
)
def test_an_error_is_at_its_field_and_keeps_what_was_typed(here, field, typed, told):
    here.world.put("/schedules/taken", action="chat/send", every="1h")
    fields = {"timezone": "Europe/Paris", "overlap": "queue", "payload": "[1]", field: typed}
    fields["kind"] = field if field in ("cron", "rrule") else "days"
    page = create(here, **fields)
    assert told in page.errors[field]
    assert page.forms["/console/new/schedule"].items() >= fields.items()
    assert [each["every"] for each in here.world.items("/schedules")] == ["1h"]


@pytest.mark.parametrize(
    "terms",
    [
        {"every": "1h", "payload": None, "enabled": False},
        {"cron": ["0 9 * * MON,WED", "30 17 * * MON,WED"], "businessDays": {}},
        {"cron": ["0 9 * * 1-5"], "businessDays": {"holidays": ["US", "NYSE"], "weekend": []}},
        {"cron": "CRON_TZ=Asia/Tokyo 0 9 * * *", "businessDays": {"weekend": ["MON", "TUE"]}},
        {
            "rrule": "DTSTART;TZID=Europe/Berlin:20270105T090000\r\nRRULE:FREQ=WEEKLY;INTERVAL=2",
            "businessDays": {"holidays": "DE-BY", "closed": ["2027-12-27/2027-12-31"]},
            "onClosedDay": "previous",
        },
        {"cadence": "weekly", "payload": "", "billingMode": "usage", "graceSeconds": 0},
        {
            "cron": "30 2 * * *",
            "timezone": "Europe/Paris",
            "startAt": "2027-10-31T02:30:00.250+01:00",
            "endAt": "2028-01-01T00:00:00Z",
            "payload": {"big": 10**30, "text": "a\nb é <&>", "half": 0.5},
            "retry": {"delaySeconds": 0.00001},
            "maxRuns": 9,
            "jitterSeconds": 4,
            "dstGap": "skip",
            "dstFold": "twice",
            "missed": "all",
            "overlap": "wait",
            "maxFailureBeforePause": 2,
            "managedBy": "jobs.yaml",
            "tags": ["a, b", "c"],
            "note": " Two\r\nlines ",
            "expireAfter": 1500,
        },
    ],
)
def test_saving_the_form_untouched_changes_nothing(here, terms):
    before = here.world.put("/schedules/new", action="chat/send", **terms)
    here.world.advance("10m")
    here.open("/schedules/new/edit")
    assert here.submit("/schedules/new/edit").status == 200
    assert here.world.get("/schedules/new") == before


@pytest.mark.parametrize(
    ("gap", "around"),
    [
        ("run", "Sat 27 Mar 2027 02:30 CET Sun 28 Mar 2027 03:00 CEST"),
        ("skip", "Sat 27 Mar 2027 02:30 CET Mon 29 Mar 2027 02:30 CEST"),
    ],
)
def test_the_preview_shows_what_daylight_saving_does(here, gap, around):
    text = preview(here, cron="30 2 * * *", timezone="Europe/Paris", dstGap=gap)
    assert "Tue 02 Mar 2027 02:30 CET" in text
    assert f"forward 1 h on Sun 28 Mar 2027. Runs around then: {around}" in text


@pytest.mark.parametrize(
    "fields", [{"timezone": "Asia/Tokyo"}, {"maxRuns": "6"}, {"endAt": "2027-03-20T00:00"}]
)
def test_the_preview_marks_no_change_that_the_schedule_will_not_meet(here, fields):
    text = preview(here, **{"cron": "0 12 * * *", "timezone": "Europe/Paris"} | fields)
    assert ("02 Mar 2027 12:00" in text, "Daylight" in text) == (True, False)


def test_the_preview_of_an_edit_counts_from_the_old_anchor(here):
    here.world.put("/schedules/hourly", action="chat/send", every="1h", maxRuns=2)
    here.world.advance("80m")
    text = here.open("/schedules/hourly/edit").text
    assert "Mon 01 Mar 2027 10:00 UTC The first is in 40 min" in text


def test_schedules_are_counted_searched_and_filtered(world, tab):
    world.action("mail/send")
    create(tab, id="sales", note="For the Board", tags="finance\r\nweekly", expireAfter="10m")
    create(tab, id="digest", action="mail/send")
    assert "Expires after 10 min" in tab.open("/schedules/sales").text
    assert "Active 2 Paused 0" in tab.open("/schedules").text
    for query in ("search=board", "search=SAL", "tag=weekly", "action=chat/send&search=&tag="):
        links = tab.open(f"/schedules?{query}").link_to
        assert ("sales" in links, "digest" in links) == (True, False)
    assert "No schedule matches" in tab.click("Paused").text


def test_pause_run_resume_and_delete(world, tab):
    create(tab, kind="every", every="1h")
    assert "report Paused" in tab.submit("/schedules/report/pause").text
    assert tab.submit("/schedules/report/run").url.startswith("/console/jobs/sched_")
    world.advance("2s")
    assert "Last run Succeeded" in tab.open("/schedules/report").text
    assert "report Active" in tab.submit("/schedules/report/resume").text
    assert "No schedules yet" in tab.submit("/schedules/report/delete").text


@pytest.mark.parametrize(("ticked", "status"), [("True", "active"), ("False", "paused")])
def test_saving_a_schedule_that_its_plan_paused_offers_to_resume_it(local, here, ticked, status):
    local.put("/schedules/report", action="chat/send", every="1h")
    local.put("/tenants/default", plan="free")
    local.advance("61m")
    assert "/console/schedules/report/resume" not in here.open("/schedules/report").forms
    assert here.click("Edit").forms["/console/schedules/report/edit"]["enabled"] == "True"
    here.submit("/schedules/report/edit", every="1w", enabled=ticked)
    assert local.get("/schedules/report")["status"] == status


def test_the_history_gives_the_reason_for_a_skip(world, tab):
    world.action(completion="callback")
    world.put("/schedules/slow", action="chat/send", every="10s")
    world.advance("25s")
    (running,) = world.items("/jobs?status=running")
    text = tab.open("/schedules/slow").text
    assert "Running Mar 01, 08:00:10 UTC Mar 01, 08:00:10 UTC" in text
    assert f"Skipped Mar 01, 08:00:20 UTC The last job, {running['jobId']}, was unfinished" in text


def test_a_backfill_is_counted_and_confirmed_in_the_schedules_zone(world, tab):
    world.put("/schedules/daily", action="chat/send", cron="0 9 * * *", timezone="Asia/Tokyo")
    path = "/schedules/daily/backfill"
    tab.open(path)
    nothing = tab.submit(path, {"from": "2027-02-20T10:00", "to": "2027-02-20T11:00"})
    assert "no occurrence" in nothing.errors["from"]
    assert "This makes 2 calls to chat/send" in tab.submit(path, to="2027-02-22T09:00").text
    assert "This makes 3 calls" in tab.submit(path, to="2027-02-23T09:00").text
    assert "from 21 Feb 2027, 09:00:00 to 22 Feb" in tab.submit(path, to="2027-02-22T09:00").text
    assert world.items("/jobs") == []
    tab.submit(path)
    world.advance("10s")
    times = [call.scheduled_for for call in world.receiver.calls]
    assert times == ["2027-02-21T00:00:00Z", "2027-02-22T00:00:00Z"]
