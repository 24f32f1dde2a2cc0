"""What each `overlap` does when the occurrence of minute 10 meets the run of minute 0."""

import pytest
from msgspec.structs import replace

from duetime.core.limits import MAX_QUEUE, MAX_UNFINISHED
from duetime.core.records.schedules import Run
from duetime.core.rules.events import JobCameDue, RunsRequested
from duetime.core.rules.step import front_can_move
from tests.core.rules.states import CAME_DUE, after, job, minute, schedule

POLICIES = ["skip", "wait", "queue", "replace", "allow"]


@pytest.mark.parametrize(
    ("overlap", "earlier_run", "effects"),
    [
        *[(overlap, None, ["release 10"]) for overlap in POLICIES],
        ("skip", "ready", ["skip 10"]),
        ("skip", "running", ["skip 10"]),
        ("skip", "retry", ["failed 0", "release 10"]),
        ("wait", "ready", ["enqueue 10"]),
        ("wait", "running", ["enqueue 10"]),
        ("wait", "retry", ["failed 0", "release 10"]),
        ("queue", "ready", ["enqueue 10"]),
        ("queue", "running", ["enqueue 10"]),
        ("queue", "retry", ["enqueue 10"]),
        ("replace", "ready", ["cancelled 0", "release 10"]),
        ("replace", "running", ["cancelled 0", "release 10"]),
        ("replace", "retry", ["cancelled 0", "release 10"]),
        ("allow", "ready", ["release 10"]),
        ("allow", "running", ["release 10"]),
        ("allow", "retry", ["release 10"]),
    ],
)
def test_an_occurrence_meets_an_earlier_run(overlap, earlier_run, effects):
    stepped, happened = after(schedule(earlier_run, overlap=overlap), CAME_DUE)
    assert happened == effects
    assert stepped.next_at == minute(20)
    assert stepped.run_count == (effects != ["skip 10"])


@pytest.mark.parametrize(
    ("overlap", "waiting_runs_are"),
    [("wait", "skipped"), ("replace", "cancelled"), ("queue", None)],
)
def test_an_occurrence_meets_runs_that_wait(overlap, waiting_runs_are):
    stepped, _ = after(schedule("running", waiting=2, overlap=overlap), CAME_DUE)
    dismissal = stepped.dismissal
    assert (dismissal and dismissal.status) == waiting_runs_are
    assert not dismissal or dismissal.before == 2


@pytest.mark.parametrize("overlap", POLICIES)
@pytest.mark.parametrize("origin", ["backfill", "catch-up"])
@pytest.mark.parametrize("state", ["running", "retry"])
def test_an_occurrence_queues_behind_ordered_runs_under_every_policy(overlap, origin, state):
    stepped, happened = after(schedule(state, 2, origin, overlap=overlap), CAME_DUE)
    assert (happened, stepped.dismissal, front_can_move(stepped)) == (["enqueue 10"], None, False)


@pytest.mark.parametrize("overlap", POLICIES[:-1])
@pytest.mark.parametrize("state", ["ready", "running", "retry"])
def test_a_backfill_or_a_users_retry_displaces_no_newer_run(overlap, state):
    older = RunsRequested((Run("older", minute(-10), "backfill"),))
    assert after(schedule(state, overlap=overlap), older)[1] == ["enqueue -10"]


@pytest.mark.parametrize(
    ("waiting", "origin", "effects"),
    [
        (MAX_QUEUE - 1, "occurrence", ["enqueue 10"]),
        (MAX_QUEUE, "occurrence", ["skip 10"]),
        (MAX_UNFINISHED - 2, "backfill", ["enqueue 10"]),
        (MAX_UNFINISHED - 1, "backfill", ["skip 10"]),
    ],
)
def test_the_limits_on_what_waits(waiting, origin, effects):
    assert after(schedule("running", waiting, origin, overlap="queue"), CAME_DUE)[1] == effects


@pytest.mark.parametrize(("so_far", "effect"), [(1, "skip 10"), (2, "skip 10, notified")])
def test_the_third_skip_in_a_row_is_notified(so_far, effect):
    assert after(replace(schedule("running"), skips_in_a_row=so_far), CAME_DUE)[1] == [effect]


@pytest.mark.parametrize(("overlap_now", "effects"), [("allow", []), ("queue", ["enqueue 1"])])
def test_a_run_that_allow_let_through_obeys_the_policy_at_its_start(overlap_now, effects):
    before = replace(schedule("running", overlap=overlap_now), alongside=1)
    stepped, happened = after(before, JobCameDue(job("ready", 1)))
    assert (happened, stepped.unfinished) == (effects, 2)
