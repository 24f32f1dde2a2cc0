"""A job's `key`: while the job has yet to start, a new request takes its place."""

import pytest

LARGE = "x" * 5000


def sent(world):
    return [(call.time[11:19], call.payload) for call in world.receiver.calls]


def test_a_request_replaces_all_of_the_waiting_job_but_its_id(world, submit, found, stored):
    world.action("mail/send")
    first = submit(key="k", delay="1h", payload=LARGE, tags=["old"], expireAfter="1m")
    assert submit(key=" k ", action="mail/send", delay="2h", payload=2, tags=["new"]) == first
    assert (found("tag=old"), found("tag=new"), found("key=k")) == ([], [first], [first])
    assert world.job(first)["expireAfter"] is None
    assert LARGE not in "".join(stored().values())
    world.advance("3h")
    assert (sent(world), world.receiver.calls[0].action) == ([("10:00:00", 2)], "mail/send")


def test_debouncing_delivers_the_last_request_once(world, submit):
    for n in range(5):
        submit(key="flush", delay="10s", payload=n)
        world.advance("6s")
    world.advance("5m")
    assert sent(world) == [("08:00:34", 4)]


def test_keep_answers_with_the_waiting_job_as_it_is(world, submit):
    first = world.post("/jobs", action="chat/send", key="k", delay="1m", payload=1)
    assert world.post("/jobs", action="chat/send", key="k", ifPending="Keep", payload=2) == first
    world.advance("2m")
    assert submit(key="k", ifPending="keep", payload=3) != first["jobId"]
    world.advance()
    assert sent(world) == [("08:01:00", 1), ("08:02:00", 3)]


@pytest.mark.parametrize("answer", [200, 400, 500])
def test_once_a_job_has_started_its_key_makes_a_new_one(world, submit, found, answer):
    world.receiver.answers = [answer]
    first = submit(key="k", payload=1)
    world.advance("1s")
    second = submit(key="k", delay="1h", payload=2)
    world.advance("1m")
    assert submit(key="k", delay="1h", payload=3) == second != first
    assert (found("key=k"), world.job(first)["payload"]) == ([second, first], 1)


def test_keys_belong_to_their_tenant(world):
    users = [world.member("acme"), world.member("globex")]
    job = {"action": "system/echo", "key": "k", "delay": "1h"}
    ids = [user.post("/jobs", **job)["jobId"] for user in users]
    assert [[each["jobId"] for each in user.items("/jobs?key=k")] for user in users] == [
        [ids[0]],
        [ids[1]],
    ]


def test_concurrent_requests_with_one_key_leave_one_job(world, submit, found):
    rival = []
    world.before_commit(lambda: rival.append(submit(key="k", delay="1m", payload=1)), "job/")
    assert [submit(key="k", delay="1m", payload=2)] == rival == found("status=pending")
    world.advance("2m")
    assert sent(world) == [("08:01:00", 2)]


def test_a_batch_that_repeats_a_key_makes_one_job(world):
    jobs = [{"action": "chat/send", "key": "k", "delay": f"{n}h", "payload": n} for n in (1, 2)]
    first, second = world.post("/jobs/batch", jobs=jobs)["items"]
    world.advance("3h")
    assert (first["jobId"], sent(world)) == (second["jobId"], [("10:00:00", 2)])


@pytest.mark.parametrize("payload", [1, LARGE])
def test_a_replacement_wins_against_a_start_that_has_read_the_job(world, submit, payload):
    submit(key="k", payload=payload)
    world.before_commit(lambda: submit(key="k", delay="1m", payload=2), "job/")
    world.advance("5m")
    assert sent(world) == [("08:01:00", 2)]


def test_a_start_that_finds_its_payload_replaced_is_not_held_up(world, submit, monkeypatch):
    submit(key="k", payload=LARGE)
    get, rivals = world.store.get, [lambda: submit(key="k", payload=2)]

    def get_after_rival(keys):
        if rivals and any(key.startswith("blob/") for key in keys):
            rivals.pop()()
        return get(keys)

    monkeypatch.setattr(world.store, "get", get_after_rival)
    world.advance("5m")
    assert sent(world) == [("08:00:00", 2)]


def test_a_replacement_that_loses_to_the_start_makes_a_new_job(world, submit):
    first = submit(key="k", payload=1)
    world.before_commit(world.advance, "job/")
    assert submit(key="k", delay="1m", payload=2) != first
    world.advance("5m")
    assert sent(world) == [("08:00:00", 1), ("08:01:00", 2)]


def test_a_repeat_changes_nothing_even_after_a_later_replacement(world, submit):
    requests = [{"key": "k", "delay": "1m", "payload": n, "idempotencyKey": f"{n}"} for n in (1, 2)]
    requests.append({"key": "k", "ifPending": "keep", "idempotencyKey": "kept"})
    (job_id,) = {submit(**request) for request in requests}
    submit(key="k", delay="2m", payload=3)
    for _ in ("before it starts", "and after"):
        assert {submit(**request) for request in requests} == {job_id}
        world.advance("5m")
    assert sent(world) == [("08:02:00", 3)]
    for change in ({"payload": 9}, {"key": "other"}, {"tags": ["t"]}, {"expireAfter": "1h"}):
        answer = world.call("POST", "/jobs", {"action": "chat/send"} | requests[1] | change)
        assert answer.error["code"] == "IDEMPOTENCY_CONFLICT"


def test_a_cancelled_job_frees_its_key_and_a_retried_one_takes_it_back(world, submit):
    first = submit(key="k", delay="1h")
    world.post(f"/jobs/{first}/cancel")
    second = submit(key="k", delay="1h")
    world.post(f"/jobs/{second}/cancel")
    world.post(f"/jobs/{first}/retry")
    assert submit(key="k", delay="1h") == first != second


def test_keys_and_tags_leave_nothing_once_their_jobs_have_expired(world, submit, stored):
    world.restart(DUETIME_RETENTION_DAYS="1")
    for n in range(2):
        submit(key="k", tags=["a", f"b{n}"], delay="1m", idempotencyKey=f"{n}")
    for _ in range(4):
        world.advance("24h")
    assert {key.partition("/")[0] for key in stored()} <= {"action", "heartbeat"}


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"key": " "}, "key", "at least 1"),
        ({"key": "k" * 257}, "key", "at most 256"),
        ({"ifPending": "keep"}, "ifPending", "give key too"),
        ({"tags": list("abcdef")}, "tags", "limit of 5"),
        ({"tags": ["t" * 129]}, "tags[0]", "at most 128"),
        ({"expireAfter": 0}, "expireAfter", "1s or more"),
        ({"time": "2027-03-02T09:00"}, "time", "or give timezone"),
        ({"time": "2027-03-02T09:00", "timezone": "Europe/Pariss"}, "timezone", "Europe/Paris"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(local, fields, field, cause):
    error = local.call("POST", "/jobs", {"action": "system/echo", **fields}).error
    assert (error["field"], cause in error["message"]) == (field, True), error
