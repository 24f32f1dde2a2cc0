"""The tables and examples of docs/schedules.md."""

import json
import re
from datetime import datetime
from pathlib import Path

from duetime.core.calendar.zones import load_zone
from duetime.core.times import to_iso
from tests.core.calendars import stored, times
from tests.worlds.clock import ms

MANUAL = (Path(__file__).parents[2] / "docs/schedules.md").read_text("utf-8")


def section(title):
    return MANUAL.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def rows(title, shape):
    found = re.findall(rf"^\| {shape} \|$", section(title), re.MULTILINE)
    assert found
    return found


def test_the_recipes_give_the_runs_that_they_list():
    for fields, expected in rows("Recipes", r".* \| `(\{.*\})` \| (.*)"):
        zone = load_zone(stored(**json.loads(fields)).timezone)
        found = map(datetime.fromisoformat, times(3, "2027-12-20T00:00Z", **json.loads(fields)))
        assert ", ".join(f"{at.astimezone(zone):%b %d %H:%M}" for at in found) == expected


def test_each_spelling_of_a_timing_is_accepted():
    for field, examples in rows("When it fires", r"`(cadence|every|cron|rrule)` \| (.*) \| .*"):
        for text in re.findall("`(.*?)`", examples):
            assert times(1, **{field: json.loads(text) if text.startswith("[") else text})


def test_other_schedulers_spellings_fire_like_their_plain_forms():
    for cron, plain in rows("Coming from another scheduler", r"[^|]* \| `(.*?)` \| .* \| `(.*)`"):
        assert times(30, cron=cron) == times(30, **{"cron" if " " in plain else "every": plain})


def test_the_exported_rule_moves_one_tuesday():
    rule = re.search(r"```text\n(.*?)```", section("Rules"), re.DOTALL)[1]
    found = times(99, rrule=rule)
    assert found[2:4] == ["2027-03-31T12:00:00Z", "2027-04-13T07:00:00Z"]
    assert found[-1] == "2027-12-21T08:00:00Z"


def test_the_daylight_saving_examples_are_true():
    def instant(text):
        offset = {"EST": "-0500", "EDT": "-0400"}[text[-3:]]
        return to_iso(ms(datetime.strptime(f"2027 {text[:-3]}{offset}", "%Y %b %d %H:%M %z")))

    for timing, after, expected in rows("Daylight saving", r"`(\{.*\})` \| (.*) \| (.*)"):
        found = times(3, instant(after), timezone="America/New_York", **json.loads(timing))
        assert found == list(map(instant, expected.split(", "))), timing
