"""Deploys the working tree to the emulator, and runs the smoke test of docs/aws.md on it."""

from datetime import datetime
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook

from tests.emulator.assembly import synthesize
from tests.emulator.listener import listening
from tests.emulator.ministack import ROOT, wait_for
from tests.emulator.stack import DeployedStack


@pytest.fixture(scope="module")
def stack(ministack):
    return DeployedStack(ministack, synthesize(ministack, ROOT, ministack.folder / "assembly"))


@pytest.fixture(scope="module", autouse=True)
def distant_job(stack):
    """Made first, since its entry fires two minutes before its time, which is a minute from now."""
    job = stack.api("POST", "/jobs", {"action": "system/echo", "delay": "185s"})
    assert stack.scheduler_entries() == [job["jobId"]]
    return job


@pytest.fixture
def receiver(stack):
    with listening(status=204) as receiver:
        target = {"type": "http", "url": f"{receiver.url}/hook"}
        receiver.secret = stack.api("PUT", "/actions/chat/send", {"target": target})[
            "signingSecret"
        ]
        yield receiver


def scheduled_for(request):
    return datetime.fromisoformat(request.headers["Duetime-Scheduled-For"]).timestamp()


def test_a_delayed_job_arrives_signed_and_not_early(stack, receiver):
    payload = {"text": "café ☕"}
    job = stack.api("POST", "/jobs", {"action": "chat/send", "payload": payload, "delay": "3s"})
    wait_for(lambda: stack.status_of(job) == "succeeded", 60)
    (request,) = receiver.requests
    assert Webhook(receiver.secret).verify(request.body, dict(request.headers)) == payload
    assert request.at >= scheduled_for(request)


def test_a_schedule_fires_each_occurrence_once(stack, receiver):
    schedule = {"action": "chat/send", "every": "5s", "maxRuns": 3, "overlap": "allow"}
    stack.api("PUT", "/schedules/smoke", schedule)
    wait_for(lambda: len(receiver.requests) >= 3, 90)
    first, *others = sorted(map(scheduled_for, receiver.requests))
    assert [round(each - first) for each in others] == [5, 10]


@pytest.mark.parametrize("path", ["/actions/system/%65cho", "/actions/system/echo/"])
def test_an_escaped_path_and_a_trailing_slash_find_the_same_record(stack, path):
    assert stack.api("GET", path) == stack.api("GET", "/actions/system/echo")


@pytest.mark.parametrize("path", ["/jobs", "/schedules", "/tenants"])
def test_each_api_function_takes_the_operator_key_and_no_other(stack, path):
    assert stack.request("GET", path, stack.bearer()).status == 200
    assert stack.request("GET", path, stack.bearer("not-the-key")).status == 401


def test_the_operator_key_signs_in_to_the_console(stack, distant_job):
    page = f"/console/jobs/{distant_job['jobId']}"
    assert "/console/login" in stack.request("GET", page).headers["Location"]
    form = {"Content-Type": "application/x-www-form-urlencoded", "Origin": stack.outputs["ApiUrl"]}
    signed_in = stack.request("POST", "/console/login", form, body=urlencode({"key": stack.key}))
    cookie = signed_in.headers["Set-Cookie"].partition(";")[0]
    assert "system/echo" in stack.request("GET", page, {"Cookie": cookie}).data.decode()


def test_the_rule_runs_the_dispatcher(stack):
    # Without the slash, the emulator would answer for its own health.
    assert wait_for(lambda: stack.request("GET", "/health/").status == 200, 150)


def test_a_distant_jobs_entry_fires_and_deletes_itself(stack, distant_job):
    """The job itself is two minutes further off. upgrade.py waits for one."""
    wait_for(lambda: not stack.scheduler_entries(), 150)
    assert stack.status_of(distant_job) in ("pending", "running", "succeeded")


def test_the_functions_logged_their_jobs_and_no_error(stack, distant_job):
    assert any(distant_job["jobId"] in line for line in stack.log_lines())
    assert stack.errors() == []
