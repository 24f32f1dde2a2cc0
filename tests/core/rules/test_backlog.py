"""How runs join a backlog and leave it."""

import pytest
from msgspec.structs import replace

from duetime.core.records.schedules import EMPTY_BACKLOG, Dismissal, Run
from duetime.core.rules.events import JobChanged, Paused, ReachedFront, RoomToWrite, RunsRequested
from duetime.core.rules.step import front_can_move, step
from duetime.core.values import encode
from tests.core.rules.states import after, job, minute, schedule


def entry(number):
    return Run(f"job{number}", minute(number), "occurrence", position=number - 1)


def backfill(count):
    return RunsRequested(tuple(Run(f"old{n}", minute(n - count), "backfill") for n in range(count)))


def test_a_backfill_starts_its_first_run_and_writes_the_rest_as_there_is_room():
    stepped, effects = step(schedule(), backfill(5), minute(0))
    assert (len(effects), len(stepped.backlog), len(stepped.unwritten)) == (1, 4, 4)
    stepped, effects = step(stepped, RoomToWrite(3), minute(0))
    assert [effect.run.position for effect in effects] == [0, 1, 2]
    assert (len(stepped.backlog), len(stepped.unwritten)) == (4, 1)


def test_a_written_backlog_takes_the_same_room_in_its_schedule_at_any_length():
    short, long = (len(encode(after(schedule(), backfill(n))[0])) for n in (11, 1000))
    assert long - short < 10


@pytest.mark.parametrize(
    ("dismissal", "its_job", "effects"),
    [
        (None, job("ready", 1), ["dequeue 1", "release 1"]),
        (Dismissal(1, "skipped", "why"), job("ready", 1), ["dequeue 1", "skipped 1"]),
        (Dismissal(2, "cancelled", "why"), job("ready", 1), ["dequeue 1", "cancelled 1"]),
        # Its job was damaged, and has been erased.
        (None, None, ["dequeue 1"]),
    ],
)
def test_a_run_reaches_the_front(dismissal, its_job, effects):
    before = replace(schedule(waiting=2, overlap="queue"), dismissal=dismissal)
    stepped, happened = after(before, ReachedFront(entry(1), its_job), at=5)
    assert (happened, stepped.backlog.head, len(stepped.backlog)) == (effects, 1, 1)
    assert front_can_move(stepped) == ("release 1" not in effects)


def test_a_dismissal_spares_the_runs_that_came_after_it():
    before = replace(schedule(waiting=1, overlap="wait"), dismissal=Dismissal(0, "skipped", "why"))
    stepped, happened = after(before, ReachedFront(entry(1), job("ready", 1)), at=5)
    assert (happened, stepped.dismissal, len(stepped.backlog)) == ([], None, 1)


@pytest.mark.parametrize(("written", "effects"), [(True, ["dequeue 2"]), (False, [])])
def test_a_cancelled_run_leaves_a_gap_whether_or_not_it_was_written(written, effects):
    before = schedule("running", waiting=3, overlap="queue")
    before = replace(before, unwritten=() if written else (entry(2),))
    cancelled = JobChanged(job("ready", 2, hold="queued"), job("cancelled", 2), entry(2))
    stepped, happened = after(before, cancelled, at=5)
    assert (happened, len(stepped.backlog), stepped.backlog.tail) == (effects, 2, 3)


def test_an_emptied_backlog_starts_again_from_nothing():
    stepped, _ = after(schedule(waiting=1), ReachedFront(entry(1), job("ready", 1)), at=5)
    assert stepped.backlog == EMPTY_BACKLOG


def test_runs_that_are_asked_for_during_a_pause_go_ahead_of_those_that_it_holds():
    paused, _ = after(schedule(waiting=2, overlap="queue"), Paused(), at=5)
    stepped, happened = after(paused, backfill(2), at=6)
    assert (happened, len(stepped.held)) == (["release -2", "enqueue -1"], 2)
