"""What an app behind a URL refuses, and how it comes by its secrets."""

import asyncio
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest
from standardwebhooks import Webhook

from duetime import App, Client
from duetime.client.transport import InProcess

SECRET, OTHER = "whsec_" + "A" * 32, "whsec_" + "B" * 32


def make_app(*client, **options):
    app, calls = App(*client, **options), []
    app.action("chat/send")(lambda payload: calls.append(payload))
    app.action("chat/wipe")(lambda: calls.append("wiped"))
    return app, calls


@pytest.fixture(params=["asgi", "wsgi"])
def post(request):
    def post(app, secret, path="/chat/send", body=b"1", age=0, method="POST"):
        at = datetime.now(UTC) - timedelta(seconds=age)
        headers = {
            "webhook-id": "job",
            "webhook-timestamp": str(int(at.timestamp())),
            "duetime-tenant": "default",
            "duetime-attempt": "1",
            "duetime-scheduled-for": at.isoformat(),
        } | ({"webhook-signature": Webhook(secret).sign("job", at, body)} if secret else {})
        sent = httpx.Request(method, f"http://app{path}", headers=headers, content=body)
        if request.param == "wsgi":
            return httpx.WSGITransport(app.wsgi).handle_request(sent).status_code
        return asyncio.run(httpx.ASGITransport(app.asgi).handle_async_request(sent)).status_code

    return post


@pytest.fixture
def clock(monkeypatch):
    """The app's own clock, which moves a little at each reading."""
    clock = SimpleNamespace(seconds=0)

    def monotonic():
        clock.seconds += 0.001
        return clock.seconds

    monkeypatch.setattr("duetime.app.secrets.time", SimpleNamespace(monotonic=monotonic))
    return clock


def client_of(user, reads=None):
    def handle(event):
        (reads if reads is not None else []).append(event["rawPath"])
        return user.world.handle(event)

    return Client(key=user.key, transport=InProcess(handle, lambda: None))


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ({"secret": None}, 401),
        ({"secret": OTHER}, 401),
        ({"age": 600}, 401),
        ({"path": "/chat/wipe"}, 401),
        ({"method": "GET"}, 405),
        ({"body": b"1" * 300_000}, 413),
        ({"path": "/chat/new"}, 503),
    ],
)
def test_only_a_genuine_delivery_runs(post, sent, status):
    app, calls = make_app(secrets={"chat/send": SECRET, "chat/wipe": OTHER})
    assert (post(app, **{"secret": SECRET} | sent), calls) == (status, [])
    assert (post(app, SECRET), calls) == (200, [1])


def test_an_app_with_no_secret_refuses_everything(post, local, tmp_path_factory, monkeypatch):
    secret = local.action()["signingSecret"]
    monkeypatch.chdir(tmp_path_factory.mktemp("no-store"))
    editor = client_of(local.member("default", "editor"))
    wrong_key = client_of(SimpleNamespace(key="wrong", world=local))
    for app, calls in (
        make_app(),
        make_app(editor),
        make_app(wrong_key),
        make_app(secrets={"chat/send": ""}),
    ):
        assert (post(app, secret), calls) == (503, [])


def test_a_secret_is_read_once_and_again_when_it_changes(post, local, clock):
    old, reads = local.action()["signingSecret"], []
    app, _ = make_app(client_of(local, reads))
    assert (post(app, old), post(app, old), len(reads)) == (200, 200, 1)
    local.delete("/actions/chat/send")
    new = local.action()["signingSecret"]
    assert (post(app, new), post(app, old), len(reads)) == (200, 200, 2)
    clock.seconds += 11
    assert (post(app, old), post(app, new)) == (401, 200)


def test_a_leaked_secret_stops_working_though_no_delivery_shows_the_new_one(post, local, clock):
    leaked = local.action()["signingSecret"]
    app, _ = make_app(client_of(local))
    assert post(app, leaked) == 200
    local.delete("/actions/chat/send")
    local.action()
    clock.seconds += 120
    assert post(app, leaked) == 401
