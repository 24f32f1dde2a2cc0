"""Stating calendars on the command line and in files."""

from pathlib import Path

import pytest

EVENT = "DTSTART;TZID=Asia/Tokyo:20270302T090000\r\nRRULE:FREQ=WEEKLY;INTERVAL=2\r\n"


@pytest.mark.parametrize(
    ("when", "first"),
    [
        ("PT90M", "Mon 2027-03-01 01:30:00 UTC"),
        ("'@every 2h'", "Mon 2027-03-01 02:00:00 UTC"),
        ("'FREQ=WEEKLY;BYDAY=TU;BYHOUR=9'", "Tue 2027-03-02 09:00:00 UTC"),
        ("'CRON_TZ=Asia/Tokyo 0 10 * * *'", "Mon 2027-03-01 10:00:00 JST"),
        ("--cron '0 9 * * *' --cron '0 8 * * MON'", "Mon 2027-03-01 08:00:00 UTC"),
        ("-", "Tue 2027-03-02 09:00:00 JST"),
    ],
)
def test_preview_tells_the_kind_of_timing_and_shows_it_in_its_zone(terminal, when, first):
    assert first in terminal(f"preview {when} --after 2027-03-01T00:00Z --count 1", EVENT)


def test_preview_reads_a_cron_from_each_line_of_its_input(terminal):
    shown = terminal(
        "preview - --after 2027-03-01T00:00Z --count 2", "0 9 * * *\r\n\n30 17 * * *\n"
    )
    assert "2027-03-01T09:00:00Z" in shown
    assert "2027-03-01T17:30:00Z" in shown


@pytest.mark.parametrize(("policy", "to"), [("previous", "Fri 2027-05-28"), ("skip", "dropped")])
def test_preview_shows_what_a_holiday_did(terminal, policy, to):
    options = f"--holidays US --on-closed-day {policy} --after 2027-05-01T00:00Z --count 1"
    line = terminal(f"preview '0 17 L * *' {options}").splitlines()[-1]
    assert line.startswith("Mon 2027-05-31 17:00:00 UTC")
    assert to in line
    assert line.endswith("Memorial Day")


def test_schedule_set_states_business_days(duetime):
    options = "--rrule FREQ=DAILY --holidays US,NYSE --weekend fri,sat --closed 2027-03-02"
    made = duetime.data(f"schedule set close --action chat/send {options}")
    assert made["nextRunAt"] == "2027-03-03T08:00:00Z"
    assert made["businessDays"]["holidays"] == ["US", "NYSE"]


def test_a_file_states_every_kind_of_calendar_and_applies_once(duetime, local):
    Path("duetime.yaml").write_text(
        """
schedules:
  standup:
    action: chat/send
    rrule: |
      DTSTART;TZID=Europe/Berlin:20270302T090000
      RRULE:FREQ=WEEKLY;INTERVAL=2
    businessDays: {holidays: NO, closed: [2027-03-02, 2027-12-27/2027-12-31]}
    onClosedDay: next
  report:
    action: chat/send
    cron: ["0 9 * * *", "30 17 * * *"]
    timezone: Tokyo Standard Time
    startAt: 2027-04-01 12:00:00
    businessDays: {}
"""
    )
    duetime("apply duetime.yaml")
    assert local.get("/schedules/standup")["nextRunAt"] == "2027-03-03T08:00:00Z"
    assert local.get("/schedules/report")["nextRunAt"] == "2027-04-01T08:30:00Z"
    assert duetime("apply duetime.yaml") == "No changes, 2 unchanged\n"


def test_a_work_takes_a_calendar(duetime):
    duetime("work set blog --action chat/send --request {}")
    duetime("work schedule blog --cron '0 17 L 5 *' --holidays US --on-closed-day previous")
    assert duetime.data("work schedule blog")["schedule"]["nextRunAt"] == "2027-05-28T17:00:00Z"
