"""What an edit does to a schedule that fires every 10 minutes."""

import pytest
from msgspec import Raw
from msgspec.structs import replace

from duetime.core.records.documents import Document
from duetime.core.rules.events import Edited, Ended, JobChanged, Paused
from duetime.core.times import to_datetime
from tests.core.rules.states import CAME_DUE, PAYLOAD, after, job, minute, minute_of, schedule


def edit(payload=PAYLOAD, enabled=None, **spec):
    return Edited(schedule(**spec).spec, payload, enabled=enabled)


@pytest.mark.parametrize(
    ("event", "now", "effects", "next_run"),
    [
        (edit(), 4, [], 10),
        (edit(overlap="queue"), 4, [], 10),
        (edit(timezone="Europe/Paris"), 4, [], 10),
        (edit(every="600s"), 4, [], 10),
        (edit(every="3m"), 4, [], 7),
        (edit(every=None, cron="*/3 * * * *"), 4, [], 6),
        (edit(end_at=to_datetime(minute(9))), 4, [], None),
        (edit(enabled=False), 4, [], None),
        (edit(Document(Raw(b"1"))), 4, ["DiscardPayload"], 10),
        # The occurrence of minute 10 is due, and has yet to fire.
        (edit(overlap="queue"), 12, [], 10),
        (edit(every="3m"), 12, ["skip 10"], 15),
        (edit(enabled=False), 12, ["skip 10"], None),
    ],
)
def test_the_next_occurrence_after_an_edit(event, now, effects, next_run):
    stepped, happened = after(schedule(), event, at=now)
    assert (happened, minute_of(stepped.next_at)) == (effects, next_run)


@pytest.mark.parametrize(
    ("enabled", "status"), [(None, "paused"), (False, "paused"), (True, "active")]
)
def test_only_enabled_changes_the_status_and_saving_is_no_further_pause(enabled, status):
    paused, _ = after(schedule(), Paused(), at=1)
    stepped, _ = after(paused, edit(enabled=enabled), at=4)
    assert (stepped.status, stepped.pause_count) == (status, 1)


@pytest.mark.parametrize(("current", "effects"), [("retry", ["release 0"]), ("running", [])])
def test_a_pending_job_moves_to_a_new_action(current, effects):
    assert after(schedule(current), edit(action="mail/send"), at=4)[1] == effects


def test_a_cancelled_schedule_that_starts_again_waits_for_its_running_job_but_not_a_retry():
    cancelled, _ = after(replace(schedule("running"), run_count=7), Ended("cancelled"), at=1)
    again, _ = after(cancelled, edit(), at=2)
    assert (again.status, again.run_count, again.next_at) == ("active", 0, minute(12))
    assert after(again, CAME_DUE, at=12)[1] == ["skip 12"]

    stepped, happened = after(again, JobChanged(job("running"), job("retry")), at=5)
    assert (happened, stepped.current, stepped.failure_count) == (["cancelled 0"], None, 0)
