"""Pausing an action, and what can be done to jobs while they wait at its gate."""

import pytest

from duetime.core.records.gates import Gate
from tests.scenarios.flow.steps import ACTION, states, submit


@pytest.fixture
def paused(world):
    world.post(f"{ACTION}/pause")
    return world


def test_jobs_are_accepted_in_a_pause_and_go_oldest_first_after_it(paused):
    job_ids = [submit(paused, delay=f"{n}s")[0] for n in range(5)]
    paused.advance("3h")
    paused.restart()
    assert (states(paused, job_ids), paused.receiver.calls) == (["resume"] * 5, [])
    paused.post(f"{ACTION}/resume")
    paused.advance("1s")
    assert [call.job_id for call in paused.receiver.calls] == job_ids


def test_a_backlog_leaves_within_the_limits(paused):
    paused.action(limits={"rate": "1/m"})
    submit(paused, 3)
    paused.advance("10m")
    assert paused.post(f"{ACTION}/resume")["status"] == "ok"
    paused.advance("90s")
    assert len(paused.receiver.calls) == 2


def test_a_pause_stops_retries_and_a_backlog_that_is_leaving(world):
    world.action(limits={"rate": "1/m"})
    world.receiver.default = 500
    job_ids = submit(world, 2)
    world.advance("5s")
    world.post(f"{ACTION}/pause")
    world.advance("1h")
    assert (states(world, job_ids), len(world.receiver.calls)) == (["resume"] * 2, 1)


def test_the_status_says_since_when(world):
    def status(answer):
        return answer["status"], answer["statusSince"]

    paused_at = world.now
    world.post(f"{ACTION}/pause")
    world.advance("1m")
    assert status(world.post(f"{ACTION}/pause")) == ("paused", paused_at)
    assert status(world.action(note="an edit is no resume")) == ("paused", paused_at)
    resumed_at = world.now
    assert status(world.post(f"{ACTION}/resume")) == ("ok", resumed_at)
    world.advance("1m")
    assert status(world.post(f"{ACTION}/resume")) == ("ok", resumed_at)


def test_waiting_jobs_go_to_the_target_that_the_action_has_by_then(paused):
    submit(paused)
    paused.advance("1m")
    paused.action(target={"type": "http", "url": "https://new.example/"})
    paused.post(f"{ACTION}/resume")
    paused.advance("1s")
    assert [call.url for call in paused.receiver.calls] == ["https://new.example/"]


def test_deleting_the_action_fails_its_waiting_jobs_and_leaves_no_gate(paused):
    job_ids = submit(paused, 3)
    paused.advance("1m")
    paused.delete(ACTION)
    paused.advance("5s")
    assert {paused.job(id)["error"] for id in job_ids} == {"the action chat/send no longer exists"}
    paused.advance("3h")
    assert paused.store.get([Gate.key_of("default", "chat/send")]) == {}


def test_an_action_that_is_made_again_at_once_takes_the_waiting_jobs_over(paused):
    job_ids = submit(paused, 3)
    paused.advance("1m")
    paused.delete(ACTION)
    assert paused.action()["status"] == "ok"
    paused.advance("5s")
    assert states(paused, job_ids) == ["succeeded"] * 3


def test_a_waiting_job_can_be_cancelled_moved_or_given_another_action(paused):
    paused.action("mail/send")
    job_ids = submit(paused, 2) + submit(paused, key="k")
    paused.advance("1m")
    paused.post(f"/jobs/{job_ids[0]}/cancel")
    paused.call("PATCH", f"/jobs/{job_ids[1]}", {"delay": "1h"})
    submit(paused, 1, "mail/send", key="k")
    paused.advance("1s")
    assert states(paused, job_ids) == ["cancelled", "pending", "succeeded"]
    paused.post(f"{ACTION}/resume")
    paused.advance("59m")
    assert len(paused.receiver.calls) == 1
    paused.advance("1m")
    assert states(paused, job_ids)[1] == "succeeded"


@pytest.mark.parametrize(("overlap", "runs"), [("skip", 1), ("queue", 3), ("allow", 3)])
@pytest.mark.parametrize("limits", [None, {"concurrency": 1}])
def test_a_schedules_waiting_jobs_follow_it_to_another_action(paused, overlap, runs, limits):
    paused.action("mail/send", limits=limits)
    paused.put("/schedules/s", action="chat/send", cron="1-3 8 * * *", overlap=overlap)
    paused.advance("5m")
    paused.call("PATCH", "/schedules/s", {"action": "mail/send"})
    paused.advance("5s")
    assert [call.action for call in paused.receiver.calls] == ["mail/send"] * runs


@pytest.mark.parametrize("overlap", ["skip", "allow"])
def test_a_waiting_job_does_not_start_once_its_schedule_is_paused_or_deleted(paused, overlap):
    for id in ("a", "b"):
        paused.put(f"/schedules/{id}", action="chat/send", cron="1-3 8 * * *", overlap=overlap)
    paused.advance("5m")
    paused.post("/schedules/a/pause")
    paused.delete("/schedules/b")
    paused.post(f"{ACTION}/resume")
    (behind,) = submit(paused)
    paused.advance("5s")
    assert [call.job_id for call in paused.receiver.calls] == [behind]


def test_a_waiting_job_expires_on_time(paused):
    (brief,), (patient,) = submit(paused, expireAfter="10m"), submit(paused, expireAfter="1h")
    paused.put("/schedules/s", action="chat/send", cron="1 8 * * *", expireAfter="5m")
    paused.advance("12m")
    assert len(paused.items("/jobs?status=skipped")) == 2
    assert "expired" in paused.job(brief)["error"]
    paused.post(f"{ACTION}/resume")
    paused.advance("1s")
    assert [call.job_id for call in paused.receiver.calls] == [patient]


def test_a_waiting_job_that_cannot_be_begun_holds_up_no_other(local, caplog):
    local.action(limits={"concurrency": 1})
    local.post(f"{ACTION}/pause")
    job_ids = submit(local, payload="x" * 5000) + submit(local, delay="1s")
    local.advance("5s")
    ((blob,),) = local.sql("SELECT body FROM records WHERE key LIKE 'blob/%'")
    local.sql("UPDATE records SET body = ? WHERE key LIKE 'blob/%'", b"{not json")
    local.post(f"{ACTION}/resume")
    local.advance("5s")
    assert (len(local.receiver.calls), len(caplog.messages)) == (1, 1)
    local.sql("UPDATE records SET body = ? WHERE key LIKE 'blob/%'", blob)
    local.advance("2m")
    assert states(local, job_ids) == ["succeeded"] * 2


def test_saving_an_action_mends_its_damaged_gate(local):
    local.action(limits={"rate": "1/h"})
    job_ids = submit(local, 3)
    local.advance("5s")
    local.sql("UPDATE records SET body = ? WHERE key LIKE 'gate/%'", b"{not json")
    local.action()
    local.advance("1s")
    assert states(local, job_ids) == ["succeeded"] * 3
