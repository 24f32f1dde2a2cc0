"""The same key with the same request gives the same job."""

from duetime.core.errors import Unavailable

KEY = {"Idempotency-Key": "order-17"}
JOB = {"action": "chat/send", "payload": {"a": 1, "b": 2**80}, "delay": "1m"}


def test_a_repeat_gives_the_same_job_in_any_form_and_key_order(world):
    first = world.post("/jobs", **JOB, idempotencyKey="order-17")
    world.advance("10s")
    by_path = {"b": 2**80, "delay": 60_000, "a": 1}
    assert world.call("POST", "/jobs", JOB, KEY).data == first
    assert world.call("POST", "/service/chat/send", by_path, KEY).data == first
    world.advance("2m")
    assert world.receiver.times == ["2027-03-01T08:01:00Z"]


def test_a_key_with_another_request_is_a_conflict(world):
    world.call("POST", "/jobs", JOB, KEY)
    changes = {"payload": {}, "delay": "2m", "action": "system/echo", "retry": {"backoff": 2}}
    for name, value in changes.items():
        answer = world.call("POST", "/jobs", JOB | {name: value}, KEY)
        assert (answer.status, answer.error["code"]) == (409, "IDEMPOTENCY_CONFLICT"), name
    assert len(world.items("/jobs")) == 1


def test_a_key_holds_for_as_long_as_its_job_is_kept(world):
    world.call("POST", "/jobs", JOB, KEY)
    world.advance("1m")
    world.stall("29d")
    assert world.call("POST", "/jobs", JOB, KEY).data["status"] == "succeeded"
    world.stall("1d")
    assert world.call("POST", "/jobs", JOB, KEY).data["status"] == "pending"
    world.advance("1m")
    assert len(world.receiver.calls) == 2


def test_a_key_belongs_to_its_tenant(world):
    job = {"action": "system/echo", "idempotencyKey": "k"}
    ours, theirs = world.post("/jobs", **job), world.member("acme").post("/jobs", **job, payload=1)
    assert ours["jobId"] != theirs["jobId"]


def test_two_racing_requests_with_one_key_make_one_job(world):
    rival = []
    world.before_commit(lambda: rival.append(world.call("POST", "/jobs", JOB, KEY).data), "job/")
    assert [world.call("POST", "/jobs", JOB, KEY).data] == rival
    world.advance("1m")
    assert len(world.receiver.calls) == 1


def test_a_batch_that_met_an_outage_is_finished_by_its_repeat(world, monkeypatch):
    batch = {"jobs": [{"action": "chat/send", "payload": n, "delay": "5s"} for n in range(4)]}
    commit = world.store.commit
    with monkeypatch.context() as patch:
        outage = [Unavailable("the store is down")] * 2
        patch.setattr(world.store, "commit", lambda commits: [*commit(commits[:2]), *outage])
        assert world.call("POST", "/jobs/batch", batch, KEY).status == 503
    assert len(world.items("/jobs")) == 2
    assert len(world.call("POST", "/jobs/batch", batch, KEY).data["items"]) == 4
    world.advance("5s")
    assert sorted(call.payload for call in world.receiver.calls) == [0, 1, 2, 3]


def test_a_batchs_key_stands_for_all_of_it(world):
    world.call("POST", "/jobs/batch", {"jobs": [JOB]}, KEY)
    assert world.call("POST", "/jobs/batch", {"jobs": [JOB, JOB]}, KEY).status == 409
    assert len(world.items("/jobs")) == 1


def test_entries_of_a_batch_that_share_a_key_share_a_job(world):
    keyed = JOB | {"idempotencyKey": "k"}
    first, second = world.post("/jobs/batch", jobs=[keyed, keyed])["items"]
    assert first == second
    clash = [JOB | {"idempotencyKey": "new", "payload": n} for n in range(2)]
    answer = world.call("POST", "/jobs/batch", {"jobs": clash})
    assert (answer.status, answer.error["field"]) == (409, "jobs[1].idempotencyKey")
    assert len(world.items("/jobs")) == 1
