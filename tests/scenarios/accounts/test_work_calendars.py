"""A work takes any timing, and its plan judges each kind alike."""

import pytest

FORTNIGHTLY = "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=9"


def test_a_run_moved_off_a_closed_day_is_billed_once(world, acme):
    schedule = acme.work(
        rrule=FORTNIGHTLY,
        timezone="Europe/Berlin",
        startAt="2027-03-01T00:00",
        businessDays={"closed": ["2027-03-02"]},
        onClosedDay="next",
        billingMode="usage",
    )
    assert schedule["description"].startswith("Every 2 weeks on Tuesday at 09:00 (Europe/Berlin)")
    world.advance("3d")
    assert (world.receiver.times, acme.charges) == (["2027-03-03T08:00:00Z"], [500])
    assert acme.schedule()["nextRunAt"] == "2027-03-16T08:00:00Z"


@pytest.mark.parametrize(
    ("allowed", "too_fast"),
    [
        ({"every": "1mo"}, {"every": "6d"}),
        ({"cron": ["0 9 * * MON", "0 9 * * 1"]}, {"cron": ["0 9 * * MON", "0 9 1 1 *"]}),
        ({"cron": "@every 168h"}, {"cron": "rate(1 day)"}),
        ({"rrule": FORTNIGHTLY}, {"rrule": f"{FORTNIGHTLY}\nRDATE:20300101T000000"}),
    ],
    ids=["every", "crons", "interval", "rrule"],
)
def test_a_plan_judges_every_kind_of_timing_by_its_shortest_gap(acme, allowed, too_fast):
    acme.move_to("free")
    assert acme.work(**allowed)["status"] == "active"
    assert acme.refusal(**too_fast) == "CADENCE_NOT_ALLOWED"
    assert acme.set(**too_fast, billingMode="usage")["status"] == "active"


def test_a_weekly_plan_runs_a_moved_week_though_it_comes_early(world, acme):
    acme.move_to("free")
    acme.work(cron="0 9 * * MON", businessDays={"closed": ["2027-03-08"]}, onClosedDay="previous")
    world.advance("5d")
    assert world.receiver.times == ["2027-03-01T09:00:00Z", "2027-03-05T09:00:00Z"]


def test_a_downgrade_pauses_a_rule_that_is_too_fast(world, acme):
    acme.work(rrule="FREQ=DAILY;BYHOUR=9")
    acme.move_to("free")
    world.advance("2h")
    assert (acme.schedule()["status"], world.receiver.calls) == ("paused", [])


def test_a_new_pattern_takes_the_old_ones_place_and_the_rest_stays(acme):
    acme.work(cadence="weekly", timezone="Europe/Paris", businessDays={}, onClosedDay="next")
    changed = acme.set(cron="0 9 * * SAT", cadence=None, endAt="2028-01-01T00:00")
    assert (changed["cadence"], changed["nextRunAt"]) == (None, "2027-03-08T08:00:00Z")
    assert changed["endAt"] == "2027-12-31T23:00:00Z"
    cleared = acme.set(cron="TZ=Asia/Tokyo 0 9 * * SAT", businessDays=None, endAt=None)
    assert cleared["spec"] == {"cron": "TZ=Asia/Tokyo 0 9 * * SAT", "timezone": "Asia/Tokyo"}


@pytest.mark.parametrize(
    "change", [{"cadence": "weekly", "every": "1w"}, {"businessDays": {}}, {"timezone": "UTC"}]
)
def test_a_change_that_does_not_fit_the_rest_is_refused(acme, change):
    before = acme.work(cron="TZ=Asia/Tokyo 0 9 * * SUN")
    assert acme.refusal(**change) == "INVALID_REQUEST"
    assert acme.schedule() == before
