"""One app passes the same tests wherever it runs, with a real `duetime serve` calling it."""

import json
import re
import subprocess
from contextlib import ExitStack
from datetime import date

import pytest

from duetime import Client
from duetime.app.redirection import enqueue_to
from tests.app import hosts, shop
from tests.docs.pages import ROOT
from tests.worlds.live import BIN, environment

APP = "tests.app.shop:app"
AT_A_URL = {
    "fastapi": hosts.in_fastapi,
    "django": hosts.in_django,
    "wsgi": lambda app: hosts.wsgi_server(app.wsgi),
}


@pytest.fixture(scope="module", params=["serve", *AT_A_URL, "lambda"])
def client(request, tmp_path_factory):
    way, folder = request.param, tmp_path_factory.mktemp("app")
    command = [BIN / "duetime", "--path", folder]
    with ExitStack() as stack:
        lambda_url = stack.enter_context(hosts.wsgi_server(hosts.lambda_service(shop.app)))
        there = {"cwd": ROOT, "env": environment(folder, AWS_ENDPOINT_URL=lambda_url), "text": True}
        serve = [*command, "serve", "--port", "0", *(["--app", APP] if way == "serve" else [])]
        server = stack.enter_context(subprocess.Popen(serve, stdout=subprocess.PIPE, **there))
        stack.callback(server.communicate)
        stack.callback(server.terminate)
        url = re.match(r"Duetime is serving (\S+)", server.stdout.readline())[1]
        client = stack.enter_context(Client(url, (folder / ".duetime/api-key").read_text()))
        stack.enter_context(enqueue_to(client))
        if way != "serve":
            at_a_url = way in AT_A_URL and stack.enter_context(AT_A_URL[way](shop.app))
            apply = [*command, "apply", APP, "--target", at_a_url or hosts.FUNCTION]
            assert subprocess.check_output(apply, **there).endswith("6 created\n")
            assert subprocess.check_output(apply, **there) == "No changes, 6 unchanged\n"
        yield client


def result(client, ticket):
    job = client.jobs.wait(ticket, timeout=60)
    assert job.status == "succeeded", job.attempts
    return json.loads(job.attempts[-1].response or "null")


def test_a_function_gets_its_typed_payload_and_async_ones_share_a_loop(client):
    first = result(client, shop.remind.enqueue(shop.Reminder(user=7, day=date(2030, 1, 1))))
    second = result(client, shop.remind.enqueue(shop.Reminder(user=7)))
    assert first == {"user": 7, "year": 2030, "as": "mail/remind", "loop": second["loop"]}


def test_an_exception_is_retried(client):
    job = client.jobs.wait(shop.flaky.enqueue(), timeout=60)
    assert [attempt.outcome for attempt in job.attempts] == ["failed", "succeeded"]
    assert "ConnectionError: the mail server is down" in job.attempts[0].model_dump_json()


@pytest.mark.parametrize(
    ("action", "cause"), [("mail/refuse", "the user has left"), ("mail/remind", "payload.user")]
)
def test_what_a_retry_cannot_help_fails_at_once(client, action, cause):
    job = client.jobs.wait(client.run(action, {"user": "seven"}), timeout=60)
    assert (job.status, len(job.attempts)) == ("failed", 1)
    assert cause in job.attempts[0].model_dump_json()


def test_a_schedule_is_registered_and_its_function_can_enqueue(client):
    assert client.schedules.get("digest").timezone == "Europe/Paris"
    assert result(client, result(client, client.schedules.run("digest")))["user"] == 8


def test_a_function_that_blocks_stalls_no_other(client):
    blocked = [shop.meet.enqueue() for _ in range(shop.meeting.parties - 1)]
    assert result(client, shop.remind.enqueue(shop.Reminder(user=1)))["user"] == 1
    assert not any(client.jobs.get(ticket).finished_at for ticket in blocked)
    for ticket in [shop.meet.enqueue(), *blocked]:
        assert result(client, ticket) is None
