"""Take a guard away, and the state machine finds a broken promise."""

import pytest
from msgspec.structs import replace

from duetime.aws.dynamodb import DynamoStore
from duetime.core.ids import random_id
from duetime.core.records.jobs import Job
from duetime.core.records.ledger import LedgerEntry
from duetime.core.rules import admission, pauses
from duetime.core.rules.events import JobChanged
from duetime.local.sqlite import SqliteStore
from duetime.service.engine import engine, starting, transitions
from duetime.service.usecases import callbacks

RUNS = 200
both_runtimes = pytest.mark.parametrize("runtime", ["local", "cloud"])


@pytest.fixture
def make_world(request, runtime):
    return request.getfixturevalue(f"make_{runtime}")


@both_runtimes
def test_without_the_version_condition_a_promise_breaks(monkeypatch, explore, make_world):
    def unconditional(commit):
        def overwrite(store, writes):
            found = {key: row[0] for key, row in store.get([w.key for w in writes]).items()}
            return commit(store, [[w._replace(expected=found.get(w.key)) for w in writes]])[0]

        return lambda store, commits: [overwrite(store, writes) for writes in commits]

    for store in (SqliteStore, DynamoStore):
        monkeypatch.setattr(store, "commit", unconditional(store.commit))
    with pytest.raises(AssertionError, match=r"^[1-7]: "):
        explore(make_world, RUNS, drain=False)


@both_runtimes
def test_without_the_cancel_recheck_a_cancelled_job_starts(monkeypatch, explore, make_world):
    def trust_the_wakeup(key, change, admitter, process_due=engine.process_due):
        """Starts a one-shot job whose time has come, without asking if it is still pending."""
        job = change.read(key)
        idle = isinstance(job, Job) and not job.incarnation and not job.attempts
        if idle and job.run_at <= change.now:
            return starting.start(change, job, admitter)
        return process_due(key, change, admitter)

    monkeypatch.setattr(engine, "process_due", trust_the_wakeup)
    with pytest.raises(AssertionError, match=r"^4: a cancelled job came back"):
        explore(make_world, RUNS, drain=False)


def test_without_the_pause_recheck_a_held_job_starts(monkeypatch, explore, make_local):
    monkeypatch.setattr(pauses, "holds", lambda schedule, job: False)
    with pytest.raises(AssertionError, match=r"^4: a job started in a pause"):
        explore(make_local, RUNS, drain=False)


@both_runtimes
def test_without_the_gates_place_check_too_many_are_under_way(monkeypatch, explore, make_world):
    def room(action, gate, now, room=admission.room):
        return room(action, replace(gate, places={}), now)

    monkeypatch.setattr(admission, "room", room)
    with pytest.raises(AssertionError, match=r"^limits: over \d attempts were under way"):
        explore(make_world, RUNS, drain=False)


def test_without_the_withdrawal_an_attempt_is_sent_under_old_terms(
    monkeypatch, explore, make_cloud
):
    monkeypatch.setattr(engine.Engine, "_withdraw_if_outdated", lambda engine, begun: None)
    with pytest.raises(AssertionError, match=r"^4: (delivered to a target|an attempt started)"):
        explore(make_cloud, RUNS, drain=False)


@pytest.fixture
def no_ledger_key(monkeypatch):
    id_of = LedgerEntry.id_of
    monkeypatch.setattr(LedgerEntry, "id_of", lambda *run: f"{id_of(*run)}.{random_id()}")


@pytest.fixture
def no_attempt_check(monkeypatch):
    """A report of success counts even if its attempt has succeeded already."""

    def reopened(job, token, find=callbacks.attempt_of):
        job, number = find(job, token)
        if job.status == "succeeded" and job.charge:
            attempt = replace(job.attempts[-1], outcome="running")
            job = replace(job, attempts=(attempt,), result=None)
        return job, number

    def step(schedule, event, now, step=transitions.step):
        """The schedule has let that run go already."""
        repeated = isinstance(event, JobChanged) and event.before.finished
        return (schedule, []) if repeated else step(schedule, event, now)

    monkeypatch.setattr(transitions, "step", step)

    def report(caller, tenant, job_id, outcome, apply, report=callbacks._report):
        with monkeypatch.context() as patches:
            if outcome == "succeeded":
                patches.setattr(callbacks, "attempt_of", reopened)
            return report(caller, tenant, job_id, outcome, apply)

    monkeypatch.setattr(callbacks, "_report", report)


@pytest.mark.usefixtures("no_ledger_key", "no_attempt_check")
def test_without_the_ledger_key_a_repeated_success_is_billed_twice(explore, make_local):
    """The key is the second of two guards: alone, its loss changes nothing that can be seen."""
    with pytest.raises(AssertionError, match=r"^6: a job was billed twice"):
        explore(make_local, RUNS, drain=False)


@pytest.mark.usefixtures("no_attempt_check")
def test_the_ledger_key_alone_stops_a_repeated_success_from_being_billed(world):
    user = world.member("acme", plan="premium")
    user.action(completion="callback")
    user.put("/schedules/s", action="chat/send", cadence="daily", billingMode="usage")
    user.post("/schedules/s/run")
    world.advance("1s")
    (call,) = world.receiver.calls
    assert [world.report(call, "complete").status for _ in range(2)] == [200, 503]
    assert [entry["amountCents"] for entry in user.items("/usage")] == [500]
