import json

import pytest

from duetime.api.app import Api
from duetime.api.requests import SMALL_BODY_BYTES, to_event
from duetime.api.route import Route
from duetime.api.router import Router
from duetime.api.routes import ROUTES
from duetime.core.errors import DuetimeError
from duetime.core.limits import MAX_REQUEST_BYTES
from duetime.core.models.base import Reply
from duetime.core.models.text import Text
from duetime.service.access import needs

KEY = {"Authorization": "Bearer the-operator-key"}


class Thing(Reply):
    name: str

    @property
    def http_headers(self):
        return {"ETag": f'"{self.name}"'}


@needs("viewer")
def thing(caller, name):
    return Thing(name=caller.if_match or name)


@needs("viewer")
def text(caller):
    return Text("up 1\n", "text/plain; version=0.0.4")


@pytest.fixture
def api(local):
    routes = (*ROUTES, Route("PATCH", "/things/<name>", thing), Route("GET", "/text", text))
    return Api(local.installation.runtime, routes, lambda: "the-operator-key")


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("POST", "/jobs/batch", ("/jobs/batch", {})),
        ("POST", "/jobs/other", ("/jobs/<job_id>", {"job_id": "other"})),
        ("GET", "/jobs/other", None),
        ("POST", "/jobs/a/b", None),
        ("POST", "/jobs/", None),
    ],
)
def test_a_fixed_path_wins_over_a_parameter(method, path, expected):
    router = Router([Route("POST", "/jobs/<job_id>", thing), Route("POST", "/jobs/batch", thing)])
    found = router.find(method, path)
    assert (found and (found[0].path, found[1])) == expected


def test_a_reply_may_add_headers(api):
    reply = api(to_event("PATCH", "/things/kettle", "", KEY, b""))
    assert reply["headers"]["ETag"] == '"kettle"'
    assert json.loads(reply["body"]) == {"success": True, "data": {"name": "kettle"}}


def test_if_match_reaches_the_use_case(api):
    reply = api(to_event("PATCH", "/things/kettle", "", KEY | {"If-Match": ' "7" '}, b""))
    assert json.loads(reply["body"])["data"] == {"name": '"7"'}


def test_a_reply_may_be_text(api):
    reply = api(to_event("GET", "/text", "", KEY, b""))
    assert reply["headers"]["Content-Type"] == "text/plain; version=0.0.4"
    assert reply["body"] == "up 1\n"


def test_a_route_has_a_limit_for_its_body(api):
    assert api.body_limit(to_event("POST", "/jobs", "", KEY, b"")) == MAX_REQUEST_BYTES
    assert api.body_limit(to_event("GET", "/health", "", {}, b"")) == SMALL_BODY_BYTES


@pytest.mark.parametrize(("path", "status"), [("/jobs", 401), ("/nowhere", 404)])
def test_a_request_is_refused_by_its_line_and_headers(api, path, status):
    with pytest.raises(DuetimeError) as refusal:
        api.body_limit(to_event("POST", path, "", {}, b""))
    assert refusal.value.status == status
