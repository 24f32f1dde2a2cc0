"""Duetime's own downtime, crashes and shortages are not held against a target or its jobs."""

import asyncio
import time
from collections import Counter

import pytest

from duetime.core.limits import SECOND
from duetime.core.rules.attempts import Outcome
from tests.worlds.receiver import Crash


@pytest.mark.parametrize("restart", [True, False], ids=["stopped", "suspended"])
def test_the_first_report_after_an_outage_counts_and_is_billed(world, restart):
    acme = world.member("acme", plan="premium")
    acme.action(completion="callback")
    acme.put("/schedules/s", action="chat/send", cadence="daily", billingMode="usage")
    acme.post("/schedules/s/run")
    world.advance("1s")
    world.stall("2h")
    if restart:
        world.restart()
    world.advance("5m")
    (call,) = world.receiver.calls
    assert world.report(call, "complete").data["status"] == "succeeded"
    assert [entry["amountCents"] for entry in acme.items("/usage")] == [500]


def test_a_target_that_stays_silent_after_an_outage_still_times_out(world):
    world.action(completion="callback", timeoutSeconds=600, retry={"maxAttempts": 1})
    job_id = world.post("/jobs", action="chat/send")["jobId"]
    world.advance("1s")
    world.stall("2h")
    world.advance("15m")
    assert world.job(job_id)["error"].startswith("stuck")


def test_a_step_of_the_clock_sends_no_second_copy_of_an_attempt_in_flight(local):
    def step_the_clock(call):
        local.clock.jump(61 * SECOND)
        for _ in range(3):
            local.installation.dispatcher.cycle()
            local.stall("5s")

    local.action()
    local.receiver.answers = [step_the_clock]
    job_id = local.post("/jobs", action="chat/send")["jobId"]
    local.advance()
    assert (local.job(job_id)["status"], len(local.receiver.calls)) == ("succeeded", 1)


def test_an_answer_that_came_while_the_process_was_suspended_is_not_a_time_out(local):
    async def answer_after_a_suspension(delivery):
        time.sleep(0.4)  # Nothing runs, as in a process that is stopped.
        await asyncio.sleep(0.02)
        return Outcome()

    local.action(timeoutSeconds=0.1, retry={"maxAttempts": 1})
    local.installation.targets["http"] = answer_after_a_suspension
    job_id = local.post("/jobs", action="chat/send")["jobId"]
    local.advance()
    assert local.job(job_id)["status"] == "succeeded"


@pytest.mark.parametrize("culprits_action", ["bad/boom", "chat/send"])
def test_only_the_job_that_kills_the_process_fails(world, culprits_action):
    world.action("bad/boom")
    world.receiver.default = lambda call: Crash if call.payload == "boom" else 200
    bystanders = [{"action": "chat/send", "retry": {"maxAttempts": 1}}] * 10
    culprit = {"action": culprits_action, "payload": "boom", "retry": {"maxAttempts": 1}}
    world.post("/jobs/batch", jobs=[*bystanders, culprit, *bystanders])
    world.advance("30m")
    ends = Counter((job["payload"] == "boom", job["status"]) for job in world.items("/jobs"))
    assert ends == {(False, "succeeded"): 20, (True, "failed"): 1}


def test_a_python_function_that_kills_the_process_is_not_retried(local, monkeypatch):
    monkeypatch.setattr("duetime.local.installation.call_function", lambda _, d: local.receiver(d))
    local.handlers = {"bad/boom": "builtins:print"}
    local.restart()
    local.receiver.default = Crash
    job_id = local.post("/jobs", action="bad/boom", retry={"maxAttempts": 5})["jobId"]
    local.advance("1h")
    job = local.job(job_id)
    assert (job["status"], len(job["attempts"])) == ("failed", 1)
    assert "stopped 5 times" in job["error"]


def test_a_delivery_that_could_not_be_sent_waits_and_costs_no_attempt(local):
    shortages = [Outcome("out of file descriptors", kind="unsent")] * 10

    async def send(delivery):
        return shortages.pop() if shortages else await local.receiver(delivery)

    local.action(retry={"maxAttempts": 1})
    local.installation.targets["http"] = send
    job_id = local.post("/jobs", action="chat/send")["jobId"]
    local.advance("1m")
    assert [(a["attempt"], a["outcome"]) for a in local.job(job_id)["attempts"]] == [
        (1, "succeeded")
    ]
