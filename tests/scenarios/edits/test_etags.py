from typing import NamedTuple

import pytest

ECHO = {"action": "system/echo"}
TARGET = {"target": {"type": "http", "url": "https://receiver.example/"}}
WORK = ECHO | {"lastRequestData": {}}


class Resource(NamedTuple):
    path: str
    first: dict
    second: dict
    # Deleting this removes the resource.
    owner: str


RESOURCES = [
    Resource("/actions/a/b", TARGET, TARGET | {"note": "x"}, "/actions/a/b"),
    Resource("/schedules/s", ECHO | {"every": "1m"}, ECHO | {"every": "2m"}, "/schedules/s"),
    Resource("/works/w", WORK, WORK | {"name": "x"}, "/works/w"),
    Resource("/works/w/schedule", {"every": "1m"}, {"every": "2m"}, "/works/w"),
]


@pytest.fixture(params=RESOURCES, ids=lambda resource: resource.path)
def resource(request, world):
    world.put("/works/w", **WORK)
    world.put(request.param.path, **request.param.first)
    return request.param


def if_match(world, path):
    return {"If-Match": world.get(path)["etag"]}


def test_an_etag_follows_the_settings_and_not_the_runs(world, resource):
    answer = world.call("GET", resource.path)
    etag = answer.headers["ETag"]
    assert answer.data["etag"] == etag
    world.advance("3m")
    assert world.call("PUT", resource.path, resource.first).headers["ETag"] == etag
    assert world.call("PUT", resource.path, resource.second).headers["ETag"] != etag


def test_a_stale_etag_is_refused_and_a_current_one_accepted(world, resource):
    path, stale = resource.path, if_match(world, resource.path)
    current = world.call("PUT", path, resource.second, stale).data
    requests = [("PUT", path, resource.first), ("DELETE", path, None)]
    for request in requests + [("PATCH", path, {})] * ("works" not in path):
        answer = world.call(*request, stale)
        assert (answer.status, answer.error["code"]) == (412, "CHANGED")
    assert world.get(path) == current
    assert world.call("DELETE", path, None, if_match(world, path)).status == 200


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_an_edit_between_the_check_and_the_commit_is_not_lost(world, resource, method):
    headers = if_match(world, resource.path)
    world.before_commit(lambda: world.put(resource.path, **resource.second))
    body = resource.first if method == "PUT" else None
    assert world.call(method, resource.path, body, headers).status == 412


def test_if_match_does_not_bring_back_what_was_deleted(world, resource):
    headers = if_match(world, resource.path)
    world.delete(resource.owner)
    for sent in (headers, {"If-Match": "*"}):
        assert world.call("PUT", resource.path, resource.first, sent).status == 412
    assert world.call("DELETE", resource.path, None, headers).status == 404


@pytest.mark.parametrize("form", ['"{}"', "{}", 'W/"{}"', '"other", "{}"', "*"])
def test_if_match_takes_each_usual_form(world, form):
    etag = world.put("/actions/a/b", **TARGET)["etag"].strip('"')
    assert world.call("PATCH", "/actions/a/b", {}, {"If-Match": form.format(etag)}).status == 200


def test_stating_a_default_changes_no_etag(world):
    defaults = {"timezone": "UTC", "overlap": "skip", "tags": []}
    stated = world.put("/schedules/s", **ECHO, every="1m", **defaults)["etag"]
    world.advance("2m")
    assert world.get("/schedules/s")["etag"] == stated
    assert world.put("/schedules/s", **ECHO, every="1m")["etag"] == stated


def test_lists_carry_the_etags(world):
    for path, body, *_ in RESOURCES[:3]:
        etag = world.put(path, **body)["etag"]
        assert world.items("/" + path.split("/")[1])[0]["etag"] == etag


def test_a_pause_and_a_payload_are_settings_of_a_schedule(world):
    replies = [world.put("/schedules/s", **ECHO, every="1m"), world.post("/schedules/s/pause")]
    replies += [world.call("PATCH", "/schedules/s", {"payload": c * 5000}).data for c in "ab"]
    assert len({reply["etag"] for reply in replies}) == 4


def test_a_work_and_its_schedule_are_edited_apart(world):
    work = world.put("/works/w", **WORK)["etag"]
    schedule = world.put("/works/w/schedule", cadence="daily")["etag"]
    assert world.call("PUT", "/works/w", WORK | {"name": "x"}, {"If-Match": work}).status == 200
    assert world.get("/works/w/schedule")["etag"] == schedule


def test_an_actions_etag_tells_nothing_of_its_credentials(world):
    assert (
        world.put("/actions/a/b", **TARGET)["etag"] != world.put("/actions/a/c", **TARGET)["etag"]
    )
