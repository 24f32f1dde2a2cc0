"""Records that a newer release wrote, that an older one accepted, or that are damaged."""

import pytest

from duetime.core.records.codec import decode
from duetime.core.values import encode
from tests.promises import stores
from tests.scenarios.schedules.driver import PATH, Driver, at

SCHEDULE, ACTION = "schedule/default/report", "action/default/chat/send"
NEW = {"fromTheFuture": {"digits": [1.5, None, 2**70], "$unknown": "é"}}


@pytest.fixture
def report(world):
    return Driver(world)


def inside(fields, path):
    for step in path:
        fields = fields[step]
    return fields


def add_unknown_fields(world, key, *paths):
    """Returns a function that says whether they are all still there."""

    def add(fields):
        for path in paths:
            inside(fields, path).update(NEW)

    stores.rewrite(world, key, add)
    return lambda: all(NEW.items() <= inside(stores.read(world, key), p).items() for p in paths)


def test_a_jobs_unknown_fields_outlast_its_whole_life(world):
    world.receiver.answers = [500, 400]
    job_id = world.post("/jobs", action="chat/send", retry={"delaySeconds": 60})["jobId"]
    world.advance("1s")
    paths = (), ("retry",), ("payload",), ("attempts", 0)
    kept = add_unknown_fields(world, f"job/default/{job_id}", *paths)
    world.call("PATCH", f"/jobs/{job_id}", {"tags": ["moved"], "delay": "5s"})
    world.advance("1m")
    world.post(f"/jobs/{job_id}/retry")
    world.advance("1s")
    assert (world.job(job_id)["status"], len(world.receiver.calls)) == ("succeeded", 3)
    assert kept()


def test_a_schedules_unknown_fields_outlast_runs_pauses_and_patches(world, report):
    report.put(every="1m", retry={"maxAttempts": 2})
    kept = add_unknown_fields(world, SCHEDULE, (), ("spec",), ("spec", "retry"), ("payload",))
    world.advance("1m")
    report.post("pause")
    report.backfill(at("07:58"), at("07:59"))
    report.post("resume")
    assert world.call("PATCH", PATH, {"every": "30s", "retry": {"backoff": 2}}).status == 200
    world.advance("30s")
    assert report.statuses == ["succeeded"] * 4
    assert kept()


def test_an_actions_unknown_fields_outlast_patches_pauses_and_rotations(world):
    kept = add_unknown_fields(world, ACTION, (), ("spec",), ("spec", "target"))
    patch = {"timeoutSeconds": 5, "target": {"headers": {"X-Team": "blue"}}}
    assert world.call("PATCH", "/actions/chat/send", patch).status == 200
    for verb in ("pause", "resume", "rotate-secret"):
        world.post(f"/actions/chat/send/{verb}")
    world.post("/jobs", action="chat/send")
    world.advance("1s")
    assert [call.headers["x-team"] for call in world.receiver.calls] == ["blue"]
    assert kept()


def test_a_put_replaces_the_whole_spec_and_keeps_the_records_own_unknown_fields(world, report):
    report.put(every="1m")
    own = [add_unknown_fields(world, key, ()) for key in (SCHEDULE, ACTION)]
    in_spec = add_unknown_fields(world, SCHEDULE, ("spec",))
    report.put(every="2m")
    world.action(timeoutSeconds=5)
    assert [kept() for kept in (*own, in_spec)] == [True, True, False]


def test_a_payload_that_looks_like_unknown_fields_is_stored_as_it_is(local):
    payload = {"$unknown": [["a", "1"]]}
    job_id = local.post("/jobs", action="system/echo", payload=payload)["jobId"]
    local.advance()
    ((key, (_, body)),) = local.store.get([f"job/default/{job_id}"]).items()
    assert (local.job(job_id)["payload"], encode(decode(key, body))) == (payload, body)


def test_values_that_a_request_could_not_set_today_still_work(world, report):
    report.put(every="1m")
    beyond_limits = {"maxFailureBeforePause": 99, "note": "x" * 2000, "retry": {"maxAttempts": 99}}
    assert world.call("PUT", PATH, report.spec | beyond_limits).status == 400
    stores.rewrite(world, SCHEDULE, lambda fields: fields["spec"].update(beyond_limits))
    stores.rewrite(world, ACTION, lambda fields: fields["spec"].update(timeoutSeconds=9999))
    world.advance("1m")
    assert (report.statuses, report["maxFailureBeforePause"]) == (["succeeded"], 99)
    assert world.call("PATCH", PATH, {"every": "2m"}).data["note"] == beyond_limits["note"]
    assert world.items("/actions")[0]["timeoutSeconds"] == 9999


def test_a_record_with_an_unknown_choice_is_left_alone_and_stops_no_other(world, report):
    report.put(every="1m")
    world.put("/schedules/other", action="chat/send", every="1m", payload="other")
    stores.rewrite(world, SCHEDULE, lambda fields: fields["spec"].update(overlap="merge"))
    before = stores.read(world, SCHEDULE)
    world.advance("2m")
    assert world.call("POST", f"{PATH}/pause").error["code"] == "UNREADABLE"
    assert [call.payload for call in world.receiver.calls] == ["other", "other"]
    assert stores.read(world, SCHEDULE) == before


def damage(world, key):
    stores.rewrite(world, key, lambda fields: b"{not json")


def test_a_damaged_schedule_is_deleted_with_its_waiting_jobs_and_its_place(world):
    acme = world.member("acme", plan="free")
    acme.action()
    spec = {"action": "chat/send", "cron": "@weekly", "billingMode": "usage"}
    acme.put(PATH, **spec)
    acme.post(f"{PATH}/backfill", **{"from": "2027-02-01T00:00Z", "to": world.now})
    damage(world, "schedule/acme/report")
    acme.delete(PATH)
    assert {job["status"] for job in acme.items("/jobs")} == {"cancelled"}
    assert stores.keys(world, "backlog/") == []
    assert acme.put(PATH, **spec)["status"] == "active"


@pytest.mark.parametrize("key", ["work/default/site", "schedule/default/work:site"])
def test_a_work_is_deleted_though_it_or_its_schedule_is_damaged(world, key):
    def make():
        world.put("/works/site", action="chat/send", lastRequestData={})
        world.put("/works/site/schedule", cadence="hourly")

    make()
    damage(world, key)
    world.delete("/works/site")
    make()
    world.advance("1h")
    assert len(world.receiver.calls) == world.get("/tenants/default")["activeSchedules"] == 1


def test_the_operator_revokes_a_damaged_key(world):
    acme = world.member("acme")
    key_id = acme.post("/keys", role="viewer")["keyId"]
    damage(world, f"key/_/{key_id}")
    assert acme.call("DELETE", f"/keys/{key_id}").status == 403
    world.delete(f"/keys/{key_id}")
    assert stores.keys(world, f"key/_/{key_id}") == []


def test_a_damaged_action_in_use_is_deleted_and_works_once_it_is_registered_again(world, report):
    report.put(every="5s", maxRuns=1)
    job_id = world.post("/jobs", action="chat/send", delay="5s")["jobId"]
    damage(world, ACTION)
    world.advance("10s")
    world.delete("/actions/chat/send")
    world.action()
    world.advance("3m")
    assert world.job(job_id)["status"] == "succeeded"
    assert "succeeded" in report.statuses


@pytest.mark.parametrize("position", [0, 1], ids=["with the turn", "in the backlog"])
def test_a_schedules_damaged_job_is_erased_and_the_backlog_goes_on(world, report, position):
    report.put(cron="@yearly")
    job_id = report.backfill("2025-01-01T00:00Z", world.now)["items"][position]["jobId"]
    damage(world, f"job/default/{job_id}")
    world.advance("10s")
    world.delete(f"/jobs/{job_id}")
    world.advance("3m")
    assert report.statuses == ["succeeded"] * 2
    assert report.post("run")["status"] == "pending"


def test_a_damaged_job_that_ran_alongside_others_blocks_nothing_once_it_is_erased(world, report):
    report.put_slow(cron="@yearly", overlap="allow")
    for _ in range(3):
        report.post("run")
        world.advance("5s")
    job_id = world.receiver.calls[1].job_id
    damage(world, f"job/default/{job_id}")
    world.let_indexes_catch_up()
    world.delete(f"/jobs/{job_id}")
    report.put(overlap="skip")
    report.finish(0)
    assert report.post("run")["status"] == "skipped"
    report.finish(2)
    report.post("run")
    world.advance("5s")
    assert len(world.receiver.calls) == 4


def test_a_schedule_with_a_damaged_entry_in_its_backlog_can_be_deleted(world, report):
    report.put(cron="@hourly")
    report.backfill(at("03:00"), at("07:00"))
    damage(world, stores.keys(world, "backlog/")[1])
    world.let_indexes_catch_up()
    report.delete()
    assert set(report.statuses) == {"cancelled"}
    assert stores.keys(world, "backlog/") + stores.keys(world, "schedule/") == []
