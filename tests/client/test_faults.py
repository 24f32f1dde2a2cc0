import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from duetime import Client, DuetimeError, Invalid, Unauthorized, Unavailable
from duetime.client.transport import Answer, InProcess, NoAnswer


class Flaky(InProcess):
    """Carries out each request, and then puts one of the `faults` in place of its answer."""

    def __init__(self, world, *faults):
        super().__init__(world.handle, lambda: None)
        self.faults, self.calls = list(faults), 0

    def send(self, call):
        self.calls += 1
        answer = super().send(call)
        if isinstance(fault := self.faults.pop(0) if self.faults else answer, Exception):
            raise fault
        return fault


@pytest.fixture
def redirector():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            self.send_response_only(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "make",
    [
        lambda client: client.run("chat/send", delay="1s"),
        lambda client: client.jobs.create_many([{"action": "chat/send"}]),
        lambda client: client.schedules.run("sync"),
        lambda client: client.schedules.backfill("sync", "2027-02-28T00:00Z", "2027-02-28T12:00Z"),
    ],
    ids=["job", "batch", "manual run", "backfill"],
)
def test_a_request_whose_answer_is_lost_makes_one_job(world, pauses, make):
    world.put("/schedules/sync", action="chat/send", cron="0 6 * * *", overlap="allow")
    flaky = Flaky(world, NoAnswer("reset"), Answer(502, {"Retry-After": "3"}, b"<html>"))
    make(Client(key=world.key, transport=flaky))
    world.advance("1m")
    assert (flaky.calls, len(world.receiver.calls), pauses[1]) == (3, 1, 3)


def test_a_request_that_might_take_effect_twice_is_not_repeated(local, pauses):
    client = Client(key=local.key, transport=Flaky(local, NoAnswer("reset")))
    with pytest.raises(Unavailable):
        client.keys.create("viewer")
    assert len(local.items("/keys")) == 1


def test_a_refusal_is_not_repeated(local, pauses):
    with pytest.raises(Invalid):
        Client(key=local.key, transport=Flaky(local)).run("no/such")
    assert pauses == []


def test_a_server_that_is_down_is_tried_a_few_times(pauses):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = Client(f"http://127.0.0.1:{closed.getsockname()[1]}", "key", retries=2)
        with pytest.raises(Unavailable, match="could not connect") as failure:
            client.keys.create("viewer")
    assert (failure.value.code, len(pauses)) == ("UNREACHABLE", 2)


def test_a_key_never_follows_a_redirect(redirector):
    client = Client(f"http://127.0.0.1:{redirector.server_port}/stage/", "key")
    with pytest.raises(DuetimeError, match="redirect"):
        client.health()
    assert redirector.paths == ["/stage/health"]


def test_an_empty_key_does_not_fall_back_on_the_environment(monkeypatch):
    monkeypatch.setenv("DUETIME_API_KEY", "the-operators-own-key")
    with pytest.raises(Unauthorized):
        Client("https://duetime.example", "")


@pytest.mark.parametrize("url", ["localhost:5314", "https://me:hunter2@duetime.example", ""])
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(Invalid, match="must look like") as refusal:
        Client(url, "key")
    assert "hunter2" not in str(refusal.value)
