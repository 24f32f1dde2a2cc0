"""What each `missed` does with the occurrences from minute 10 on. The grace is one minute."""

import pytest
from msgspec.structs import replace

from duetime.core.limits import MAX_CATCH_UP
from duetime.core.rules.events import ClockWentBack
from tests.core.rules.states import CAME_DUE, after, minute, minute_of, schedule


@pytest.mark.parametrize(
    ("missed", "now", "effects", "next_run"),
    [
        ("once", 9, [], 10),
        # Within the grace, nothing was missed.
        ("once", 11, ["release 10"], 20),
        ("all", 11, ["release 10"], 20),
        ("skip", 11, ["release 10"], 20),
        ("delay", 11, ["release 10"], 20),
        # One occurrence, five minutes late.
        ("once", 15, ["release 10"], 20),
        ("all", 15, ["release 10"], 20),
        ("skip", 15, ["skip 10, notified"], 20),
        ("delay", 15, ["release 10"], 25),
        # Three occurrences, the last of them five minutes late.
        ("once", 35, ["skip 10 and 1 more, notified", "release 30"], 40),
        ("all", 35, ["release 10", "enqueue 20", "enqueue 30"], 40),
        ("skip", 35, ["skip 10 and 2 more, notified"], 40),
        ("delay", 35, ["skip 10 and 1 more, notified", "release 30"], 45),
        # Three occurrences, the last of them within the grace.
        ("skip", 31, ["skip 10 and 1 more, notified", "release 30"], 40),
    ],
)
def test_occurrences_are_found_late(missed, now, effects, next_run):
    stepped, happened = after(schedule(missed=missed), CAME_DUE, at=now)
    assert (happened, minute_of(stepped.next_at)) == (effects, next_run)


@pytest.mark.parametrize(("grace", "effect"), [(300, "release 10"), (299, "skip 10, notified")])
def test_a_schedules_own_grace_overrides_the_default(grace, effect):
    assert after(schedule(missed="skip", grace_seconds=grace), CAME_DUE, at=15)[1] == [effect]


def test_a_catch_up_runs_the_latest_thousand():
    _, happened = after(schedule(missed="all"), CAME_DUE, at=10 * (MAX_CATCH_UP + 2))
    assert happened[:2] == ["skip 10 and 1 more, notified", "release 30"]
    assert len(happened) == 1 + MAX_CATCH_UP


def test_a_catch_up_stops_at_max_runs():
    stepped, happened = after(schedule(missed="all", max_runs=2), CAME_DUE, at=55)
    assert (happened, stepped.status) == (["release 10", "enqueue 20"], "completed")


FIRED_AT_100 = replace(schedule(), last_occurrence=minute(100), next_at=minute(110))


@pytest.mark.parametrize(("back_to", "next_run"), [(97, 110), (35, 40), (-95, -90)])
def test_a_clock_that_goes_far_back_is_followed(back_to, next_run):
    stepped, happened = after(FIRED_AT_100, ClockWentBack(left_at=minute(105)), at=back_to)
    assert (happened, minute_of(stepped.next_at)) == ([], next_run)


def test_nothing_was_missed_in_the_time_that_a_clock_went_back_by_mistake():
    stepped, _ = after(FIRED_AT_100, ClockWentBack(left_at=minute(105)), at=-95)
    stepped, happened = after(stepped, CAME_DUE, at=106)
    assert (happened, minute_of(stepped.next_at)) == ([], 110)
