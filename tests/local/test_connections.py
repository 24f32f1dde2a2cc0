"""What a request can cost the real server before it has shown a credential, and after."""

import gzip
import json
import socket
from contextlib import ExitStack, suppress
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest
import urllib3

from duetime.local import connections, http
from tests.worlds.live import live_server

LARGE = json.dumps({"text": "x" * 200_000}).encode()


class Peer:
    def __init__(self, server, stack):
        self.url, self.stack = server.url, stack
        self.key = {"Authorization": f"Bearer {server.installation.operator_key}"}

    def open(self, data=b""):
        address = ("127.0.0.1", urlsplit(self.url).port)
        connection = self.stack.enter_context(socket.create_connection(address, timeout=20))
        with suppress(ConnectionError):
            connection.sendall(data)
        return connection

    def begin(self, path, length, headers=()):
        """Sends a POST's line and headers, and none of its body."""
        lines = "".join(f"{name}: {value}\r\n" for name, value in dict(headers).items())
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n{lines}\r\n"
        return self.open(head.encode())

    def begin_upload(self):
        """Returns once the server is reading the body."""
        headers = self.key | {"Expect": "100-continue"}
        upload = self.begin("/service/system/echo", len(LARGE), headers)
        assert b"100 Continue" in upload.recv(100)
        return upload

    def call(self, method, path, body=None, headers=()):
        headers = self.key | dict(headers)
        with urllib3.PoolManager(retries=False) as pool:
            return pool.request(method, self.url + path, body=body, headers=headers)


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda: Peer(stack.enter_context(live_server(tmp_path)), stack)


def status(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status


def is_closed(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionError:
        return True


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/nowhere", 404),
        ("/jobs", 401),
        ("/callbacks/default/job_1/complete", 401),
        ("/console/login", 413),
        ("/console/new/job", 413),
    ],
)
def test_a_request_without_a_credential_is_refused_before_its_body(start, path, expected):
    assert status(start().begin(path, 1_000_000)) == expected


def test_a_compressed_body_is_refused_and_not_expanded(start):
    body, headers = gzip.compress(b"{}" + b" " * 4_000_000), {"Content-Encoding": "gzip"}
    answer = start().call("POST", "/service/system/echo", body, headers)
    assert (answer.status, "compressed" in answer.json()["error"]["message"]) == (400, True)


def test_a_large_request_and_a_large_reply_pass_whole(start):
    peer = start()
    job_id = peer.call("POST", "/service/system/echo", iter([LARGE])).json()["data"]["jobId"]
    assert peer.call("GET", f"/jobs/{job_id}").json()["data"]["payload"] == json.loads(LARGE)


def test_a_body_that_never_comes_times_out(start, monkeypatch):
    monkeypatch.setattr(http, "_SMALL_BODY_SECONDS", 0.05)
    assert status(start().begin("/console/login", 100)) == 408


@pytest.mark.parametrize("sent", [b"", b"GET /health HTTP/1.1\r\n"])
def test_headers_that_never_come_time_out(start, monkeypatch, sent):
    monkeypatch.setattr(connections, "_HEAD_SECONDS", 0.05)
    assert is_closed(start().open(sent))


def test_endless_headers_are_cut_off(start, monkeypatch):
    monkeypatch.setattr(connections, "_HEAD_SECONDS", 1000)
    assert is_closed(start().open(b"GET / HTTP/1.1\r\n" + b"A: %s\r\n" % (b"a" * 8000) * 10))


def test_a_full_server_drops_quiet_connections_and_keeps_an_upload(start, monkeypatch):
    monkeypatch.setattr(connections, "_MAX_CONNECTIONS", 4)
    peer = start()
    upload = peer.begin_upload()
    quiet = [peer.open() for _ in range(10)]
    assert peer.call("GET", "/jobs").status == 200
    assert all(map(is_closed, quiet[:7]))
    upload.sendall(LARGE)
    assert status(upload) == 200


def test_large_bodies_share_a_bounded_memory_that_small_ones_do_not_need(start, monkeypatch):
    monkeypatch.setattr(http, "_MAX_HELD_BYTES", len(LARGE) + 1000)
    peer = start()
    upload = peer.begin_upload()
    upload.sendall(LARGE[:30_000])
    assert peer.call("POST", "/service/system/echo", b"{}").status == 200
    assert peer.call("POST", "/service/system/echo", LARGE).status == 503
    upload.sendall(LARGE[30_000:])
    assert status(upload) == 200
    assert peer.call("POST", "/service/system/echo", LARGE).status == 200
