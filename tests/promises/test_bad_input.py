"""Whatever is sent to any route, the answer is a success or a clear refusal, and never a 500."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode

import pytest

from duetime.api.routes import ROUTES
from tests.worlds.world import User

NUMBERS = ["0", "-1", "-0.0", "1.5", "1e-320", "1e308", "1e999", str(2**63), "9" * 4000, "NaN"]
TEXTS = ["", " ", "x", "\0", "a\r\nb", "\ud800", "😀", "٣s", "²", "../..", "%s{0}", "9" * 5000]
TIMES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2199-12-31T23:59:59.999Z"]
SHAPES = ["null", "true", "[]", "[[]]", "[null]", "{}", '{"": {}}', '{"a": 1e999}', '{"a": "\\0"}']
VALUES = [*NUMBERS, *map(json.dumps, TEXTS + TIMES), *SHAPES]
BODIES = [
    *(value.encode() for value in VALUES),
    b"\xff\xfe{\x00}\x00",
    b'{"action": "caf\xe9"}',
    b'{"\\ud800": 1}',
    b'{"action": ',
    b"{}{}",
    b"action=chat/send",
    b"\x1f\x8b\x08\x00",
    b"[" * 100_000,
    b'{"a":' * 150 + b"1" + b"}" * 150,
]

HTTP = {"type": "http", "url": "https://receiver.example/", "method": "POST", "headers": {"a": "b"}}
RETRY = {"maxAttempts": 2, "delaySeconds": 1, "backoff": 2}
JOB = {"action": "chat/send", "retry": RETRY}
SCHEDULE = {"action": "chat/send", "retry": RETRY}
# Sound bodies, each to be spoilt in one place. A route that isn't here takes {}.
SOUND = {
    "put_action": [{"target": HTTP, "retry": RETRY}, {"target": {"type": "sqs", "arn": ""}}],
    "create_job": [JOB],
    "create_jobs": [{"jobs": [JOB | {"delay": 1, "payload": 1, "idempotencyKey": None}]}],
    "call_service": [{"delay": None, "time": None, "text": ""}],
    "put_schedule": [SCHEDULE | {"every": "1d"}, SCHEDULE],
    "preview": [{"every": "1mo"}, {"cron": "0 9 * * *"}, {}],
    "backfill_schedule": [{"from": "2027-02-28T00:00:00Z", "to": "2027-03-01T00:00:00Z"}],
    "put_work": [{"action": "chat/send", "lastRequestData": {}}],
    "put_work_schedule": [{"cadence": "daily", "providerOverrides": {"ai": "one"}}],
    "put_plan": [{"maxWorks": 1, "cadences": ["daily"], "usagePriceCents": 1}],
    "put_providers": [{"providers": ["one"]}],
    "create_key": [{"role": "viewer"}],
}


@pytest.fixture
def send(world, caplog):
    """Sends to a route, aimed at records that exist. Afterwards, all that got in must run."""
    world.action("long/work", completion="callback")
    job = world.post("/jobs", action="long/work")["jobId"]
    world.put("/schedules/x", action="chat/send", every="1d")
    world.put("/works/x", action="chat/send", lastRequestData={})
    world.put("/providers/ai", providers=["one"])
    world.advance("1s")
    target = User(world, world.receiver.calls[0].headers["duetime-callback-token"])
    sound = {"service": "chat", "action": "send", "tenant_id": "default", "job_id": job}

    def send(route, body=None, query="", headers=(), **parts):
        path = "/".join(
            (sound | parts).get(part[1:-1], "x") if part.startswith("<") else part
            for part in route.path.split("/")
        )
        user = target if path.startswith("/callbacks/") else world
        answer = user.call(route.method, f"{path}?{query}", body, headers)
        sent = f"{route.method} {path:.200}?{query:.200} {body!r:.300} {headers!r:.200}"
        assert answer.status in (200, 400, 401, 403, 404, 409, 413), f"{sent}: {answer.text}"
        if answer.status != 200:
            message = answer.error["message"]
            assert 10 < len(message) < 600, f"{sent}: {message}"
            assert message.isprintable(), f"{sent}: {message!r}"
        return answer

    yield send
    world.advance("2s")
    for name in ("jobs", "schedules", "works", "actions", "keys", "plans", "providers", "tenants"):
        world.items(f"/{name}?limit=1000")
    logged = [*caplog.get_records("call"), *caplog.records]
    assert not [record for record in logged if record.levelname == "ERROR"]


def spoilt(body):
    """The body with a marker in each of its places in turn."""
    places = enumerate(body) if isinstance(body, list) else body.items()
    for place, value in places:
        for inner in ("HERE", *(spoilt(value) if isinstance(value, dict | list) else ())):
            yield [inner] if isinstance(body, list) else body | {place: inner}


def names_in(model):
    return [field.alias or name for name, field in model.model_fields.items()]


def escaped(text):
    return "".join(f"%{byte:02x}" for byte in text.encode(errors="surrogatepass"))


@pytest.mark.parametrize("world", ["local"], indirect=True)
def test_any_value_in_any_field(send):
    for route in (route for route in ROUTES if route.body):
        for sound in SOUND.get(route.usecase.__name__, [{}]):
            optional = [sound | {name: "HERE"} for name in names_in(route.body)]
            for text in dict.fromkeys(map(json.dumps, [*optional, *spoilt(sound)])):
                for value in VALUES:
                    send(route, text.replace('"HERE"', value).encode())


def test_any_body_on_any_route(send):
    for route in ROUTES:
        for body in BODIES if route.body else BODIES[-9:]:
            send(route, body)


def test_any_text_in_any_part_of_a_path(send):
    for route in ROUTES:
        sound = SOUND.get(route.usecase.__name__, [None])[0]
        for name in (part[1:-1] for part in route.path.split("/") if part.startswith("<")):
            for text in (*map(escaped, TEXTS), "%ff", "work:", "work:x", "_", "x" * 128):
                send(route, sound, **{name: text})


def test_any_text_in_any_query_parameter(send):
    for route in (route for route in ROUTES if route.query):
        for name in (*names_in(route.query), "unknown", "%00%1b", "%ff"):
            for text in (*map(escaped, NUMBERS + TEXTS + TIMES), "%ff", "%", "1&limit=2"):
                send(route, query=f"{name}={text}")


@pytest.mark.parametrize("header", ["Authorization", "Duetime-Tenant", "Idempotency-Key"])
def test_any_text_in_a_header(send, header):
    for route in (route for route in ROUTES if route.method == "POST"):
        for text in (*TEXTS, "\udcff", "dt_\udcff_", "dt__", "1.\udcff"):
            value = f"Bearer {text}" if header == "Authorization" else text
            send(route, SOUND.get(route.usecase.__name__, [None])[0], headers={header: value})


def test_a_forged_cursor_is_refused_or_stays_inside_the_list(world):
    rival = world.member("rival")
    secret = rival.post("/jobs", action="system/echo", delay="1h")["jobId"]
    world.post("/jobs/batch", jobs=[{"action": "chat/send", "delay": "1h"}] * 2)
    own = {job["jobId"] for job in world.items("/jobs")}
    cursor = world.get("/jobs?limit=1")["nextCursor"]
    stamp, sort, key = urlsafe_b64decode(cursor + "==").decode().split(" ")
    assert rival.call("GET", f"/jobs?cursor={cursor}").error["field"] == "cursor"
    assert world.call("GET", f"/schedules?cursor={cursor}").error["field"] == "cursor"
    for forged_sort in (sort, "0", "-1", str(2**63 - 1), str(2**63), "1e9", "٣", ""):
        for forged_key in (key, f"job/rival/{secret}", "~" * 600, "'--", "\0", "é", ""):
            forged = urlsafe_b64encode(f"{stamp} {forged_sort} {forged_key}".encode()).decode()
            answer = world.call("GET", f"/jobs?cursor={forged}")
            if answer.status == 200:
                assert {job["jobId"] for job in answer.data["items"]} <= own
            else:
                assert (answer.status, answer.error["field"]) == (400, "cursor")
