"""The schedule builder: days and times, business days, and the month of the preview."""

import re

import pytest

from duetime.console.day_picker import NTH_WEEKDAYS, WEEKDAYS

PATH = "/new/schedule"


def days(*chosen):
    return {f"days.{day}": str(day in chosen) for day in WEEKDAYS}


def create(tab, **fields):
    tab.open(f"{PATH}?action=chat/send")
    return tab.submit(PATH, {"id": "report"} | fields)


def preview(tab, **fields):
    return tab.post("/preview", tab.open(PATH).forms[f"/console{PATH}"] | fields)


def month_of(page):
    return re.search(r"(\w+ \d{4}) ‹ › M T W T F S S (.*)", page.text).groups()  # noqa: RUF001


@pytest.mark.parametrize(
    ("fields", "times"),
    [
        (days("SAT") | {"times": "09:00, 17:30"}, ["03-06T09:00", "03-06T17:30", "03-13T09:00"]),
        (days(*WEEKDAYS) | {"times": "12:00"}, ["03-01T12:00", "03-02T12:00", "03-03T12:00"]),
        (
            days("TUE") | {"weeks": "2", "times": "09:00, 17:30"},
            ["03-02T09:00", "03-02T17:30", "03-16T09:00"],
        ),
        ({"repeat": "monthly", "dayOfMonth": "15"}, ["03-15T09:00", "04-15T09:00"]),
        ({"repeat": "monthly", "dayOfMonth": "FRIL"}, ["03-26T09:00", "04-30T09:00"]),
        (
            {"repeat": "monthly", "dayOfMonth": "1", "onClosedDay": "next"},
            ["03-01T09:00", "04-01T09:00", "05-03T09:00"],
        ),
    ],
)
def test_days_and_times_fire_as_chosen_and_open_as_chosen(local, here, fields, times):
    create(here, **fields)
    form = here.open("/schedules/report/edit").forms["/console/schedules/report/edit"]
    assert form.items() >= (fields | {"kind": "days"}).items()
    local.advance_to(f"2027-{times[-1]}Z")
    assert local.receiver.times == [f"2027-{time}:00Z" for time in times]


@pytest.mark.parametrize(
    "typed", ["9, 17:30", "5:30 PM and 9am", "9.00; 17h30", "09:00 17:30 9:00"]
)
def test_times_are_read_as_people_write_them(here, typed):
    create(here, times=typed)
    assert here.world.get("/schedules/report")["cron"] == ["0 9 * * MON-FRI", "30 17 * * MON-FRI"]


def test_every_weekday_of_the_month_on_offer_is_accepted(here):
    for choice in NTH_WEEKDAYS:
        assert "The first is" in preview(here, repeat="monthly", dayOfMonth=choice).text, choice


def test_errors_are_at_the_pickers_own_fields(local, here):
    assert "at least one" in create(here, **days()).errors["days"]
    page = create(here, onClosedDay="skip", **{"businessDays.holidays": "Narnia"})
    assert "not a known holiday calendar" in page.errors["businessDays.holidays"]
    local.put("/tenants/default", plan="free")
    assert "choose to pay per use" in create(here).errors["times"]


def test_business_days_are_dropped_when_the_schedule_is_to_run_on_any_day(here):
    settings = {"action": "chat/send", "every": "1d"}
    here.world.put("/schedules/report", **settings, businessDays={"holidays": "US"})
    here.open("/schedules/report/edit")
    here.submit("/schedules/report/edit", onClosedDay="run")
    assert here.world.get("/schedules/report")["spec"] == settings


def test_the_preview_says_what_a_holiday_moves(here):
    fields = days("FRI") | {"onClosedDay": "previous", "businessDays.holidays": "de"}
    page = preview(here, **fields)
    assert "Fri 26 Mar, 09:00 (Good Friday) moves to Thu 25 Mar" in page.text
    assert "24 25 09:00 26 27" in month_of(page)[1]


def test_the_month_view_steps_on_and_stops_at_the_last_run(here):
    fields = days("MON") | {"times": "9, 10", "maxRuns": "13"}
    name, cells = month_of(preview(here, month="2027-04", **fields))
    assert (name, re.findall(r"\d+ (?:2×|09:00)", cells)) == ("April 2027", ["5 2×", "12 09:00"])  # noqa: RUF001


def test_a_busy_month_is_not_walked_run_by_run(here):
    assert month_of(preview(here, kind="every", every="1s"))[1].count("10+") == 31
