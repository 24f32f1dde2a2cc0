"""Asking for jobs: by an action's path, by POST /jobs, and in a batch."""

import json
import re

import pytest

from tests.worlds.clock import ms


def test_the_service_route_takes_timing_out_of_the_payload(world):
    ticket = world.post("/service/chat/send", text="hi", inner={"delay": 1}, delay=90_000)
    assert re.fullmatch(r"sched_\w{16}", ticket.pop("jobId"))
    assert ticket == {"scheduled": True, "runAtMs": ms("2027-03-01T08:01:30Z"), "status": "pending"}
    world.advance("90s")
    assert [call.payload for call in world.receiver.calls] == [
        {"text": "hi", "inner": {"delay": 1}}
    ]


def test_a_job_with_no_timing_is_due_now(world):
    ticket = world.post("/jobs", action="chat/send")
    assert (ticket["scheduled"], ticket["runAtMs"]) == (False, world.clock.now())
    world.advance()
    (call,) = world.receiver.calls
    assert (call.time, call.payload) == ("2027-03-01T08:00:00Z", {})


def test_a_past_time_runs_at_once(world):
    world.post("/jobs", action="chat/send", time="2020-01-01T00:00:00Z")
    world.advance()
    (call,) = world.receiver.calls
    assert (call.time, call.scheduled_for) == ("2027-03-01T08:00:00Z", "2020-01-01T00:00:00Z")


def test_a_distant_job_is_delivered_at_its_second_and_no_sooner(world):
    world.post("/jobs", action="chat/send", time="2027-03-01T17:00:07+08:00")
    world.advance("2h")
    assert world.receiver.times == ["2027-03-01T09:00:07Z"]


def test_echo_needs_no_set_up(world):
    ticket = world.member("acme").post("/service/system/echo", hello="world")
    world.advance()
    job = world.within("acme").job(ticket["jobId"])
    assert job["status"] == "succeeded"
    assert json.loads(job["attempts"][0]["response"]) == {"hello": "world"}


def test_every_spelling_of_a_time_means_the_same_instant(world):
    instant = ms("2027-03-25T13:00:00Z")
    spellings = [
        "2027-03-25T21:00:00+08:00",
        "2027-03-25 21:00:00+0800",
        " 2027-03-25t13:00z\n",
        instant,
        instant // 1000,
        str(instant),
        str(instant // 1000),
    ]
    tickets = [world.post("/jobs", action="chat/send", time=time) for time in spellings]
    assert {ticket["runAtMs"] for ticket in tickets} == {instant}


def test_every_spelling_of_a_delay_means_the_same_wait(world):
    spellings = [7_200_000, "7200000", "7200s", "120m", "2h", "2 Hours", "1h 60m"]
    tickets = [world.post("/jobs", action="chat/send", delay=delay) for delay in spellings]
    assert {ticket["runAtMs"] for ticket in tickets} == {ms("2027-03-01T10:00:00Z")}


BAD_TIMING = [
    ({"time": "2027-03-25T21:00:00"}, "time", "no UTC offset"),
    ({"time": "2027-03-25"}, "time", "no time of day"),
    ({"time": "2027-02-30T10:00:00Z"}, "time", "impossible"),
    ({"time": "1999-12-31T23:59:59Z"}, "time", "2000 to 2199"),
    ({"time": "2200-01-01T00:00:00Z"}, "time", "2000 to 2199"),
    ({"time": 600}, "time", "2000 to 2199"),
    ({"time": "tomorrow"}, "time", "'tomorrow' is not a time"),
    ({"time": True}, "time", "not a time"),
    ({"time": ""}, "time", "not a time"),
    ({"delay": -1}, "delay", "negative"),
    ({"delay": 1.5}, "delay", "whole milliseconds"),
    ({"delay": True}, "delay", "not a delay"),
    ({"delay": "soon"}, "delay", "'soon' is not a delay"),
    ({"delay": "5M"}, "delay", "minutes or months"),
    ({"delay": "36526d"}, "delay", "100 years"),
    ({"delay": 0, "time": "2027-03-25T21:00:00Z"}, "delay", "both"),
]


def test_bad_timing_gets_a_400_that_names_the_cause_and_stores_nothing(world):
    for timing, field, cause in BAD_TIMING:
        job = {"action": "chat/send", **timing}
        for path, body, where in [
            ("/service/chat/send", timing, field),
            ("/jobs", job, field),
            ("/jobs/batch", {"jobs": [{"action": "chat/send"}, job]}, f"jobs[1].{field}"),
        ]:
            answer = world.call("POST", path, body)
            assert (answer.status, answer.error["field"]) == (400, where), timing
            assert cause in answer.error["message"]
    assert world.items("/jobs") == []


@pytest.mark.parametrize(
    ("body", "field", "remedy"),
    [
        ({"action": "chat/sned"}, "action", "PUT /actions/chat/sned"),
        ({"action": "chat/send", "dealy": "5m"}, "dealy", "did you mean delay?"),
        ({"action": "chat/send", "runAt": 1}, "runAt", "are action, payload, delay, time"),
        ({"action": "chat/send", "retry": {"backof": 2}}, "retry.backof", "mean backoff?"),
        ({"action": None}, "action", "null is not accepted"),
        ({"action": "chat/send", "retry": {"maxAttempts": 26}}, "retry.maxAttempts", "25"),
    ],
)
def test_a_mistaken_request_is_told_the_remedy(world, body, field, remedy):
    answer = world.call("POST", "/jobs", body)
    assert (answer.status, answer.error["field"]) == (400, field)
    assert remedy in answer.error["message"]


def test_a_delay_in_the_query_string_does_not_run_the_job_at_once(world):
    assert world.call("POST", "/service/chat/send?delay=5m", {}).error["field"] == "delay"
    assert world.items("/jobs") == []


def test_a_batch_answers_in_order(world):
    jobs = [{"action": "chat/send", "payload": n, "delay": f"{n}s"} for n in (3, 1, 2)]
    tickets = world.post("/jobs/batch", jobs=jobs)["items"]
    assert [world.job(ticket["jobId"])["payload"] for ticket in tickets] == [3, 1, 2]
    world.advance("3s")
    assert [call.payload for call in world.receiver.calls] == [1, 2, 3]


def test_one_unknown_action_refuses_the_whole_batch_by_index(world):
    jobs = [{"action": "chat/send"}, {"action": "chat/send"}, {"action": "no/such"}]
    assert world.call("POST", "/jobs/batch", {"jobs": jobs}).error["field"] == "jobs[2].action"
    assert world.items("/jobs") == []


def test_a_batch_over_its_limit_is_refused_by_name(world):
    answer = world.call("POST", "/jobs/batch", {"jobs": [{"action": "chat/send"}] * 1001})
    assert "batch limit of 1,000" in answer.error["message"]
