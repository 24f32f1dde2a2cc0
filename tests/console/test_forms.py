"""Forms that follow their models, and errors in the words of their labels."""

import re

import pytest
from pydantic import Field

from duetime.console.forms import Form
from duetime.console.labels import explain
from duetime.console.model_forms import ModelForm
from duetime.console.pages import schedule_form
from duetime.core.models.schedules import ScheduleRequest

NEW = {"id": "report", "action": "chat/send"}


def test_a_field_added_to_the_model_gets_a_control(here, monkeypatch):
    class Later(ScheduleRequest):
        quiet_hours: int | None = Field(None, description="Hours with no runs.")

    monkeypatch.setattr(schedule_form, "_FORM", form := ModelForm(Later))
    assert "Quiet hours Hours with no runs." in here.open("/new/schedule").text
    assert form.read(Form(quietHours="8")) == {"quietHours": 8}


def test_a_setting_that_the_form_does_not_send_survives_a_save(here):
    settings = {"every": "1h", "maxRuns": 7, "retry": {"backoff": 2, "maxAttempts": 3}}
    here.world.put("/schedules/report", action="chat/send", **settings)
    form = here.open("/schedules/report/edit").forms["/console/schedules/report/edit"]
    del form["maxRuns"], form["retry.backoff"]
    here.post("/schedules/report/edit", form | {"retry.maxAttempts": "", "every": "2h"})
    expected = {"action": "chat/send", "every": "2h", "maxRuns": 7, "retry": {"backoff": 2}}
    assert here.world.get("/schedules/report")["spec"] == expected


def test_a_setting_equal_to_its_default_is_still_shown(here):
    here.world.put("/schedules/report", action="chat/send", every="1h", graceSeconds=300)
    form = here.open("/schedules/report/edit").forms["/console/schedules/report/edit"]
    assert form["graceSeconds"] == "300"


def test_changing_the_zone_keeps_the_wall_time_that_the_form_shows(here):
    here.world.put("/schedules/report", action="chat/send", every="1d", startAt="2027-04-01T09:00Z")
    here.open("/schedules/report/edit")
    here.submit("/schedules/report/edit", timezone="Asia/Tokyo")
    assert here.world.get("/schedules/report")["startAt"] == "2027-04-01T00:00:00Z"


@pytest.mark.parametrize(
    ("fields", "label", "told"),
    [
        ({"retry.maxAttempts": "99"}, "Attempts", "99 is not accepted; the most is 25"),
        (
            {"timezone": "Asia/Tokyo", "startAt": "2027-05-02T09:00", "endAt": "2027-05-01T09:00"},
            "End",
            "01 May 2027, 09:00:00 is before “Start”, 02 May 2027, 09:00:00; move one of them",
        ),
    ],
)
def test_an_error_is_told_once_in_the_words_and_zone_of_its_form(here, fields, label, told):
    here.open("/new/schedule")
    page = here.submit("/new/schedule", NEW | fields)
    assert list(page.errors.values()) == [told]
    assert f"Nothing was done. See {label} below" in page.text
    assert not re.search(r"maxAttempts|[a-z]At\b|\dT\d", page.text)


def test_a_work_with_nothing_to_run_is_told_so_in_plain_words(here):
    here.world.put("/works/blog", action="chat/send")
    page = here.open("/works/blog")
    assert "nothing to run yet" in page.text
    assert "/console/works/blog/schedule" not in page.forms
    here.open("/works/blog/calendar")
    text = here.submit("/works/blog/calendar").text
    assert "give it a request or a source repository" in text


def test_a_users_own_value_is_not_reworded():
    assert "&#39;startAt&#39; is before “Start”" in explain("'startAt' is before startAt")
