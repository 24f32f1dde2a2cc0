from collections import Counter

import pytest

from duetime.service.engine.maintenance import tenant_erasure
from tests.console.tab import Tab
from tests.worlds.local import LocalWorld
from tests.worlds.receiver import Crash

LARGE = {"text": "x" * 5000}


def stored(world, tenant):
    """How many records of each kind the tenant has, apart from the counters that expire."""
    if isinstance(world, LocalWorld):
        keys = [key for (key,) in world.sql("SELECT key FROM records")]
    else:
        keys = {key for key, _ in world.table.written if world.table.item(key)}
    kinds = Counter(key.split("/")[0] for key in keys if key.split("/")[1:2] == [tenant])
    return {kind: count for kind, count in kinds.items() if kind != "tally"}


def furnish(world, user):
    """One record of each kind, with jobs in each state."""
    user.action()
    user.action("bad/send", retry={"delaySeconds": 3600})
    user.action("long/work", completion="callback", limits={"concurrency": 1})
    world.receiver.default = lambda call: 500 if call.action == "bad/send" else 200
    paid = {"cadence": "daily", "billingMode": "usage", "tags": ["t"], "payload": LARGE}
    user.put("/schedules/paid", action="chat/send", **paid)
    user.post("/schedules/paid/run")
    user.put("/schedules/slow", action="long/work", startAt="2027-02-01T00:00:00Z", **paid)
    user.post("/schedules/slow/backfill", **{"from": "2027-02-01T00:00:00Z", "to": world.now})
    user.put("/works/blog", action="chat/send", lastRequestData=LARGE)
    user.put("/works/blog/schedule", cadence="monthly")
    job = {"action": "chat/send", "payload": LARGE, "tags": ["a", "b"]}
    jobs = [job, job | {"delay": "300d", "key": "k", "expireAfter": "1h"}]
    jobs += [job | {"action": "long/work"}, job | {"action": "bad/send"}]
    jobs += [job | {"action": "bad/send", "retry": {"maxAttempts": 1}}]
    user.post("/jobs/batch", jobs=jobs)
    world.advance("5s")
    user.call("PATCH", "/schedules/paid", {"payload": {}})


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(tenant_erasure, "RECORDS_A_STEP", 7)


@pytest.mark.usefixtures("small_steps")
def test_only_the_ledger_is_left_and_a_neighbour_loses_nothing(world, acme):
    neighbour = world.member("acme2", plan="standard")
    furnish(world, acme)
    furnish(world, neighbour)
    theirs = stored(world, "acme2")
    assert theirs.keys() >= {"backlog", "blob", "gate", "holder", "litter", "notification", "tag"}
    key = "key/_/" + acme.key.split("_")[1]

    world.delete("/tenants/acme")
    world.advance("20s")
    assert stored(world, "acme") == {"ledger": 1, "erasure": 1}
    assert stored(world, "acme2") == theirs
    assert world.store.get([key]) == {}
    world.advance("25m")
    assert stored(world, "acme") == {"ledger": 1}
    assert len(neighbour.items("/schedules")) == 3


def test_the_operator_can_read_the_ledger_and_nothing_else(world, acme):
    acme.work(cadence="daily", billingMode="usage", startAt=world.now)
    world.advance("2s")
    world.delete("/tenants/acme")
    operator = world.within("acme")
    for _ in ("before the erasure", "after it"):
        assert (len(operator.items("/usage")), operator.get("/usage")["totalCents"]) == (1, 500)
        assert acme.call("GET", "/usage").status == 401
        assert operator.call("GET", "/jobs").status == 404
        assert operator.call("POST", "/keys", {"role": "owner"}).status == 404
        statuses = [world.call(verb, "/tenants/acme").status for verb in ("GET", "DELETE", "PUT")]
        assert statuses == [404, 404, 409]
        assert [each["tenantId"] for each in world.items("/tenants")] == ["default"]
        world.advance("30m")


def test_the_default_tenant_and_an_unknown_one_are_refused(world):
    assert [world.call("DELETE", f"/tenants/{id}").status for id in ("default", "x")] == [409, 404]


def test_console_sessions_end_at_once(world, acme):
    tab = Tab(world)
    tab.sign_in(acme.key)
    assert "Sign in" not in tab.open("/jobs").text
    world.delete("/tenants/acme")
    assert "Sign in" in tab.open("/jobs").text


def test_nothing_starts_though_the_erasure_has_yet_to_reach_it(world, acme, monkeypatch):
    monkeypatch.setattr(tenant_erasure, "_erase_all", lambda runtime, keys: None)
    acme.action()
    world.receiver.answers = [500]
    acme.post("/jobs/batch", jobs=[{"action": "chat/send", "delay": d} for d in ("0s", "20s")])
    acme.put("/schedules/s", action="chat/send", every="10s", billingMode="usage")
    acme.work(every="10s", billingMode="usage")
    world.advance("2s")
    world.delete("/tenants/acme")
    world.advance("5m")
    assert len(world.receiver.calls) == 1


def test_an_edit_that_races_the_deletion_does_not_undo_it(world, acme):
    world.before_commit(lambda: world.delete("/tenants/acme"), "tenant/")
    assert world.call("PUT", "/tenants/acme", {"plan": "premium"}).status == 409


def test_what_is_written_too_late_for_the_first_pass_is_erased_too(world, acme):
    def delete_and_erase():
        world.delete("/tenants/acme")
        world.advance("10s")

    world.before_commit(delete_and_erase, "job/")
    acme.post("/jobs", action="system/echo", payload=LARGE, delay="9d")
    assert "job" in stored(world, "acme")
    world.advance("25m")
    assert stored(world, "acme") == {}


def test_a_delivery_that_fails_after_the_deletion_leaves_nothing(world, acme):
    acme.action()
    world.receiver.answers = [lambda call: world.delete("/tenants/acme") and 503]
    acme.post("/service/chat/send")
    world.advance("25m")
    assert len(world.receiver.calls) == 1
    world.advance("3d")
    assert stored(world, "acme") == {}


@pytest.mark.usefixtures("small_steps")
@pytest.mark.parametrize("moment", ["action/", "job/", "erasure/"])
def test_an_erasure_survives_a_crash(world, acme, moment):
    def crash():
        raise Crash

    furnish(world, acme)
    world.delete("/tenants/acme")
    world.before_commit(crash, moment)
    world.advance("40m")
    assert stored(world, "acme") == {"ledger": 1}


def test_its_long_work_gives_up_its_place_at_a_shared_action(world, acme):
    world.action("site/generate", shared=True, completion="callback", limits={"concurrency": 1})
    acme.work(cadence="daily", startAt=world.now)
    world.advance("2s")
    other = world.member("globex")
    other.put("/works/blog", action="site/generate", lastRequestData={})
    other.put("/works/blog/schedule", cadence="daily", startAt=world.now)
    world.advance("5s")
    assert len(world.receiver.calls) == 1
    world.delete("/tenants/acme")
    world.advance("10s")
    assert [call.payload["tenantId"] for call in world.receiver.calls] == ["acme", "globex"]


def test_on_aws_its_scheduler_entries_go(cloud):
    cloud.member("acme").post("/jobs", action="system/echo", delay="300d")
    assert cloud.account.scheduler.entries
    cloud.advance("2s")
    cloud.delete("/tenants/acme")
    cloud.advance("10s")
    assert not cloud.account.scheduler.entries
