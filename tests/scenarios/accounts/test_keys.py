"""Keys: shown once, stored as a hash, bounded by their maker's role, and revoked at once."""

from duetime.core.records.accounts import ApiKey
from duetime.core.records.base import GLOBAL
from tests.worlds.world import User


def test_a_key_is_shown_once_and_only_its_hash_is_stored(world):
    made = world.post("/keys", role="Editor", name="deploys")
    secret = made.pop("key").rpartition("_")[2]
    assert world.items("/keys") == [made]
    ((_, stored),) = world.store.get([ApiKey.key_of(GLOBAL, made["keyId"])]).values()
    assert secret.encode() not in stored


def test_a_revoked_key_fails_on_the_next_request(world):
    made = world.post("/keys", role="viewer")
    user = User(world, made["key"])
    assert user.call("GET", "/jobs").status == 200
    world.delete(f"/keys/{made['keyId']}")
    assert user.call("GET", "/jobs").status == 401


def test_a_near_miss_of_a_key_is_refused(world):
    made = world.post("/keys", role="owner")
    for key in (made["key"][:-1], made["keyId"], f"dt_{made['keyId']}_", world.key[:-1], "dt_/_é"):
        assert User(world, key).call("GET", "/jobs").status == 401


def test_a_manager_makes_and_revokes_keys_up_to_its_own_role(world):
    manager = world.member("acme", "manager")
    owners = world.within("acme").post("/keys", role="owner")["keyId"]
    assert manager.call("POST", "/keys", {"role": "owner"}).status == 403
    assert manager.call("DELETE", f"/keys/{owners}").status == 403
    assert manager.delete(f"/keys/{manager.post('/keys', role='manager')['keyId']}")["deleted"]


def test_nobody_can_make_an_operators_key(world):
    assert world.call("POST", "/keys", {"role": "operator"}).status == 400


def test_only_the_operator_can_act_in_another_tenant(world):
    key = world.member("acme").key
    assert User(world, key, "default").call("GET", "/actions").status == 403
    assert User(world, key, "acme").call("GET", "/actions").status == 200
    assert world.within("no-such").call("GET", "/actions").status == 404
