"""Every route, with every role, with no key, and with another tenant's key."""

import re
from dataclasses import dataclass

from duetime.api.routes import ROUTES
from tests.worlds.local import LocalWorld
from tests.worlds.world import User

ROLES = ["viewer", "editor", "manager", "owner", "operator"]
ACTION = {"target": {"type": "http", "url": "https://receiver.example/"}}
ECHO = {"action": "system/echo"}
PAST = {"from": "2027-02-01T00:00:00Z", "to": "2027-02-02T00:00:00Z"}
PLAN = {"maxWorks": 1, "cadences": ["daily"], "usagePriceCents": 1}


@dataclass
class Row:
    route: str
    # The least role, or "anyone", or "token" for an attempt's callback token.
    needs: str
    # What another tenant's owner gets. With 200, it has acted on its own tenant.
    stranger: int
    body: dict | None = None
    # What the least role gets, where the record's state refuses the request.
    allowed: int = 200


# Written out, and not derived from the routes. Removals come last, as later rows need the records.
TABLE = [
    Row("GET /health", "anyone", 200),
    Row("GET /openapi.json", "anyone", 200),
    Row("GET /actions", "viewer", 200),
    Row("GET /actions/<service>/<action>", "viewer", 404),
    Row("GET /jobs", "viewer", 200),
    Row("GET /jobs/<job_id>", "viewer", 404),
    Row("GET /schedules", "viewer", 200),
    Row("GET /schedules/<schedule_id>", "viewer", 404),
    Row("POST /preview", "viewer", 200, {"every": "1h"}),
    Row("GET /works", "viewer", 200),
    Row("GET /works/<work_id>", "viewer", 404),
    Row("GET /works/<work_id>/schedule", "viewer", 404),
    Row("GET /usage", "viewer", 200),
    Row("GET /notifications", "viewer", 200),
    Row("POST /service/<service>/<action>", "editor", 400),
    Row("POST /jobs", "editor", 200, ECHO),
    Row("POST /jobs/batch", "editor", 200, {"jobs": [ECHO]}),
    Row("POST /jobs/bulk", "editor", 200, {"operation": "retry", "filter": {"status": "failed"}}),
    Row("PATCH /jobs/<job_id>", "editor", 404, {"delay": "1h"}, allowed=409),
    Row("POST /jobs/<job_id>/cancel", "editor", 404, allowed=409),
    Row("POST /jobs/<job_id>/retry", "editor", 404, allowed=409),
    Row("PATCH /schedules/<schedule_id>", "editor", 404, {"note": "x"}),
    Row("POST /schedules/<schedule_id>/pause", "editor", 404),
    Row("POST /schedules/<schedule_id>/resume", "editor", 404),
    Row("POST /schedules/<schedule_id>/run", "editor", 404),
    Row("POST /schedules/<schedule_id>/backfill", "editor", 404, PAST),
    Row("PUT /works/<work_id>/schedule", "editor", 404, {"cadence": "daily"}),
    Row("POST /works/<work_id>/schedule/run", "editor", 404),
    Row("POST /actions/<service>/<action>/pause", "manager", 404),
    Row("POST /actions/<service>/<action>/resume", "manager", 404),
    Row("PATCH /actions/<service>/<action>", "manager", 404, {"note": "x"}),
    Row("POST /actions/<service>/<action>/rotate-secret", "manager", 404),
    Row("GET /keys", "manager", 200),
    Row("POST /keys", "manager", 200, {"role": "viewer"}),
    Row("GET /tenants/<tenant_id>", "owner", 404),
    Row("PUT /tenants/<tenant_id>", "owner", 404, {"notifyAction": None}),
    Row("GET /tenants", "operator", 403),
    Row("GET /plans", "operator", 403),
    Row("PUT /plans/<code>", "operator", 403, PLAN),
    Row("GET /plans/<code>", "operator", 403),
    Row("GET /providers", "operator", 403),
    Row("PUT /providers/<capability>", "operator", 403, {"providers": ["a"]}),
    Row("GET /providers/<capability>", "operator", 403),
    Row("GET /metrics", "operator", 403),
    Row("POST /dispatch", "operator", 403),
    Row("POST /callbacks/<tenant_id>/<job_id>/heartbeat", "token", 401),
    Row("POST /jobs/<job_id>/abort", "manager", 404),
    Row("POST /callbacks/<tenant_id>/<job_id>/complete", "token", 401, allowed=409),
    Row("POST /callbacks/<tenant_id>/<job_id>/fail", "token", 401, allowed=409),
    Row("DELETE /jobs/<job_id>", "manager", 404),
    Row("DELETE /works/<work_id>/schedule", "editor", 404),
    Row("DELETE /works/<work_id>", "editor", 404),
    Row("DELETE /schedules/<schedule_id>", "editor", 404),
    Row("DELETE /actions/<service>/<action>", "manager", 404),
    Row("DELETE /keys/<key_id>", "manager", 404),
    Row("PUT /actions/<service>/<action>", "manager", 200, ACTION),
    Row("PUT /schedules/<schedule_id>", "editor", 200, ECHO | {"every": "1h"}),
    Row("PUT /works/<work_id>", "editor", 200, ECHO),
    Row("DELETE /tenants/<tenant_id>", "operator", 403),
]


def furnish(world, owner):
    """Gives the tenant one record of each kind, and answers with the ids that paths take."""
    owner.action("private/action", completion="callback")
    owner.put("/schedules/private-schedule", **ECHO, every="1d")
    owner.put("/works/private-work", **ECHO, lastRequestData={})
    job_id = owner.post("/service/private/action", private=True)["jobId"]
    world.advance("1m")
    world.let_indexes_catch_up()
    return {
        "service": "private",
        "action": "action",
        "job_id": job_id,
        "schedule_id": "private-schedule",
        "work_id": "private-work",
        "key_id": owner.post("/keys", role="viewer", name="private")["keyId"],
        "tenant_id": "acme",
        "code": "tiny",
        "capability": "ai",
    }


def test_the_table_has_every_route():
    assert sorted(row.route for row in TABLE) == sorted(f"{r.method} {r.path}" for r in ROUTES)


def test_each_route_admits_its_roles_and_nobody_else(world):
    users = {role: world.member("acme", role) for role in ROLES[:-1]}
    users["operator"] = world.within("acme")
    stranger, nobody = world.member("globex"), User(world, None)
    ids = furnish(world, users["owner"])
    token = User(world, world.receiver.calls[0].headers["duetime-callback-token"])

    for row in TABLE:
        method, path = re.sub(r"<(\w+)>", lambda part: ids[part[1]], row.route).split()
        request = method, path, row.body
        foreign = stranger.call(*request)
        assert foreign.status == row.stranger, row
        if method == "GET" and row.needs != "anyone" and foreign.status == 200:
            assert "private" not in foreign.text, row
        assert nobody.call(*request).status == (200 if row.needs == "anyone" else 401), row

        statuses = [user.call(*request).status for user in users.values()]
        if row.needs == "token":
            assert (statuses, token.call(*request).status) == ([401] * 5, row.allowed), row
            continue
        least = ROLES.index(row.needs) if row.needs in ROLES else 0
        allowed = 404 if path == "/metrics" and not isinstance(world, LocalWorld) else row.allowed
        assert statuses[: least + 1] == [403] * least + [allowed], row
        # The least role has been there first, so a record may have gone or changed its state.
        assert set(statuses[least:]) <= {200, 404, 409}, row
