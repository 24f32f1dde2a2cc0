"""Pauses, resumes and ends, and the failures that pause a schedule."""

import pytest
from msgspec.structs import replace

from duetime.core.rules.events import Ended, JobCameDue, JobChanged, Paused, Resumed
from duetime.core.rules.step import front_can_move
from tests.core.rules.states import CAME_DUE, after, job, minute, schedule


@pytest.mark.parametrize(
    ("current", "effects", "held"),
    [(None, [], 2), ("running", [], 2), ("ready", ["enqueue 0"], 3), ("retry", ["enqueue 0"], 3)],
)
def test_a_pause_holds_all_but_a_running_job_and_a_resume_lets_them_go(current, effects, held):
    paused, happened = after(schedule(current, waiting=2, overlap="queue"), Paused(), at=5)
    assert (happened, len(paused.held), paused.next_at) == (effects, held, None)
    assert not front_can_move(paused)

    resumed, happened = after(paused, Resumed(), at=35)
    assert (happened, len(resumed.backlog), resumed.next_at) == ([], held, minute(40))
    assert front_can_move(resumed) == (current != "running")


@pytest.mark.parametrize(("turn_came", "effects"), [("before", ["enqueue 0"]), ("after", [])])
def test_a_pause_holds_only_a_job_whose_turn_came_before_it(turn_came, effects):
    paused = replace(schedule("ready"), paused=True, pause_count=1, next_at=None)
    due = job("ready", pause_count={"before": 0, "after": 1}[turn_came])
    assert after(paused, JobCameDue(due))[1] == effects


@pytest.mark.parametrize("event", [Paused(), Ended("deleted")])
def test_an_overdue_occurrence_that_a_change_overtakes_leaves_a_record(event):
    assert "skip 10 and 1 more" in after(schedule(), event, at=25)[1]


@pytest.mark.parametrize(
    ("current", "effects"),
    [("running", []), ("ready", ["cancelled 0"]), ("retry", ["cancelled 0"])],
)
def test_a_delete_cancels_all_but_a_running_job(current, effects):
    deleted, happened = after(schedule(current, waiting=2), Ended("deleted"), at=5)
    assert happened == ["DiscardPayload", *effects]
    assert (deleted.dismissal.status, deleted.dismissal.before) == ("cancelled", 2)


@pytest.mark.parametrize(
    ("id", "attempt_ends_in", "count", "effects"),
    [
        ("report", "succeeded", 0, []),
        ("report", "cancelled", 1, []),
        ("report", "retry", 1, []),
        ("report", "failed", 2, ["NotifyPaused"]),
        # A work counts failed attempts, and not failed jobs.
        ("work:site", "retry", 2, ["NotifyPaused", "enqueue 0"]),
    ],
)
def test_the_second_failure_in_a_row_pauses(id, attempt_ends_in, count, effects):
    before = replace(schedule("running", max_failure_before_pause=2), id=id, failure_count=1)
    stepped, happened = after(before, JobChanged(job("running"), job(attempt_ends_in)), at=5)
    assert (stepped.failure_count, happened, stepped.paused) == (count, effects, bool(effects))


def test_an_occurrence_is_skipped_if_the_job_that_gives_way_to_it_pauses_the_schedule():
    stepped, happened = after(schedule("retry", max_failure_before_pause=1), CAME_DUE)
    assert (happened, stepped.run_count) == (["failed 0", "NotifyPaused", "skip 10"], 0)
