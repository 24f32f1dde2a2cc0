"""No key, token or secret shows in a log, an error, or anything that a viewer can read."""

import json
import logging
import socket
from base64 import b64encode
from urllib.parse import quote, urlsplit

import pytest

from duetime.service.ports import Row, Write
from tests.worlds.live import live_server
from tests.worlds.receiver import UNREACHABLE
from tests.worlds.world import OPERATOR_KEY, User

PASSWORD, PATH, QUERY, HEADER = (
    "pass-7Hq2/wX9",
    "hooks/T0B9/k3Zp8LmQ",
    "sig-4Vd1nR6y",
    "hdr/8Kc5+tE2u=",
)
URL = f"https://robot:{quote(PASSWORD, safe='')}@receiver.example/{PATH}?signature={QUERY}"
TARGET = {"type": "http", "url": URL, "headers": {"X-Api-Key": f"Token {HEADER}"}}
BASIC = b64encode(f"robot:{PASSWORD}".encode()).decode()


class Watch:
    """A tenant with a secret of each kind, and all that has been said in its hearing."""

    def __init__(self, world, caplog):
        caplog.set_level(logging.DEBUG, "duetime")
        self.world, self._caplog = world, caplog
        self.owner = world.member("acme")
        self.viewer = User(world, self.owner.post("/keys", role="viewer")["key"])
        action = self.owner.action(target=TARGET, completion="callback", retry={"maxAttempts": 1})
        self.signing_secret = action["signingSecret"].removeprefix("whsec_")
        self.said = []

    def deliver(self, answer=200):
        self.world.receiver.answers = [answer]
        self.owner.post("/jobs", action="chat/send")
        self.world.advance("1s")
        return self.world.receiver.calls[-1]

    def leaked(self):
        for path in ("/actions", "/jobs", "/schedules", "/notifications"):
            self.said.append(json.dumps(self.viewer.items(path)))
        heard = "\n".join([*self.said, self._caplog.text, str(getattr(self.world, "printed", ""))])
        tokens = [call.headers["duetime-callback-token"][2:] for call in self.world.receiver.calls]
        keys = [key[-20:] for key in (OPERATOR_KEY, self.owner.key, self.viewer.key)]
        # Their ends, which no way of escaping them changes.
        parts = ["7Hq2", "k3Zp8LmQ", QUERY, "8Kc5", BASIC[-12:], self.signing_secret[:20]]
        return [secret for secret in (*parts, *keys, *tokens) if secret in heard]


@pytest.fixture
def watch(world, caplog):
    return Watch(world, caplog)


def request_of(call):
    return {"url": call.url, "authorization": f"Basic {BASIC}", **call.headers}


ECHOES = {
    "as JSON": lambda call: json.dumps(request_of(call)),
    "as PHP writes JSON": lambda call: json.dumps(request_of(call)).replace("/", "\\/"),
    "inside a URL": lambda call: quote(" ".join(request_of(call).values()), safe=""),
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_a_target_that_echoes_its_request_shows_no_credential(watch, echo):
    watch.deliver(lambda call: (500, echo(call).encode(), None))
    assert watch.leaked() == []


def test_a_failure_report_that_quotes_the_request_shows_no_credential(watch):
    call = watch.deliver()
    error = f"no access to {call.url} with {HEADER}, {call.headers['duetime-callback-token']}"
    assert watch.world.report(call, "fail", error=error).status == 200
    assert watch.leaked() == []


def test_a_delivery_that_breaks_logs_no_credential(watch):
    def explode(call):
        raise ValueError(request_of(call))

    watch.deliver(explode)
    watch.deliver(UNREACHABLE)
    assert [job["status"] for job in watch.viewer.items("/jobs")] == ["failed", "failed"]
    assert watch.leaked() == []


def test_a_damaged_record_is_reported_without_its_contents(watch):
    watch.owner.post("/jobs", action="chat/send")
    store, key = watch.world.store, "action/acme/chat/send"
    version, body = store.get([key])[key]
    store.commit([[Write(key, version, Row(1, body.replace(b'"http"', b'"gopher"')))]])
    watch.world.advance("1s")
    watch.said.append(watch.owner.call("GET", "/actions/chat/send").error["message"])
    assert "damaged" in watch.said[0]
    assert watch.leaked() == []


@pytest.mark.parametrize(
    "body",
    [
        {"target": TARGET | {"url": f"{URL} "[1:]}},
        {"target": TARGET | {"url": URL.replace("receiver.example", "localhost")}},
        {"target": TARGET | {"url": URL + "x" * 5000}},
        {"target": TARGET | {"headers": {"X-Api-Key": f"{HEADER}\n!"}}},
        {"target": TARGET | {"headers": {"Authorization": HEADER}}},
        {"target": TARGET | {"headers": {f"X-Api-Key: {HEADER}": ""}}},
        {"target": TARGET | {"headers": [f"X-Api-Key: {HEADER}"]}},
        {"target": TARGET | {"type": URL}},
        {"target": {"type": "sqs", "arn": URL}},
        {"target": URL},
        {"url": URL},
        [TARGET | {"headers": HEADER}],
        URL,
    ],
)
@pytest.mark.parametrize("world", ["local"], indirect=True)
def test_a_refused_action_does_not_get_its_credentials_back(watch, body):
    watch.said.append(watch.owner.call("PUT", "/actions/chat/other", body).error["message"])
    assert watch.leaked() == []


def test_a_key_or_token_in_the_wrong_place_is_not_repeated(watch):
    world, key, call = watch.world, watch.owner.key, watch.deliver()
    token = call.headers["duetime-callback-token"]
    refusals = [
        User(world, key + "x").call("GET", "/jobs"),
        User(world, token).call("GET", "/jobs"),
        User(world, None).call("GET", "/jobs", headers={"Authorization": key}),
        User(world, key).call("POST", f"{call.headers['duetime-callback-url']}/complete"),
        watch.owner.call("GET", f"/jobs?apiKey={key}"),
        watch.owner.call("DELETE", f"/keys/{watch.viewer.key}"),
    ]
    watch.said += [answer.error["message"] for answer in refusals]
    assert watch.leaked() == []


@pytest.mark.parametrize("line", ["Authorization: Bearer {}\r", "Authorization : Bearer {}"])
def test_a_request_that_is_not_http_leaves_no_key_in_the_log(tmp_path, caplog, line):
    """The first is what a key read from a file with Windows line ends makes."""
    with live_server(tmp_path) as server:
        key, address = server.installation.operator_key, urlsplit(server.url)
        with socket.create_connection((address.hostname, address.port)) as client:
            client.sendall(f"GET /jobs HTTP/1.1\r\nHost: x\r\n{line.format(key)}\r\n\r\n".encode())
            assert b" 400 " in client.recv(100)
    assert key not in caplog.text
    assert "Traceback" not in caplog.text


def give_back(event):
    return event


def complain(event):
    raise ValueError(event["callback"])


@pytest.mark.parametrize("handler", ["give_back", "complain"])
def test_a_handler_that_repeats_its_envelope_shows_no_token(local, handler):
    local.action(completion="callback")
    local.handlers["chat/send"] = f"{__name__}:{handler}"
    local.restart()
    job = local.post("/jobs", action="chat/send")["jobId"]
    local.advance("1s")
    (attempt,) = local.job(job)["attempts"]
    assert "[hidden]" in (attempt["response"] or attempt["error"])
